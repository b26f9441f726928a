/* Disassembles a function with Capstone, which is loaded on first use. */
#include "arch/assembly.h"
#include "base/library.h"
#include "disasm/disassembly.h"

#define QUOTED(word) #word
/* The layout of its structures changes with the major version. */
#define SONAME(major) "libcapstone.so." QUOTED(major)
#define FUNCTIONS(F) F(cs_open) F(cs_close) F(cs_option) F(cs_malloc) F(cs_free) F(cs_disasm_iter)

struct capstone {
	FUNCTIONS(LIBRARY_POINTER)
};

struct capstone_session {
	struct capstone library;
	const struct object_code *code;
	bool intel_syntax, is_complete;
	struct disassembly *result;
};

static void add_instruction(struct capstone_session *session, const cs_insn *instruction,
			    bool thumb)
{
	const struct assembly_syntax *syntax = session->code->arch->assembly;
	struct arena *arena = session->result->arena;
	struct decoded line = { .address = instruction->address,
				.size = instruction->size,
				.mnemonic = arena_strdup(arena, instruction->mnemonic),
				.operands = arena_strdup(arena, instruction->op_str) };

	if (syntax->find_reference)
		line.has_reference = syntax->find_reference(instruction, thumb, &line.reference);
	vec_push(&session->result->lines, line);
}

static void decode_region(struct capstone_session *session, csh handle,
			  const struct code_region *region)
{
	const struct object_code *code = session->code;
	cs_insn *instruction = session->library.cs_malloc(handle);
	bool thumb = region->kind == REGION_THUMB;
	u8 misread = code->arch->assembly->misread_opcode;

	for (u64 address = region->start; address < region->end;) {
		struct code_position at = { .code = { code->bytes.data + (address - code->address),
						      region->end - address },
					    .address = address,
					    .thumb = thumb,
					    .big_endian = code->big_endian_code };
		struct bytes rest = at.code;

		if (session->library.cs_disasm_iter(handle, &rest.data, &rest.size, &address,
						    instruction) &&
		    (!misread || instruction->bytes[0] != misread)) {
			add_instruction(session, instruction, thumb);
		} else {
			size_t size = measure_instruction(code->arch, &at).size;

			session->is_complete = false;
			address = at.address +
				  MIN(size ?: code->arch->shortest_instruction, at.code.size);
		}
	}
	session->library.cs_free(instruction, 1);
}

static struct error *add_region(struct capstone_session *session, const struct code_region *region)
{
	const struct assembly_syntax *syntax = session->code->arch->assembly;
	unsigned width = session->code->arch->word_size == 8 ? CS_MODE_64 : CS_MODE_32;
	unsigned mode = syntax->capstone.has_word_sizes ? width : 0;
	csh handle;

	mode |= region->kind == REGION_THUMB ? CS_MODE_THUMB : 0;
	mode |= session->code->big_endian_code ? (unsigned)CS_MODE_BIG_ENDIAN : 0;
	if (session->library.cs_open(syntax->capstone.family, (cs_mode)mode, &handle))
		return error_new("Capstone was built without %s", session->code->arch->name);
	if (syntax->has_intel_syntax && !session->intel_syntax)
		session->library.cs_option(handle, CS_OPT_SYNTAX, CS_OPT_SYNTAX_ATT);
	decode_region(session, handle, region);
	session->library.cs_close(&handle);
	return NULL;
}

struct error *disassemble_with_capstone(const struct object_code *code, const region_list *regions,
					bool intel_syntax, struct disassembly *result,
					bool *is_complete)
{
	struct capstone_session session = {
		.code = code, .intel_syntax = intel_syntax, .is_complete = true, .result = result
	};

	*is_complete = false;
	if (!code->arch->assembly || !code->arch->assembly->capstone.is_supported)
		return error_new("Capstone does not know %s", code->arch->name);
	TRY(library_load(SONAME(CS_API_MAJOR), FUNCTIONS(LIBRARY_NAME), &session.library));
	vec_for_each(region, regions)
		if (region->kind != REGION_DATA)
			TRY(add_region(&session, region));
	*is_complete = session.is_complete;
	return NULL;
}
