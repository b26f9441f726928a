#include "probe/points/calls.h"

#include "arch/instruction.h"
#include "base/text.h"
#include "probe/points/resolve.h"
#include "probe/symbols.h"
#include "unwind/tables.h"

typedef VEC(u64) address_list;

struct sweep {
	struct probe_target *target;
	const struct symbol_entry *function;
	const struct symbol_entry *cold_part; /* where the compiler has put its rare paths */
	bool has_frame, has_left_frame;
	address_list returns;
};

static bool names_exception_runtime(const struct elf_file *elf, const char *section_name)
{
	static const char *const signs[] = { "__gxx_personality_v0", "rust_eh_personality",
					     "libstdc++.so", "libc++.so" };
	const struct elf_section *section = elf ? elf_find_section(elf, section_name) : NULL;
	struct bytes names;

	if (!section || !succeeded(elf_section_bytes(elf, section, &names)) || !names.size)
		return false;
	array_for_each(sign, signs, ARRAY_SIZE(signs))
		if (memmem(names.data, names.size, *sign, strlen(*sign)))
			return true;
	return false;
}

static bool may_throw(const struct binary *binary)
{
	return names_exception_runtime(binary->image, ".dynstr") ||
	       names_exception_runtime(binary_symbol_file(binary), ".strtab");
}

static bool covers(const struct symbol_entry *symbol, u64 address)
{
	return symbol && address >= symbol->start && address < symbol->end;
}

static bool jumps_within(struct sweep *sweep, u64 address)
{
	if (covers(sweep->function, address) || covers(sweep->cold_part, address))
		return true;

	const struct symbol_entry *symbol = probe_symbol_at(sweep->target, address, NULL);

	if (sweep->cold_part || !symbol || !strstr(symbol->name, ".cold"))
		return false;
	sweep->cold_part = symbol;
	return true;
}

static void follow_stack(struct sweep *sweep, const struct instruction *instruction)
{
	const u8 stack_pointer = sweep->target->arch->abi->stack_pointer;

	array_for_each(effect, instruction->effects, instruction->effect_count) {
		if (effect->kind != EFFECT_SET || effect->index != stack_pointer)
			continue;
		sweep->has_left_frame = effect->base != stack_pointer || effect->offset > 0;
		sweep->has_frame = true;
	}
}

/* A switch jumps from within the frame. */
static bool is_tail_call(struct sweep *sweep, const struct instruction *instruction)
{
	switch (instruction->flow) {
	case FLOW_JUMP:
		return !jumps_within(sweep, instruction->target);
	case FLOW_COMPUTED_JUMP:
		return !sweep->has_frame || sweep->has_left_frame;
	default:
		return instruction->flow == FLOW_TAIL_CALL;
	}
}

static struct error *sweep_code(struct sweep *sweep, const struct symbol_entry *part)
{
	const struct arch *arch = sweep->target->arch;

	for (u64 address = part->start; address < part->end;) {
		const struct code_position at =
			tables_code(probe_target_unwind_tables(sweep->target), address);
		struct instruction instruction = { 0 };

		arch->abi->decode(&at, &instruction);
		if (!instruction.size ||
		    (instruction.flow == FLOW_UNKNOWN && arch->shortest_instruction == 1) ||
		    (instruction.flow == FLOW_RETURN && instruction.is_conditional))
			return error_new("afar cannot find all of its returns");
		if (is_tail_call(sweep, &instruction))
			return error_new("it ends in a tail call");
		if (instruction.flow == FLOW_RETURN)
			vec_push(&sweep->returns, address);
		follow_stack(sweep, &instruction);
		sweep->has_left_frame &= instruction.flow == FLOW_NEXT;
		address += instruction.size;
	}
	return NULL;
}

static struct error *find_returns(struct sweep *sweep, u64 entry_offset)
{
	const struct unwind_abi *abi = sweep->target->arch->abi;
	u64 address;

	/* With two instruction sets there is data among the code, which a probe would change. */
	if (!abi || !abi->decode || abi->has_thumb_bit)
		return error_new("afar cannot find its returns on this processor");
	if (elf_offset_to_address(sweep->target->binary->image, entry_offset, &address))
		sweep->function = probe_symbol_at(sweep->target, address, NULL);
	if (!sweep->function || !(sweep->function->traits & SYMBOL_SIZED))
		return error_new("its size is unknown");
	TRY(sweep_code(sweep, sweep->function));
	if (sweep->cold_part)
		TRY(sweep_code(sweep, sweep->cold_part));
	return sweep->returns.count ? NULL : error_new("it never returns");
}

static struct error *add_returning_instructions(struct probe_target *target,
						struct probe_definition site,
						definition_list *definitions)
{
	struct sweep sweep = { target };
	struct error *error = find_returns(&sweep, site.offset);

	site.is_return = false;
	vec_for_each(address, &sweep.returns)
		if (!error && elf_address_to_offset(target->binary->image, *address, &site.offset))
			vec_push(definitions, site);
	vec_free(&sweep.returns);
	return error;
}

static struct error *explain_refusal(struct error *error, const char *function)
{
	struct error *explained = error_new(
		"%s cannot be timed safely: %s, and an exception that met a return probe would end "
		"the program. Time its caller; or, if no exception leaves it, add the probes '%s' "
		"and '%s%%return' with afar probe, and name that event",
		function, error->message, function, function);

	error_free(error);
	return explained;
}

struct error *probe_resolve_calls(struct probe_target *target, const char *function,
				  definition_list *definitions)
{
	const struct probe_request request = { .point = { POINT_RETURN, function, function } };
	AUTO_FREE definition_list sites = { 0 };

	/* Inlined calls have no return, so the entries are taken from the returns. */
	TRY(probe_resolve(target, &request, &sites));

	const bool avoids_return_probes = may_throw(target->binary);

	vec_for_each(site, &sites) {
		struct probe_definition entry = *site;
		struct error *error = NULL;

		entry.is_return = false;
		entry.event = CALL_ENTRY_EVENT;
		vec_push(definitions, entry);
		site->event = CALL_RETURN_EVENT;
		if (avoids_return_probes)
			error = add_returning_instructions(target, *site, definitions);
		else
			vec_push(definitions, *site);
		if (error)
			return explain_refusal(error, function);
	}
	return NULL;
}
