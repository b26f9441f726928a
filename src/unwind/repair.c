#include "unwind/repair.h"

#include "base/hash.h"
#include "base/spin.h"
#include "unwind/trace.h"

/*
 * Unless the ABI has callers reserve the room, a return address is saved below the CFA. CFI that
 * puts it higher has forgotten what a stub pushed, as that of glibc's resolver on arm64 has.
 */
static void raise_low_cfa(const struct arch *arch, struct cfi_row *row)
{
	const struct unwind_abi *abi = arch->abi;
	struct register_rule saved = cfi_row_get(row, row->return_register);

	if (saved.kind != RULE_AT_CFA || saved.offset < 0 || saved.offset > arch->word_size ||
	    abi->cfa_bias || abi->back_chain_return_offset ||
	    row->described & BIT(abi->stack_pointer))
		return;

	u32 missing = (u32)saved.offset + arch->word_size;

	row->cfa.offset = (s32)((u32)row->cfa.offset + missing);
	for (u64 left = row->described; left; left &= left - 1) {
		struct register_rule *rule = &row->registers[__builtin_ctzll(left)];

		if (rule->kind == RULE_AT_CFA || rule->kind == RULE_CFA)
			rule->offset = (s32)((u32)rule->offset - missing);
	}
}

/* All of the function must be read for this, so the answer is kept for its other addresses. */
static bool may_build_frame(const struct code_site *site, bool thumb,
			    struct function_range function)
{
	static const bool answers[] = { false, true };
	struct unwind_tables *tables = site->tables;
	const u64 instruction_set = hash_u64(2U * site->arch->word_size + thumb);
	const u64 key = hash_add(hash_add(instruction_set, function.start), function.end);
	const bool *answer = shared_map_get(&tables->frame_builders, key);

	if (answer)
		return *answer;
	answer = &answers[trace_sees_stack_move(tables, site->arch, thumb, function)];

	GUARD_SPINNING(&tables->rules_lock);
	if (!shared_map_get(&tables->frame_builders, key))
		shared_map_add(&tables->frame_builders, key, (void *)answer);
	return *answer;
}

/* Assembly code is often wrapped in an FDE that says nothing of the frame that it builds. */
static bool has_hidden_frame(const struct code_site *site, const struct code_position *at,
			     struct function_range function, const struct cfi_row *row,
			     struct cfi_row *traced)
{
	/* With the instruction set unknown, tracing is wrong more often than such an entry. */
	if (site->arch->abi->looks_like_thumb && !site->is_return)
		return false;
	return may_build_frame(site, at->thumb, function) &&
	       trace_function(site->tables, site->arch, at, site->is_return, traced) ==
		       TRACE_FOUND &&
	       traced->cfa.kind == RULE_REGISTER && traced->cfa.base == row->cfa.base &&
	       traced->cfa.offset > row->cfa.offset;
}

/* Many compilers describe a function's prologue but not its epilogues. */
static bool has_freed_frame(const struct code_site *site, const struct code_position *at,
			    const struct cfi_row *row, struct cfi_row *traced)
{
	u8 stack_pointer = site->arch->abi->stack_pointer;

	if (site->is_return || !trace_epilogue(site->tables, site->arch, at, traced) ||
	    traced->cfa.kind != RULE_REGISTER || traced->cfa.base != stack_pointer)
		return false;
	if (row->cfa.base == stack_pointer)
		return traced->cfa.offset < row->cfa.offset;
	return cfi_row_get(traced, row->cfa.base).kind == RULE_SAME;
}

/* gcc describes what a call's delay slot does before the call, for the sake of the callee. */
static bool is_ahead_of_delay_slot(const struct code_site *site, const struct code_position *at,
				   const struct cfi_row *row)
{
	const struct unwind_abi *abi = site->arch->abi;
	struct instruction call = { 0 };

	if (!WITH_DELAY_SLOTS || site->is_return || !site->arch->has_delay_slots)
		return false;
	abi->decode(at, &call);
	array_for_each(effect, call.effects, call.effect_count)
		if (call.flow == FLOW_CALL && call.delay_slot_size &&
		    (effect->index == row->cfa.base || effect->index == abi->frame_pointer))
			return true;
	return false;
}

/*
 * 32-bit PowerPC code learns its address from a branch that sets the link register. CFI tells of
 * that late or never, so a return address from there has to prove itself.
 */
static bool may_hold_own_address(const struct code_site *site, const struct cfi_row *row)
{
	return site->arch->abi->back_chain_return_offset && site->arch->word_size == 4 &&
	       cfi_row_get(row, row->return_register).kind == RULE_SAME;
}

bool repair_row(const struct code_site *site, const struct code_position *at,
		struct function_range function, struct cfi_row *row)
{
	struct cfi_row traced;

	if (row->is_signal_frame || row->cfa.kind != RULE_REGISTER ||
	    cfi_row_get(row, row->return_register).kind == RULE_UNDEFINED)
		return false;
	raise_low_cfa(site->arch, row);
	if (may_hold_own_address(site, row))
		return true;
	if (is_ahead_of_delay_slot(site, at, row)) {
		if (trace_function(site->tables, site->arch, at, false, &traced) != TRACE_FOUND)
			return false;
	} else if (!(function.is_blank ? has_hidden_frame(site, at, function, row, &traced)
				       : has_freed_frame(site, at, row, &traced))) {
		return false;
	}
	*row = traced;
	return true;
}
