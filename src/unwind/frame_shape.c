#include "unwind/frame_shape.h"

#include "unwind/rule.h"
#include "unwind/tables.h"

static bool counts_from_stack_pointer(const struct unwind_abi *abi, const struct frame_rule *rule)
{
	return rule->cfa.kind == RULE_REGISTER && rule->cfa.base == abi->stack_pointer;
}

/* Go's tables do not mention the frame pointer, which every function with a frame sets up. */
static bool is_go_frame(const struct code_site *site, const struct frame_rule *rule)
{
	bool call_pushes = site->arch->abi->link_register == NO_REGISTER;

	return rule->cfa.offset > (call_pushes ? site->arch->word_size : 0) &&
	       elf_find_section(site->tables->elf, ".go.buildinfo");
}

static bool has_frame_record(const struct code_site *site, const struct frame_rule *rule)
{
	const struct unwind_abi *abi = site->arch->abi;
	const struct frame_record *record = abi->frame_record;
	struct register_rule link = frame_rule_get(rule, abi->frame_pointer);
	struct register_rule returns = frame_rule_get(rule, rule->return_register);

	if (link.kind == RULE_SAME)
		return is_go_frame(site, rule);
	/* Once such a record is made, compilers count the CFA from it. A trace need not. */
	if (record->ends_frame && !rule->is_deduced && counts_from_stack_pointer(abi, rule))
		return false;
	return link.kind != RULE_AT_CFA ||
	       (returns.kind == RULE_AT_CFA &&
		(s64)returns.offset - link.offset == record->return_offset - record->link_offset);
}

static bool is_in_chain(const struct code_site *site, const struct frame_rule *rule)
{
	const struct unwind_abi *abi = site->arch->abi;

	if (abi->frame_record)
		return has_frame_record(site, rule);
	/* A back chain starts at the stack pointer, and no table says whether a frame has one. */
	return abi->back_chain_return_offset || abi->cfa_bias ||
	       !counts_from_stack_pointer(abi, rule);
}

struct frame_shape frame_shape_at(struct unwind_tables *tables, const char *mapping_name,
				  u64 file_offset, bool is_return)
{
	if (!tables || !tables->elf)
		return (struct frame_shape){ .is_unseen = tables };

	const struct arch *arch = arch_by_elf_machine(tables->elf->machine, tables->elf->is_64_bit);

	if (!arch || !arch->abi)
		return (struct frame_shape){ 0 };

	bool thumb = arch->abi->has_thumb_bit && file_offset & 1;
	const struct code_site site = { .arch = arch,
					.mapping_name = mapping_name,
					.tables = tables,
					.file_offset = file_offset - thumb,
					.is_return = is_return,
					.thumb = thumb };
	union frame_rule_room room;
	const struct frame_rule *rule = &room.rule;

	frame_rule_compile(&site, &room);
	/* The function that a signal interrupted is in no frame record. */
	if (rule->is_signal_frame)
		return (struct frame_shape){ .is_outside_chain = true };
	if (rule->method != STEP_REGISTER_RULES)
		return (struct frame_shape){ .is_unseen = rule->method == STEP_NONE &&
							  rule->end == STACK_FILE_MISSING,
					     .is_outside_chain = rule->lost_return,
					     .return_in_register = rule->lost_return,
					     .lost_return = rule->lost_return,
					     .switches_stack = rule->switches_stack };

	bool is_unsaved = frame_rule_get(rule, rule->return_register).kind == RULE_SAME;

	return (struct frame_shape){
		.is_outside_chain = !is_in_chain(&site, rule),
		.return_in_register = is_unsaved,
		.lost_return = is_unsaved && is_return,
		.switches_stack = rule->switches_stack,
	};
}
