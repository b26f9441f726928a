/*
 * compare_cfi_with_libdw FILE STRIDE
 *
 * Holds our CFI rows against libdw's at every STRIDE-th address of .text, for .eh_frame and for
 * .debug_frame. Prints a line for each difference, and then the counts.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "support/unwinding.h"
#include "unwind/tables.h"

struct comparison {
	struct unwind_tables *tables;
	const struct unwind_abi *abi;
	unsigned agree, differ;
};

static bool same_cfa(const struct unwind_abi *abi, Dwarf_Frame *frame, struct register_rule ours)
{
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_frame_cfa(frame, &operations, &count) || !count)
		return ours.kind == RULE_UNDEFINED;
	if (count > 1 || operations->atom != DW_OP_bregx)
		return ours.kind == RULE_EXPRESSION;
	return ours.kind == RULE_REGISTER && ours.base == abi_register(abi, operations->number) &&
	       ours.offset == (s64)operations->number2;
}

/* libdw gives each rule as an expression, and fills in the ABI's defaults where CFI is silent. */
static bool same_register(const struct unwind_abi *abi, Dwarf_Frame *frame, int column,
			  struct register_rule ours)
{
	Dwarf_Op room[3], *operations;
	size_t count;

	if (dwarf_frame_register(frame, column, room, &operations, &count))
		return false;
	if (!count)
		return ours.kind == RULE_SAME || (operations && ours.kind == RULE_UNDEFINED);
	if (operations != room)
		return ours.kind == RULE_EXPRESSION || ours.kind == RULE_AT_EXPRESSION;
	if (operations->atom == DW_OP_regx)
		return ours.kind == RULE_REGISTER &&
		       ours.base == abi_register(abi, operations->number);

	bool is_value = operations[count - 1].atom == DW_OP_stack_value;
	s64 offset = count - is_value > 1 ? (s64)operations[1].number : 0;

	if (is_value && ours.kind == RULE_SAME)
		return abi_register(abi, (u64)column) == abi->stack_pointer;
	return ours.kind == (is_value ? RULE_CFA : RULE_AT_CFA) && ours.offset == offset;
}

static bool same_row(const struct unwind_abi *abi, Dwarf_Frame *frame, const struct cfi_row *row)
{
	bool is_signal_frame;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &is_signal_frame);
	bool same =
		is_signal_frame == row->is_signal_frame && same_cfa(abi, frame, row->cfa) &&
		same_register(abi, frame, return_column, cfi_row_get(row, row->return_register));

	for (const struct register_run *run = abi->dwarf_registers; run->count; run++) {
		/* On ARM, libdw makes up a rule for the program counter. */
		for (u8 i = 0; i < run->count; i++)
			same &= run->index + i == abi->program_counter ||
				same_register(abi, frame, run->dwarf_number + i,
					      cfi_row_get(row, run->index + i));
	}
	return same;
}

static void compare(struct comparison *comparison, Dwarf_CFI *theirs, enum cfi_kind kind,
		    u64 address)
{
	struct function_range function;
	struct cfi_row row;
	Dwarf_Frame *frame = NULL;
	bool they_have = theirs && !dwarf_cfi_addrframe(theirs, address, &frame);
	bool we_have =
		tables_cfi_row(comparison->tables, kind, comparison->abi, address, &row, &function);

	if (they_have != we_have || (we_have && !same_row(comparison->abi, frame, &row))) {
		printf("%" PRIx64 "\n", address);
		comparison->differ++;
	} else {
		comparison->agree += we_have;
	}
	free(frame);
}

int main(int count, char **arguments)
{
	if (count != 3 || elf_version(EV_CURRENT) == EV_NONE)
		return 2;

	struct elf_file *ours = open_elf_or_exit(arguments[1]);
	const struct elf_section *text = elf_find_section(ours, ".text");
	u64 stride = strtoull(arguments[2], NULL, 10);
	struct binary binary = { .image = ours, .debug = ours };
	struct comparison comparison = { unwind_tables_new(&binary, NULL),
					 arch_by_elf_machine(ours->machine, ours->is_64_bit)->abi };
	int fd = open(arguments[1], O_RDONLY);
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Dwarf *dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
	Dwarf_CFI *eh_frame = dwarf_getcfi_elf(elf), *debug_frame = dwarf_getcfi(dwarf);

	for (u64 offset = 0; offset < text->size; offset += stride) {
		compare(&comparison, eh_frame, CFI_EH_FRAME, text->address + offset);
		compare(&comparison, debug_frame, CFI_DEBUG_FRAME, text->address + offset);
	}
	printf("agree %u differ %u\n", comparison.agree, comparison.differ);
	dwarf_cfi_end(eh_frame);
	dwarf_end(dwarf);
	elf_end(elf);
	close(fd);
	unwind_tables_free(comparison.tables);
	elf_close(ours);
	return 0;
}
