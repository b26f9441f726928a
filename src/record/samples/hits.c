/* Marks the files and kernel symbols that a sample lies in, which its recording then needs. */
#include "record/samples/visit.h"

/* A map file may appear at any time, so it is looked for once in each round. */
static void hit_dso(struct record_processor *processor, const struct dso *dso)
{
	if (dso->kind != DSO_JIT) {
		mapped_files_hit(processor->files, dso);
		return;
	}

	u64 *last = vec_slot(&processor->jit_hit_rounds, dso->id);

	if (*last != processor->round + 1)
		jit_files_hit(&processor->jit, dso->pid);
	*last = processor->round + 1;
	processor->counts.jit_hits++;
}

void visit_hit_user(struct visit *visit, u64 address)
{
	u64 key = page_key(hash_u64(visit->space->version), address);
	u64 *recent = &visit->processor->recent_hits[key % RECENT_ADDRESSES];

	if (likely(*recent == key))
		return;
	/* Sites share pages. They count as generated code, which must be read while it lasts. */
	if (has_runtimes(visit->processor) && is_site_address(address)) {
		visit->processor->counts.jit_hits +=
			site_table_hit(runtimes_sites(visit->processor->runtimes), address);
		return;
	}

	const struct mapping *mapping = address_space_find(visit->space, address);

	if (mapping)
		hit_dso(visit->processor, mapping->dso);
	if (mapping && mapping->executable && has_only_a_map(mapping->dso))
		jit_files_hit(&visit->processor->jit, visit->fields.pid);
	/* After a gap, a sample outside all mappings must not pass as familiar. */
	if (mapping ? mapping->dso->kind != DSO_JIT : !visit->processor->missed.may_be_any)
		*recent = key;
}

static void hit_code(struct visit *visit, enum cpu_mode mode, u64 address)
{
	struct record_processor *processor = visit->processor;

	if (mode == CPU_MODE_USER)
		visit_hit_user(visit, address);
	if (mode != CPU_MODE_KERNEL)
		return;
	if (!processor->has_looked_for_modules &&
	    !live_kernel_is_own_code(processor->kernel, address)) {
		processor->has_looked_for_modules = true;
		live_kernel_look_for_modules(processor->kernel, &processor->scratch,
					     processor->events->all.items[0], visit->fields.time);
		write_scratch(processor);
	}
	live_kernel_hit(processor->kernel, address);
}

static void hit_anywhere(struct visit *visit, u64 address)
{
	visit_hit_user(visit, address);
	live_kernel_hit(visit->processor->kernel, address);
}

void visit_hit_recorded_addresses(struct visit *visit)
{
	const struct sample_fields *fields = &visit->fields;
	enum cpu_mode mode = fields->misc & MISC_CPU_MODE;

	hit_code(visit, mode, fields->ip);
	for (u64 i = 0; i < fields->chain_length; i++) {
		u64 address = load_u64(fields->chain + i * sizeof(u64), HOST_BIG_ENDIAN);

		if (address < CHAIN_FIRST_MARKER)
			hit_code(visit, mode, address);
		else
			mode = address == CHAIN_KERNEL ? CPU_MODE_KERNEL
			       : address == CHAIN_USER ? CPU_MODE_USER
						       : CPU_MODE_UNKNOWN;
	}
	for (u64 i = 0; i < fields->branch_count; i++) {
		struct branch branch = sample_branch(fields, visit->event, i);

		hit_anywhere(visit, branch.from);
		hit_anywhere(visit, branch.to);
	}
	if (fields->address)
		hit_anywhere(visit, fields->address);
	live_kernel_hit_words(visit->processor->kernel, fields->raw);
}

void visit_hit_words_of_copy(struct visit *visit)
{
	bool is_narrow = visit->fields.user_registers.abi & REGISTERS_32_BIT;
	struct cursor copy = cursor_over(visit->fields.stack, HOST_BIG_ENDIAN);

	while (cursor_left(&copy)) {
		u64 word = cursor_uint(&copy, is_narrow ? 4 : 8);

		if (word >= 4 * KIB)
			visit_hit_user(visit, word);
	}
}
