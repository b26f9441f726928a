#include "unwind/call_site.h"

struct located_frame frame_locate(const struct unwind_request *request, const struct arch *arch,
				  struct unwound_frame frame)
{
	struct located_frame found = { { arch, "", .is_return = frame.is_return } };
	struct code_range range;

	if (!request->find_code(request->context, frame.address - frame.is_return, &range))
		return found;
	if (request->may_read_tables && !request->may_read_tables(request->context, range.start))
		range.tables = NULL;
	found.site.mapping_name = range.name ?: "";
	found.site.tables = range.tables;
	found.site.file_offset = frame.address - range.start + range.file_offset;
	found.has_address =
		range.tables && range.tables->elf &&
		range.tables->elf->machine == arch->elf_machine &&
		binary_address(range.tables->binary, found.site.file_offset, &found.address);
	return found;
}

bool frame_find_function(const struct located_frame *in, u64 address,
			 struct function_range *function)
{
	struct unwind_tables *tables = in->site.tables;
	struct go_function go;
	struct cfi_row row;

	if (!in->has_address)
		return false;
	if (go_function_find(go_frames_table(&tables->go, tables->binary), address, &go)) {
		*function = (struct function_range){ go.start,
						     go_function_end(&tables->go.table, &go) };
		return true;
	}
	return tables_cfi_row(tables, CFI_EH_FRAME, in->site.arch->abi, address, &row, function) ||
	       tables_cfi_row(tables, CFI_DEBUG_FRAME, in->site.arch->abi, address, &row, function);
}

struct instruction frame_decode_at(const struct located_frame *in, u64 address)
{
	struct code_position at = tables_code(in->site.tables, address);
	struct instruction instruction = { 0 };

	if (at.code.size && in->site.arch->abi->decode)
		in->site.arch->abi->decode(&at, &instruction);
	return instruction;
}

u64 frame_call_target(const struct located_frame *caller)
{
	for (u8 size = 2; caller->has_address && size < CALL_WINDOW; size++) {
		struct instruction call = frame_decode_at(caller, caller->address - size);

		if (call.size == size && call.flow == FLOW_CALL && call.target)
			return call.target;
	}
	return 0;
}
