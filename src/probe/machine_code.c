#include "probe/machine_code.h"

#include "arch/instruction.h"
#include "unwind/tables.h"

#define DELAY_SLOT_SIZE 4

/* The ELF symbol itself, for the bits that the symbol table leaves out. */
static bool find_function_symbol(const struct probe_target *target, u64 address,
				 struct elf_symbol *symbol)
{
	const struct binary *binary = target->binary;
	struct elf_symbols table = elf_best_symbols(binary_symbol_file(binary) ?: binary->image);

	for (size_t i = 1; i < table.count; i++) {
		*symbol = elf_symbol_at(&table, i);
		if (symbol->is_function && symbol->section != SHN_UNDEF &&
		    address - symbol->start < MAX(symbol->size, 1))
			return true;
	}
	return false;
}

/* No code without the image. */
static struct code_position code_at(struct probe_target *target, u64 address)
{
	return tables_code(probe_target_unwind_tables(target), address);
}

static bool is_thumb(struct probe_target *target, u64 address)
{
	struct elf_symbol symbol;

	if (!target->arch->abi || !target->arch->abi->has_thumb_bit)
		return false;
	if (find_function_symbol(target, address, &symbol))
		return symbol.start != symbol.value;

	struct code_position at = code_at(target, address);

	return target->arch->abi->looks_like_thumb && target->arch->abi->looks_like_thumb(&at);
}

/* 0 if it cannot be told. */
static unsigned instruction_size(struct probe_target *target, u64 address, bool thumb)
{
	struct code_position at = code_at(target, address);

	if (at.code.size < 2)
		return 0;
	at.thumb = thumb;

	struct instruction instruction = measure_instruction(target->arch, &at);

	/* Where any byte can start an instruction, its length is known only if it is understood. */
	return target->arch->shortest_instruction == 1 && instruction.flow == FLOW_UNKNOWN
		       ? 0
		       : instruction.size;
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

/* If `address` is a delay slot, the jump before it; else one without a size. */
static struct instruction jump_before(struct probe_target *target, u64 address)
{
	struct instruction jump = { 0 };

	if (!WITH_DELAY_SLOTS || !target->binary || !target->binary->image ||
	    !target->arch->has_delay_slots)
		return jump;

	struct code_position at = code_at(target, address - DELAY_SLOT_SIZE);

	target->arch->abi->decode(&at, &jump);
	return jump.delay_slot_size ? jump : (struct instruction){ 0 };
}

u64 breakpoint_address(struct probe_target *target, u64 address)
{
	struct instruction jump = jump_before(target, address);
	bool always_runs_slot = jump.size && (!jump.is_conditional || jump.has_sure_effects);

	return always_runs_slot ? address - DELAY_SLOT_SIZE : address;
}

struct error *check_uprobe_address(struct probe_target *target, u64 address)
{
	if (target->arch->has_delay_slots && (address % 4 || is_thumb(target, address)))
		return error_new("%s has MIPS16 or microMIPS code there, in which the kernel's "
				 "uprobes do not work; build it with -mno-mips16 -mno-micromips",
				 target->file);
	if (jump_before(target, address).size)
		return error_new(
			"%s has the delay slot of a branch there, where a probe would kill "
			"the program; choose another line or offset",
			target->file);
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

	if (!target->binary || !target->arch->has_local_entries ||
	    !find_function_symbol(target, address, &symbol) || symbol.value != address)
		return 0;
	return PPC64_LOCAL_ENTRY_OFFSET(symbol.other);
}
