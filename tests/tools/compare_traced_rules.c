/*
 * compare_traced_rules IMAGE [DEBUG] < ADDRESSES
 *
 * Holds traced rules, and those of EXIDX, against the compiler's own CFI. Each line of input is
 * the hexadecimal address of an instruction, with the Thumb bit, and then 1 if it follows a call,
 * else 0. Prints a line for each difference, and then the counts.
 */
#include <stdio.h>

#include "arch/arm.h"
#include "support/unwinding.h"
#include "unwind/tables.h"
#include "unwind/trace.h"

struct counts {
	unsigned agree, differ, lost, wrong_mode, epilogues_differ, exidx_agree, exidx_differ;
};

/* Where the return address is, as a distance from the CFA; 0 if it is in a register. */
static s32 return_place(const struct cfi_row *row)
{
	struct register_rule rule = cfi_row_get(row, row->return_register);

	if (rule.kind == RULE_AT_REGISTER && rule.base == row->cfa.base)
		return rule.offset - row->cfa.offset;
	return rule.kind == RULE_AT_CFA ? rule.offset : 0;
}

/* Around its save and its restore, the return address is in two places at once. */
static bool rows_differ(const struct cfi_row *cfi, const struct cfi_row *traced, bool is_return)
{
	bool compare_places = is_return || (return_place(cfi) && return_place(traced));

	if (traced->cfa.kind != RULE_REGISTER || traced->cfa.base != cfi->cfa.base)
		return false;
	return traced->cfa.offset != cfi->cfa.offset ||
	       (compare_places && return_place(cfi) != return_place(traced));
}

/* At a call, both must find the same registers in the same slots. */
static void compare_exidx(const struct cfi_row *cfi, const struct cfi_row *exidx, u64 address,
			  struct counts *counts)
{
	bool same = exidx->cfa.base == cfi->cfa.base && exidx->cfa.offset == cfi->cfa.offset &&
		    return_place(exidx) == return_place(cfi);

	for (int number = ARM_R7; number < ARM_SP; number++) {
		u8 index = (u8)number;
		struct register_rule slot = cfi_row_get(cfi, index);

		if (slot.kind == RULE_AT_CFA)
			same &= cfi_row_get(exidx, index).offset - exidx->cfa.offset == slot.offset;
	}
	counts->exidx_agree += same;
	counts->exidx_differ += !same;
	if (!same)
		printf("exidx %" PRIx64 "\n", address);
}

static void compare(struct unwind_tables *tables, const struct arch *arch, u64 address,
		    bool is_return, struct counts *counts)
{
	bool thumb = arch->abi->has_thumb_bit && address & 1;
	struct code_position at = tables_code(tables, address - thumb);
	u64 inside = at.address - is_return;
	struct function_range function;
	struct cfi_row cfi, traced;

	if ((!tables_cfi_row(tables, CFI_EH_FRAME, arch->abi, inside, &cfi, &function) &&
	     !tables_cfi_row(tables, CFI_DEBUG_FRAME, arch->abi, inside, &cfi, &function)) ||
	    cfi.cfa.kind != RULE_REGISTER || cfi.is_signal_frame)
		return;
	if (is_return && tables_exidx_row(tables, inside, &traced))
		compare_exidx(&cfi, &traced, address, counts);
	at.thumb = thumb;
	if (arch->abi->looks_like_thumb && arch->abi->looks_like_thumb(&at) != thumb) {
		counts->wrong_mode++;
		printf("mode %" PRIx64 "\n", address);
	}
	if (!is_return && trace_epilogue(tables, arch, &at, &traced) &&
	    rows_differ(&cfi, &traced, false)) {
		counts->epilogues_differ++;
		printf("epilogue %" PRIx64 ": CFA %d, traced %d\n", address, cfi.cfa.offset,
		       traced.cfa.offset);
	}
	if (trace_function(tables, arch, &at, is_return, &traced) != TRACE_FOUND) {
		counts->lost++;
	} else if (rows_differ(&cfi, &traced, is_return)) {
		counts->differ++;
		printf("%s %" PRIx64 ": CFA %d, traced %d\n", is_return ? "return" : "leaf",
		       address, cfi.cfa.offset, traced.cfa.offset);
	} else {
		counts->agree++;
	}
}

int main(int count, char **arguments)
{
	struct elf_file *files[2] = { 0 };
	struct counts counts = { 0 };
	u64 address;
	int is_return;

	for (int i = 1; i < count && i <= 2; i++)
		files[i - 1] = open_elf_or_exit(arguments[i]);
	if (!files[0])
		return 2;

	struct binary binary = { .image = files[0], .debug = files[1] ?: files[0] };
	struct unwind_tables *tables = unwind_tables_new(&binary, NULL);
	const struct arch *arch = arch_by_elf_machine(files[0]->machine, files[0]->is_64_bit);

	while (scanf("%" SCNx64 " %d", &address, &is_return) == 2)
		compare(tables, arch, address, is_return, &counts);
	printf("agree %u differ %u lost %u wrong_mode %u epilogues_differ %u exidx_agree %u "
	       "exidx_differ %u\n",
	       counts.agree, counts.differ, counts.lost, counts.wrong_mode, counts.epilogues_differ,
	       counts.exidx_agree, counts.exidx_differ);
	unwind_tables_free(tables);
	elf_close(files[0]);
	elf_close(files[1]);
	return 0;
}
