#include "finder/evidence.h"

#include "arch/abi.h"
#include "base/sort.h"
#include "elf/tables.h"

#define SMALLEST_PAGE (4 * KIB)
#define LARGEST_PAGE (256 * KIB)

/* A mapping can have lost its start, as when a program moves its hot code to huge pages. */
static bool fits_segment(const struct mapped_range *mapping, const struct elf_segment *segment,
			 u64 page)
{
	u64 start = segment->offset / page * page;

	return mapping->offset + mapping->size ==
		       ROUND_UP(segment->offset + segment->file_size, page) &&
	       (segment->flags & PF_X ? mapping->offset >= start : mapping->offset == start);
}

/* Loaders first map the span of all segments, with the rights of the first. */
static bool fits_with_page_size(const struct mapped_range *mapping, const struct elf_file *elf,
				u64 page)
{
	u64 lowest = UINT64_MAX, highest = 0;

	array_for_each(segment, elf->segments, elf->segment_count) {
		if (segment->type != PT_LOAD)
			continue;
		if (fits_segment(mapping, segment, page))
			return true;
		lowest = MIN(lowest, segment->address / page * page);
		highest = MAX(highest, segment->address + segment->memory_size);
	}
	return !mapping->offset && (mapping->size == ROUND_UP(highest, page) - lowest ||
				    mapping->size == ROUND_UP((u64)elf->bytes.size, page));
}

/* Recordings do not tell the size of a page. */
bool mapping_fits_file(const struct mapped_range *mapping, const struct elf_file *elf)
{
	u64 all_bits = mapping->address | mapping->offset | mapping->size;

	/* No loader made this one, but a tool such as `perf inject --jit`. */
	if (all_bits % SMALLEST_PAGE)
		return true;
	for (u64 page = SMALLEST_PAGE; page <= LARGEST_PAGE && all_bits % page == 0; page *= 2)
		if (fits_with_page_size(mapping, elf, page))
			return true;
	return false;
}

enum place_in_function {
	OUTSIDE_FUNCTIONS,
	INSIDE_FUNCTION,
	AT_FUNCTION_START /* so it is a pointer to the function, or a signal trampoline */
};

struct suspect {
	u64 address;
	const struct stacked_offset *stacked;
	enum place_in_function position;
};

typedef VEC(struct suspect) suspect_list;

static void place_in_functions(suspect_list *suspects, const struct elf_file *elf)
{
	struct elf_symbols symbols = elf_best_symbols(elf);

	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&symbols, i);
		u64 start = symbol.start;

		if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF || !start)
			continue;
		for (size_t at = vec_count_keys_up_to(suspects, start - 1);
		     at < suspects->count &&
		     suspects->items[at].address - start < MAX(symbol.size, 1);
		     at++) {
			struct suspect *suspect = &suspects->items[at];

			suspect->position =
				MAX(suspect->position, suspect->address == start ? AT_FUNCTION_START
										 : INSIDE_FUNCTION);
		}
	}
}

/* A system call can set the link register too, as PowerPC's `scv` does. */
static bool follows_call(const struct unwind_abi *abi, const struct elf_file *elf, u64 offset)
{
	bool thumb = abi->has_thumb_bit && offset & 1;
	struct bytes window = elf_file_range(elf, offset - thumb - CALL_WINDOW, CALL_WINDOW);

	if (!window.size)
		return false;
	for (const struct code_pattern *call = abi->system_calls; call && call->size; call++)
		if (call->size <= CALL_WINDOW &&
		    !memcmp(window.data + CALL_WINDOW - call->size, call->bytes, call->size))
			return true;
	return abi->calls_before(window.data, thumb, elf->big_endian);
}

/*
 * Stacks also hold labels and interrupted addresses, and some bytes look like a call by chance.
 * So the majority decides, both of the distinct addresses and of their occurrences.
 */
struct call_check check_calls(const struct file_evidence *evidence, const struct elf_file *elf)
{
	const struct arch *arch = arch_by_elf_machine(elf->machine, elf->is_64_bit);
	struct call_check check = { 0 };
	AUTO_FREE suspect_list suspects = { 0 };
	u64 occurrences = 0, occurrences_without_call = 0, address;
	bool chain_lacks_call = false;

	if (!arch || !arch->abi)
		return check;
	vec_for_each(stacked, &evidence->stacked)
		if (elf_offset_to_address(elf, arch_code_address(arch, stacked->offset), &address))
			vec_push(&suspects, (struct suspect){ address, stacked });
	vec_sort_by_key(&suspects);
	if (suspects.count)
		place_in_functions(&suspects, elf);
	vec_for_each(suspect, &suspects) {
		if (suspect->position != INSIDE_FUNCTION)
			continue;
		check.judged++;
		occurrences += suspect->stacked->count;
		if (follows_call(arch->abi, elf, suspect->stacked->offset))
			continue;
		check.without_call++;
		occurrences_without_call += suspect->stacked->count;
		chain_lacks_call |= suspect->stacked->is_in_chain;
	}
	check.refutes = (chain_lacks_call || check.without_call > 1) &&
			2 * check.without_call > check.judged &&
			2 * occurrences_without_call > occurrences;
	return check;
}
