#include "probe/machine_code.h"

#include "arch/arm.h"
#include "elf/tables.h"
#include "unwind/tables.h"

#define FIRST_WIDE_THUMB_OPCODE 0xe8

static bool find_in_table(const struct elf_symbols *table, u64 address, struct elf_symbol *symbol)
{
	u64 mask = table->elf && table->elf->machine == EM_ARM ? ~BIT(0) : UINT64_MAX;

	for (size_t i = 1; i < table->count; i++) {
		*symbol = elf_symbol_at(table, i);
		if ((symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC) &&
		    symbol->section != SHN_UNDEF &&
		    address - (symbol->value & mask) < MAX(symbol->size, 1))
			return true;
	}
	return false;
}

/* The ELF symbol itself, for the bits that the symbol table leaves out. */
static bool find_function_symbol(const struct probe_target *target, u64 address,
				 struct elf_symbol *symbol)
{
	const struct elf_file *file = binary_symbol_file(target->binary);
	struct elf_symbols table = { 0 };

	/* A malformed table was noted when the target was opened. */
	if (file)
		error_free(
			elf_symbols_open(file, elf_find_section_of_type(file, SHT_SYMTAB), &table));
	else if (target->binary->image)
		error_free(elf_dynamic_symbols_open(target->binary->image, &table));
	return find_in_table(&table, address, symbol);
}

/* No code without the image. */
static struct code_position code_at(struct probe_target *target, u64 address)
{
	return tables_code(probe_target_unwind_tables(target), address);
}

static bool is_thumb(struct probe_target *target, u64 address)
{
	struct elf_symbol symbol;

	if (target->arch != &arch_arm)
		return false;
	if (find_function_symbol(target, address, &symbol))
		return symbol.value & 1;

	struct code_position at = code_at(target, address);

	return arm_looks_like_thumb(&at);
}

/* 0 if it cannot be told. */
static unsigned instruction_size(struct probe_target *target, u64 address, bool thumb)
{
	struct code_position at = code_at(target, address);
	struct instruction instruction = { 0 };

	if (at.code.size < 2)
		return 0;
	switch (target->arch->elf_machine) {
	case EM_S390:
		return at.code.data[0] < 0x40 ? 2 : at.code.data[0] < 0xc0 ? 4 : 6;
	case EM_RISCV:
		return (at.code.data[0] & 3) == 3 ? 4 : 2;
	case EM_X86_64:
	case EM_386:
		target->arch->abi->decode(&at, &instruction);
		return instruction.flow == FLOW_UNKNOWN ? 0 : instruction.size;
	default:
		return thumb && at.code.data[1] < FIRST_WIDE_THUMB_OPCODE ? 2 : 4;
	}
}

struct error *check_instruction_start(struct probe_target *target, u64 start, u64 address)
{
	if (!target->binary)
		return NULL;

	bool thumb = is_thumb(target, start);

	for (u64 at = start, size; at < address; at += size) {
		size = instruction_size(target, at, thumb);
		/* The kernel checks its own code. */
		if (!size && target->kind == TARGET_PROGRAM)
			warnings_add(target->warnings,
				     "%s: cannot check that an instruction starts at 0x%" PRIx64
				     "; a probe inside one changes what the program does",
				     target->file, address);
		if (!size)
			break;
		if (at + size > address)
			return error_new("that is inside an instruction; the nearest start at "
					 "offsets %" PRIu64 " and %" PRIu64,
					 at - start, at + size - start);
	}
	return NULL;
}

struct error *check_uprobe_address(struct probe_target *target, u64 address)
{
	if (is_thumb(target, address))
		return error_new(
			"%s has Thumb code there, and the kernel's uprobes work only in ARM code; "
			"build it with -marm",
			target->file);
	return NULL;
}

u64 local_entry_offset(const struct probe_target *target, u64 address)
{
	struct elf_symbol symbol;

	if (target->arch != &arch_ppc64 || !target->binary ||
	    !find_function_symbol(target, address, &symbol) || symbol.value != address)
		return 0;
	return PPC64_LOCAL_ENTRY_OFFSET(symbol.other);
}
