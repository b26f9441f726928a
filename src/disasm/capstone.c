#include <capstone/capstone.h>

#include "arch/instruction.h"
#include "base/library.h"
#include "base/text.h"
#include "disasm/disassembly.h"

#define QUOTED(word) #word
/* The layout of its structures changes with the major version. */
#define SONAME(major) "libcapstone.so." QUOTED(major)
#define FUNCTIONS(F) F(cs_open) F(cs_close) F(cs_option) F(cs_malloc) F(cs_free) F(cs_disasm_iter)

struct capstone {
	FUNCTIONS(LIBRARY_POINTER)
};

static const struct capstone_target {
	const struct arch *arch;
	cs_arch family;
	unsigned mode;
} targets[] = {
	{ &arch_x86_64, CS_ARCH_X86, CS_MODE_64 }, { &arch_i386, CS_ARCH_X86, CS_MODE_32 },
	{ &arch_arm, CS_ARCH_ARM, CS_MODE_ARM },   { &arch_arm64, CS_ARCH_ARM64, CS_MODE_ARM },
	{ &arch_ppc64, CS_ARCH_PPC, CS_MODE_64 },  { &arch_ppc, CS_ARCH_PPC, CS_MODE_32 },
	{ &arch_s390x, CS_ARCH_SYSZ, 0 },
};

struct capstone_session {
	struct capstone library;
	const struct capstone_target *target;
	const struct object_code *code;
	bool intel_syntax, is_complete;
	struct disassembly *result;
};

/* In "-0x10(%rip)" or "[rip - 0x10]". */
static bool find_x86_reference(const cs_insn *instruction, u64 *address)
{
	const char *text = instruction->op_str, *intel = strstr(text, "[rip ");
	const char *number = strstr(text, "(%rip)");

	*address = instruction->address + instruction->size;
	if (intel) {
		u64 distance = strtoull(intel + strlen("[rip + "), NULL, 0);

		*address += starts_with(intel, "[rip -") ? -distance : distance;
	} else if (number) {
		while (number > text && !strchr(" *:", number[-1]))
			number--;
		*address += strtoull(number, NULL, 0);
	}
	return intel || number;
}

static bool find_reference(const struct capstone_session *session, const cs_insn *instruction,
			   bool thumb, u64 *address)
{
	const char *name = instruction->mnemonic, *text = instruction->op_str, *number;

	switch (session->target->family) {
	case CS_ARCH_X86:
		return find_x86_reference(instruction, address);
	case CS_ARCH_ARM:
		number = strstr(text, "[pc, #");
		if (number)
			*address = (instruction->address + (thumb ? 4 : 8)) / 4 * 4 +
				   strtoull(number + strlen("[pc, #"), NULL, 0);
		return number;
	case CS_ARCH_SYSZ:
		number = ends_with(name, "rl") ? strstr(text, ", 0x") : NULL;
		if (number)
			*address = strtoull(number + strlen(", "), NULL, 0);
		return number;
	default:
		return false;
	}
}

/* Capstone reads some AVX-512 instructions as others, even of another length. */
static bool is_doubtful(const struct capstone_session *session, const cs_insn *instruction)
{
	return session->target->family == CS_ARCH_X86 && instruction->bytes[0] == 0x62;
}

static size_t unknown_instruction_size(const struct capstone_session *session,
				       struct code_position *at)
{
	struct instruction instruction = { 0 };

	if (session->target->family == CS_ARCH_SYSZ)
		return at->code.data[0] < 0x40 ? 2 : at->code.data[0] < 0xc0 ? 4 : 6;
	if (session->target->family != CS_ARCH_X86 && !at->thumb)
		return 4;
	session->code->arch->abi->decode(at, &instruction);
	return MAX(instruction.size, at->thumb ? 2 : 1);
}

static void add_instruction(struct capstone_session *session, const cs_insn *instruction,
			    bool thumb)
{
	struct arena *arena = session->result->arena;
	struct decoded line = { .address = instruction->address,
				.size = instruction->size,
				.mnemonic = arena_strdup(arena, instruction->mnemonic),
				.operands = arena_strdup(arena, instruction->op_str) };

	line.has_reference = find_reference(session, instruction, thumb, &line.reference);
	vec_push(&session->result->lines, line);
}

static void decode_region(struct capstone_session *session, csh handle,
			  const struct code_region *region)
{
	const struct object_code *code = session->code;
	cs_insn *instruction = session->library.cs_malloc(handle);
	bool thumb = region->kind == REGION_THUMB;

	for (u64 address = region->start; address < region->end;) {
		struct code_position at = { .code = { code->bytes.data + (address - code->address),
						      region->end - address },
					    .address = address,
					    .thumb = thumb,
					    .big_endian = code->big_endian_code };
		struct bytes rest = at.code;

		if (session->library.cs_disasm_iter(handle, &rest.data, &rest.size, &address,
						    instruction) &&
		    !is_doubtful(session, instruction)) {
			add_instruction(session, instruction, thumb);
		} else {
			size_t size = unknown_instruction_size(session, &at);

			session->is_complete = false;
			address = at.address + MIN(size, at.code.size);
		}
	}
	session->library.cs_free(instruction, 1);
}

static struct error *add_region(struct capstone_session *session, const struct code_region *region)
{
	const struct capstone_target *target = session->target;
	unsigned mode = target->mode;
	csh handle;

	mode |= region->kind == REGION_THUMB ? CS_MODE_THUMB : 0;
	mode |= session->code->big_endian_code ? (unsigned)CS_MODE_BIG_ENDIAN : 0;
	if (session->library.cs_open(target->family, (cs_mode)mode, &handle))
		return error_new("Capstone was built without %s", target->arch->name);
	if (target->family == CS_ARCH_X86 && !session->intel_syntax)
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
	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		if (targets[i].arch == code->arch)
			session.target = &targets[i];
	if (!session.target)
		return error_new("Capstone does not know %s", code->arch->name);
	TRY(library_load(SONAME(CS_API_MAJOR), FUNCTIONS(LIBRARY_NAME), &session.library));
	vec_for_each(region, regions)
		if (region->kind != REGION_DATA)
			TRY(add_region(&session, region));
	*is_complete = session.is_complete;
	return NULL;
}
