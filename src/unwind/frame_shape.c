#include "unwind/frame_shape.h"

#include "unwind/rule.h"
#include "unwind/tables.h"

static bool counts_from_stack_pointer(const struct unwind_abi *abi, const struct frame_rule *rule)
{
	return rule->cfa.kind == RULE_REGISTER && rule->cfa.base == abi->stack_pointer;
}

static bool is_in_chain(const struct code_site *site, const struct frame_rule *rule)
{
	const struct unwind_abi *abi = site->arch->abi;

	/* A trace need not count the CFA from the record. */
	if (abi->frame_record)
		return rule->has_frame_record ||
		       (rule->is_deduced && frame_rule_saves_record(abi, rule));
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
		return (struct frame_shape){
			.is_unseen = rule->method == STEP_NONE && rule->end == STACK_FILE_MISSING,
			.is_outside_chain = rule->lost_return,
			.return_in_register = rule->lost_return,
			.lost_return = rule->lost_return,
			.switches_stack = rule->switches_stack,
			.source = rule->method == STEP_NONE ? SOURCE_CODE : SOURCE_POINTERS
		};

	bool is_unsaved = frame_rule_get(rule, rule->return_register).kind == RULE_SAME;

	return (struct frame_shape){
		.is_outside_chain = !is_in_chain(&site, rule),
		.return_in_register = is_unsaved,
		.lost_return = is_unsaved && is_return,
		.switches_stack = rule->switches_stack,
		.source = rule->is_deduced ? SOURCE_CODE : SOURCE_TABLES,
	};
}
