#include "disasm/code_regions.h"

#include "arch/arm.h"
#include "arch/instruction.h"
#include "base/sort.h"
#include "elf/tables.h"

/* What GCC puts at the end of each ppc64 function: a zero word, and two of flags. */
#define TRACEBACK_SIZE 12

static bool has_mapping_symbols(const struct elf_file *elf)
{
	return elf->machine == EM_ARM || elf->machine == EM_AARCH64 || elf->machine == EM_RISCV;
}

/* "$t", "$d.12", and RISC-V's "$xrv64i2p1". */
static bool is_mapping_symbol(const char *name)
{
	return name[0] == '$' && name[1] && strchr("atdx", name[1]) &&
	       (!name[2] || name[2] == '.' || name[1] == 'x');
}

static void add_marks(struct code_marks *marks, const struct elf_symbols *symbols)
{
	const struct elf_file *elf = symbols->elf;

	for (size_t i = 1; i < symbols->count; i++) {
		struct elf_symbol symbol = elf_symbol_at(symbols, i);
		bool is_function = symbol.type == STT_FUNC || symbol.type == STT_GNU_IFUNC;
		struct code_region mark = { symbol.value, 0, REGION_CODE };

		if (symbol.section == SHN_UNDEF ||
		    (symbol.section < elf->section_count &&
		     !(elf->sections[symbol.section].flags & SHF_EXECINSTR)))
			continue;
		if (is_mapping_symbol(symbol.name)) {
			if (strchr("td", symbol.name[1]))
				mark.kind = symbol.name[1] == 't' ? REGION_THUMB : REGION_DATA;
			vec_push(&marks->mapping_symbols, mark);
		} else if (is_function && elf->machine == EM_ARM) {
			mark.start &= ~(u64)1;
			mark.kind = symbol.value & 1 ? REGION_THUMB : REGION_CODE;
			vec_push(&marks->functions, mark);
		}
	}
}

/* Naming has read the same tables, and has noted any damage. */
void code_marks_read(struct code_marks *marks, const struct binary *binary)
{
	const struct elf_file *full = binary_symbol_file(binary);
	struct elf_symbols symbols;

	if (!has_mapping_symbols(binary->image))
		return;
	if (full)
		error_free(elf_symbols_open(full, elf_find_section_of_type(full, SHT_SYMTAB),
					    &symbols));
	else
		error_free(elf_dynamic_symbols_open(binary->image, &symbols));
	add_marks(marks, &symbols);
	vec_sort_by_key(&marks->mapping_symbols);
	vec_sort_by_key(&marks->functions);
}

void code_marks_free(struct code_marks *marks)
{
	vec_free(&marks->mapping_symbols);
	vec_free(&marks->functions);
}

static void add_region(region_list *regions, u64 start, u64 end, enum region_kind kind)
{
	if (start >= end)
		return;
	if (regions->count && vec_last(regions).kind == kind)
		vec_last(regions).end = end;
	else
		vec_push(regions, (struct code_region){ start, end, kind });
}

/* `next` is the first symbol past the start of the code. */
static void follow_mapping_symbols(const struct object_code *code, const region_list *symbols,
				   size_t next, region_list *regions)
{
	u64 end = code->address + code->bytes.size;

	for (u64 at = code->address; at < end; next++) {
		u64 stop = next < symbols->count ? MIN(symbols->items[next].start, end) : end;
		enum region_kind kind = symbols->items[next - 1].kind;

		/* Two pieces of data stay apart, such as a table and the padding after it. */
		if (kind == REGION_DATA && at < stop)
			vec_push(regions, (struct code_region){ at, stop, kind });
		else
			add_region(regions, at, stop, kind);
		at = stop;
	}
}

/* Bytes among the instructions, counted from the start of the function. */
struct code_span {
	u64 start, size;
};

/* The loads from the program counter that ARM and Thumb encode alike. */
static struct code_span wide_literal(u32 word, u64 base)
{
	bool is_upward = word & BIT(23);

	if (is_upward && (word & 0x0f3f0e00) == 0x0d1f0a00) /* vldr */
		return (struct code_span){ base + 4 * (word & 0xff), word & BIT(8) ? 8 : 4 };
	return (struct code_span){ 0 };
}

static struct code_span arm_literal(u32 word, u64 base)
{
	if ((word & 0x0fff0000) == 0x059f0000) /* ldr */
		return (struct code_span){ base + (word & 0xfff), 4 };
	if ((word & 0x0fff00f0) == 0x01cf00d0) /* ldrd */
		return (struct code_span){ base + (bit_field(word, 8, 4) << 4 | (word & 0xf)), 8 };
	return wide_literal(word, base);
}

