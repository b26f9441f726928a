#include "disasm/disassembly.h"

#include "arch/assembly.h"

static bool has_style(const struct disassembler *disassembler, const char *style)
{
	return disassembler->options.style && !strcmp(disassembler->options.style, style);
}

static bool needs_objdump(const struct disassembler *disassembler, const struct object_code *code)
{
	bool capstone_has_style =
		code->arch->assembly && code->arch->assembly->has_intel_syntax &&
		(has_style(disassembler, "intel") || has_style(disassembler, "att"));

	return disassembler->options.objdump ||
	       (disassembler->options.style && !capstone_has_style);
}

/* One disassembler does the whole function, so that it has one spelling. */
static struct error *find_instructions(struct disassembler *disassembler,
				       const struct object_code *code, const region_list *regions,
				       struct disassembly *result)
{
	struct disassembly other = { .arena = result->arena };
	bool is_complete = false;

	if (needs_objdump(disassembler, code))
		return disassemble_with_objdump(disassembler, code, regions, result);

	pthread_mutex_lock(&disassembler->capstone_lock);
	struct error *refusal = disassemble_with_capstone(
		code, regions, has_style(disassembler, "intel"), result, &is_complete);
	pthread_mutex_unlock(&disassembler->capstone_lock);
	if (is_complete)
		return NULL;

	struct error *error = disassemble_with_objdump(disassembler, code, regions, &other);

	if (!error) {
		vec_free(&result->lines);
		result->lines = other.lines;
	} else if (refusal) {
		error = error_wrap(error, "%s", refusal->message);
	} else {
		warnings_add_error(disassembler->warnings,
				   error_wrap(error, "instructions that Capstone does not know are "
						     "shown as data"));
		error = NULL;
	}
	error_free(refusal);
	return error;
}

/* In the largest aligned pieces up to a word. */
static void add_data(const struct object_code *code, u64 start, u64 end, struct disassembly *result)
{
	static const char *const directives[] = { [1] = ".byte", [2] = ".short", [4] = ".word" };
	struct cursor cursor = cursor_over(code->bytes, code->big_endian);

	cursor_seek(&cursor, start - code->address);
	for (u32 size; start < end; start += size) {
		for (size = code->arch->shortest_instruction == 1 ? 1 : 4;
		     start % size || size > end - start;)
			size /= 2;

		const char *value = arena_printf(result->arena, "0x%0*" PRIx64, (int)(2 * size),
						 cursor_uint(&cursor, size));

		vec_push(&result->lines, (struct decoded){ .address = start,
							   .size = size,
							   .is_data = true,
							   .mnemonic = directives[size],
							   .operands = value });
	}
}

struct error *disassemble(struct disassembler *disassembler, const struct object_code *code,
			  const region_list *regions, struct disassembly *result)
{
	struct disassembly found = { .arena = result->arena };
	struct error *error = find_instructions(disassembler, code, regions, &found);
	size_t next = 0;

	for (size_t i = 0; !error && i < regions->count; i++) {
		u64 at = regions->items[i].start, end = regions->items[i].end;

		for (; next < found.lines.count && found.lines.items[next].address < end; next++) {
			const struct decoded *line = &found.lines.items[next];

			add_data(code, at, line->address, result);
			vec_push(&result->lines, *line);
			at = line->address + line->size;
		}
		add_data(code, at, end, result);
	}
	vec_free(&found.lines);
	return error;
}
