/* Disassembles a function by running objdump on a file made of it. */
#include "base/text.h"
#include "disasm/code_file.h"
#include "disasm/disassembly.h"
#include "disasm/objdump.h"
#include "disasm/objdump_listing.h"
#include "sys/program.h"

/* Such as that a style is not known, after which objdump carries on. */
static void pass_on_warnings(struct warnings *warnings, const struct buffer *messages,
			     const char *path)
{
	struct lines lines = lines_of(buffer_bytes(messages));
	struct bytes line;

	while (lines_next(&lines, &line))
		if (!memmem(line.data, line.size, path, strlen(path)))
			warnings_add(warnings, "%.*s", (int)line.size, (const char *)line.data);
}

struct error *disassemble_with_objdump(const struct disassembler *disassembler,
				       const struct object_code *code, const region_list *regions,
				       struct disassembly *result)
{
	CLEANUP(buffer_free) struct buffer content = { 0 }, output = { 0 }, messages = { 0 };
	CLEANUP(scratch_file_remove) struct scratch_file file = { 0 };
	const struct disassembler_options *options = &disassembler->options;

	code_file_write(code, regions, &content);
	TRY(scratch_file_write(&file, buffer_bytes(&content)));

	const char *words[] = { "-d", "-z", "--no-show-raw-insn", file.path, "-M", options->style };
	struct objdump_request request = { options->objdump,
					   code->arch,
					   code->big_endian,
					   { words,
					     ARRAY_SIZE(words) - (options->style ? 0 : 2) } };

	TRY(objdump_run(&request, &output, &messages));
	pass_on_warnings(disassembler->warnings, &messages, file.path);
	if (!objdump_listing_parse(buffer_bytes(&output), regions, result))
		return error_new("%s printed no instructions for %s code",
				 options->objdump ?: "objdump", code->arch->name);
	return NULL;
}