/* A narrow instruction is in the upper half of `word`. */
static struct code_span thumb_literal(u32 word, u64 base)
{
	if (word >> 27 == 0x09) /* ldr */
		return (struct code_span){ base + 4 * bit_field(word, 16, 8), 4 };
	if (word >> 16 == 0xf8df) /* ldr.w */
		return (struct code_span){ base + (word & 0xfff), 4 };
	if (word >> 16 == 0xe9df) /* ldrd */
		return (struct code_span){ base + 4 * (word & 0xff), 8 };
	return word >> 28 == 0xe ? wide_literal(word, base) : (struct code_span){ 0 };
}

struct region_scan {
	const struct object_code *code;
	bool thumb;
	u32 case_count; /* by the latest comparison with a constant, which guards a switch; or 0 */
};

/* The table after a tbb or tbh has an entry for each case, and ends before the nearest of them. */
static struct code_span branch_table(const struct region_scan *scan, size_t start,
				     unsigned entry_size)
{
	struct cursor cursor = cursor_over(scan->code->bytes, scan->code->big_endian);

	cursor_seek(&cursor, start);

	u64 size = cursor_left(&cursor);

	if (scan->case_count)
		size = MIN(size, ROUND_UP(scan->case_count * entry_size, 2));
	for (u64 at = 0; at + entry_size <= size; at += entry_size) {
		u64 distance = 2 * cursor_uint(&cursor, entry_size);

		if (distance > at)
			size = MIN(size, distance);
	}
	return (struct code_span){ start, size };
}

/* Gives the instruction's size, and the data that it reads. */
static size_t scan_instruction(struct region_scan *scan, size_t at, struct code_span *data)
{
	const struct object_code *code = scan->code;
	struct cursor cursor = cursor_over(code->bytes, code->big_endian_code);

	cursor_seek(&cursor, at);
	if (!scan->thumb) {
		*data = arm_literal(cursor_u32(&cursor), at + 8);
		return 4;
	}

	u32 word = (u32)cursor_u16(&cursor) << 16;
	bool is_wide = word >> 27 >= 0x1d;

	word |= is_wide ? cursor_u16(&cursor) : 0;
	if (word >> 27 == 0x05) /* cmp */
		scan->case_count = bit_field(word, 16, 8) + 1;
	else if ((word & 0xfbf08f00) == 0xf1b00f00) /* cmp.w */
		scan->case_count = word & 0x04007000 ? 0 : (word & 0xff) + 1;
	else if ((word & 0xffffffe0) == 0xe8dff000)
		*data = branch_table(scan, at + 4, word & BIT(4) ? 2 : 1);
	else
		*data = thumb_literal(word, (code->address + at + 4) / 4 * 4 - code->address);
	return is_wide ? 4 : 2;
}

/* Without mapping symbols, the data in ARM code is what the instructions before it load. */
static void find_literal_pools(const struct object_code *code, enum region_kind kind,
			       region_list *regions)
{
	struct region_scan scan = { code, kind == REGION_THUMB };
	size_t size = code->bytes.size;
	AUTO_FREE bool *is_data = xcalloc(size, sizeof(*is_data));

	for (size_t at = 0, step; at < size; at += step) {
		struct code_span data = { 0 };

		step = is_data[at] ? 1 : scan_instruction(&scan, at, &data);
		if (data.size && data.start < size)
			memset(is_data + data.start, true, MIN(data.size, size - data.start));
		add_region(regions, code->address + at, code->address + MIN(at + step, size),
			   is_data[at] ? REGION_DATA : kind);
	}
}

static enum region_kind arm_mode(const struct object_code *code, const struct code_marks *marks)
{
	size_t known = vec_count_keys_up_to(&marks->functions, code->address);
	struct code_position start = { .code = code->bytes, .address = code->address };

	if (known && marks->functions.items[known - 1].start == code->address)
		return marks->functions.items[known - 1].kind;
	return arm_looks_like_thumb(&start) ? REGION_THUMB : REGION_CODE;
}

static size_t traceback_size(const struct object_code *code)
{
	struct bytes bytes = code->bytes;
	bool has_one = code->arch == &arch_ppc64 && bytes.size > TRACEBACK_SIZE &&
		       !load_u32(bytes.data + bytes.size - TRACEBACK_SIZE, false);

	return has_one ? TRACEBACK_SIZE : 0;
}

void code_regions_find(const struct object_code *code, const struct code_marks *marks,
		       region_list *regions)
{
	size_t before = vec_count_keys_up_to(&marks->mapping_symbols, code->address);
	u64 end = code->address + code->bytes.size;

	/* No function starts with data: that symbol is a neighbour's, and this one has lost its
	 * own. */
	if (before && (marks->mapping_symbols.items[before - 1].kind != REGION_DATA ||
		       marks->mapping_symbols.items[before - 1].start == code->address)) {
		follow_mapping_symbols(code, &marks->mapping_symbols, before, regions);
	} else if (code->arch == &arch_arm) {
		find_literal_pools(code, arm_mode(code, marks), regions);
	} else {
		add_region(regions, code->address, end - traceback_size(code), REGION_CODE);
		add_region(regions, end - traceback_size(code), end, REGION_DATA);
	}
}
