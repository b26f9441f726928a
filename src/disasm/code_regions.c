#include "disasm/code_regions.h"

#include "arch/assembly.h"
#include "base/sort.h"

/* "$t", "$d.12", and RISC-V's "$xrv64i2p1". */
static bool is_mapping_symbol(const char *name)
{
	return name[0] == '$' && name[1] && strchr("atdx", name[1]) &&
	       (!name[2] || name[2] == '.' || name[1] == 'x');
}

void code_marks_read(struct code_marks *marks, const struct binary *binary)
{
	const struct elf_file *elf = binary_symbol_file(binary) ?: binary->image;
	const struct arch *arch = binary->image->arch;
	struct elf_symbols symbols =
		elf_best_symbols(arch->mapping_symbol || arch->thumb_symbol_mark ? elf : NULL);

	for (size_t i = 1; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&symbols, i);
		struct code_region mark = { symbol.start, 0, REGION_CODE };

		if (symbol.section == SHN_UNDEF ||
		    (symbol.section < elf->section_count &&
		     !(elf->sections[symbol.section].flags & SHF_EXECINSTR)))
			continue;
		if (is_mapping_symbol(symbol.name)) {
			if (strchr("td", symbol.name[1]))
				mark.kind = symbol.name[1] == 't' ? REGION_THUMB : REGION_DATA;
			vec_push(&marks->mapping_symbols, mark);
		} else if (symbol.is_function) {
			mark.kind = symbol.start != symbol.value ? REGION_THUMB : REGION_CODE;
			vec_push(&marks->functions, mark);
		}
	}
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

static bool is_thumb(const struct arch *arch, const struct code_position *function,
		     const struct code_marks *marks)
{
	size_t known = vec_count_keys_up_to(&marks->functions, function->address);

	if (known && marks->functions.items[known - 1].start == function->address)
		return marks->functions.items[known - 1].kind == REGION_THUMB;
	return arch->abi && arch->abi->looks_like_thumb && arch->abi->looks_like_thumb(function);
}

static void follow_code(const struct object_code *code, const struct code_marks *marks,
			region_list *regions)
{
	const struct assembly_syntax *syntax = code->arch->assembly;
	struct code_position function = { code->bytes, .address = code->address,
					  .big_endian = code->big_endian_code };
	AUTO_FREE bool *is_data = xcalloc(code->bytes.size, sizeof(*is_data));

	function.thumb = is_thumb(code->arch, &function, marks);
	if (syntax && syntax->mark_data)
		syntax->mark_data(&function, code->big_endian, is_data);

	enum region_kind kind = function.thumb ? REGION_THUMB : REGION_CODE;

	for (size_t at = 0; at < code->bytes.size; at++)
		add_region(regions, code->address + at, code->address + at + 1,
			   is_data[at] ? REGION_DATA : kind);
}

void code_regions_find(const struct object_code *code, const struct code_marks *marks,
		       region_list *regions)
{
	size_t before = vec_count_keys_up_to(&marks->mapping_symbols, code->address);

	/* No function starts with data, so that mapping symbol is a neighbour's. */
	if (before && (marks->mapping_symbols.items[before - 1].kind != REGION_DATA ||
		       marks->mapping_symbols.items[before - 1].start == code->address))
		follow_mapping_symbols(code, &marks->mapping_symbols, before, regions);
	else
		follow_code(code, marks, regions);
}
