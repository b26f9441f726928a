#include "profile/location_table.h"

#include "base/built_with.h"
#include "base/spin.h"
#include "base/text.h"
#include "profile/evidence.h"
#include "profile/summed.h"
#include "symbols/earlier_map.h"
#include "symbols/recorded_sites.h"
#include "unwind/tables.h"

#define DEEPEST_INLINING 256
#define NEED_SOURCE (NEED_LINES | NEED_INLINES)

struct location_table *location_table_new(struct profile *profile)
{
	struct location_table *location_table = NEW(struct location_table);

	location_table->profile = profile;
	location_table->location_count = 1; /* the unmapped one */
	once_end(&location_table->unmapped.named);
	return location_table;
}

struct dso_state *dso_state_of(const struct dso *dso)
{
	_Atomic(struct dso_state *) *place = &((struct dso *)dso)->state;
	struct dso_state *state = atomic_load_explicit(place, memory_order_acquire);

	if (likely(state))
		return state;

	struct dso_state *made = NEW(struct dso_state);

	made->dso = dso;
	if (atomic_compare_exchange_strong(place, &state, made))
		return made;
	free(made);
	return state;
}

void location_table_free(struct location_table *location_table)
{
	vec_for_each(dso, &location_table->profile->dsos.all) {
		struct dso_state *state = (*dso)->state;

		if (!state)
			continue;
		if (state->tables)
			unwind_tables_free(state->tables);
		shared_map_free(&state->locations[0]);
		shared_map_free(&state->locations[1]);
		arena_free(&state->arena);
		free(state);
	}
	evidence_free(location_table->evidence);
	free(location_table);
}

void location_table_begin_pass(struct location_table *location_table, unsigned needs)
{
	location_table->needs = needs;
	vec_for_each(dso, &location_table->profile->dsos.all) {
		struct dso_state *state = (*dso)->state;

		for (size_t i = 0; state && i < ARRAY_SIZE(state->locations); i++) {
			map_for_each(slot, shared_map_view(&state->locations[i]))
				((struct location *)slot->value)->named.state = ONCE_FRESH;
			state->preparation_queued = false;
		}
	}
}

static const struct gathered_evidence *evidence_of(struct location_table *location_table)
{
	if (once_begin(&location_table->evidence_gathered)) {
		location_table->evidence = evidence_gather(location_table->profile);
		once_end(&location_table->evidence_gathered);
	}
	return location_table->evidence;
}

static const struct file_evidence *gather_evidence(void *location_table, const char *recorded_path)
{
	return evidence_on(evidence_of(location_table), recorded_path);
}

static struct binary_query query_for(struct profile *profile, const struct dso *dso)
{
	const struct arch *arch = profile->origin.arch;
	struct dso listed = { .path = dso->path,
			      .build_id = dso->build_id,
			      .code_id = dso->code_id };

	if (dso->is_below_4_gib && arch && arch->word_size == 8)
		listed.path = "[vdso32]";
	return (struct binary_query){
		.kind = dso->kind == DSO_VDSO ? BINARY_VDSO : BINARY_USER,
		.path = listed.path,
		.build_id = dsos_build_id(&profile->dsos, &listed),
		.code_id = dso->code_id,
		.as_loaded = { dso->as_loaded.address, dso->as_loaded.offset, dso->as_loaded.size },
		.gather_evidence = gather_evidence,
		.context = profile->location_table,
	};
}

static struct dso_state *find_files(struct location_table *location_table, const struct dso *dso)
{
	struct dso_state *state = dso_state_of(dso);

	if (once_begin(&state->found)) {
		if ((dso->kind == DSO_FILE || dso->kind == DSO_VDSO) && !dso->has_given_names) {
			struct binary_query query = query_for(location_table->profile, dso);

			state->binary = finder_find(location_table->profile->finder, &query);
			state->tables =
				unwind_tables_new(state->binary, location_table->profile->warnings);
		}
		once_end(&state->found);
	}
	return state;
}

const struct binary *dso_binary(struct location_table *location_table, const struct dso *dso)
{
	return find_files(location_table, dso)->binary;
}

struct unwind_tables *dso_unwind_tables(struct location_table *location_table,
					const struct dso *dso)
{
	return find_files(location_table, dso)->tables;
}

static struct symbolizer *kernel_symbolizer(struct location_table *location_table)
{
	const struct dso *kernel = location_table->kernel;

	return kernel ? dso_symbolizer(location_table, kernel) : NULL;
}

/*
 * Recorders list the loaded modules right after the kernel, so this set is the same in every run.
 */
static void add_loaded_modules(struct symbolizer *symbolizer, struct dsos *dsos,
			       const struct dso *kernel)
{
	GUARD(&dsos->lock);
	for (size_t id = kernel->id + 1;
	     id < dsos->all.count && dsos->all.items[id]->kind == DSO_KERNEL_MODULE; id++)
		symbolizer_add_loaded_module(symbolizer, dsos->all.items[id]->path);
}

static struct symbolizer *make_kernel_symbolizer(struct profile *profile, const struct dso *kernel,
						 const struct build_id *id)
{
	struct symbolizer *symbolizer = symbolizer_for_kernel(
		profile->symbolizers, id, kernel->reference_symbol, kernel->reference_address);

	symbolizer_set_kernel_end(symbolizer, kernel->start + kernel->size);
	add_loaded_modules(symbolizer, &profile->dsos, kernel);
	return symbolizer;
}

/* A perf-PID.map is named after a pid, which an exec keeps and which the kernel reuses. */
static struct symbolizer *make_map_symbolizer(struct location_table *location_table,
					      const struct dso *dso)
{
	const struct attachments *attachments = location_table->profile->origin.attachments;
	struct symbolizer_pool *pool = location_table->profile->symbolizers;
	struct bytes text = { 0 };

	if (attachments_are_coming(attachments, ATTACHMENT_JIT_MAP))
		return symbolizer_for_coming_map(pool, dso->pid, dso->born);
	if (attachments_find_earlier_map(attachments, dso->pid, dso->born, &text) ||
	    (!attachments_find(attachments, ATTACHMENT_JIT_MAP, &(u64){ (u32)dso->pid }) &&
	     evidence_has_later_jit(evidence_of(location_table), dso->pid, dso->born)))
		return symbolizer_for_earlier_map(pool, dso->path, text);
	return symbolizer_for_jit(pool, dso->pid);
}

static struct symbolizer *make_symbolizer(struct location_table *location_table,
					  const struct dso *dso)
{
	struct symbolizer_pool *pool = location_table->profile->symbolizers;
	struct build_id id = dsos_build_id(&location_table->profile->dsos, dso);

	switch (dso->kind) {
	case DSO_FILE:
	case DSO_VDSO:
		return symbolizer_for_file(pool, dso_binary(location_table, dso));
	case DSO_JIT:
		if (dso->is_runtime)
			break;
		return dso->is_jitdump ? symbolizer_for_jitdump(pool, dso->path, dso->pid)
				       : make_map_symbolizer(location_table, dso);
	case DSO_KERNEL:
		return make_kernel_symbolizer(location_table->profile, dso, &id);
	case DSO_KERNEL_MODULE:
		return symbolizer_for_kernel_module(pool, kernel_symbolizer(location_table),
						    dso->path, &id, dso->start, dso->size);
	case DSO_KERNEL_SYMBOL:
		return symbolizer_for_one_symbol(pool, dso->path, dso->start, dso->size);
	case DSO_ANONYMOUS:
		break;
	}
	return NULL;
}

struct symbolizer *dso_symbolizer(struct location_table *location_table, const struct dso *dso)
{
	struct dso_state *state = dso_state_of(dso);

	if (once_begin(&state->symbolizer_made)) {
		state->symbolizer =
			dso->has_given_names ? NULL : make_symbolizer(location_table, dso);
		once_end(&state->symbolizer_made);
	}
	return state->symbolizer;
}

bool is_generated_after_all(struct location_table *location_table, const struct mapping *mapping,
			    u64 address)
{
	return mapping->generated &&
	       symbolizer_symbol(dso_symbolizer(location_table, mapping->generated), address);
}

struct location *location_table_intern(struct location_table *location_table, const struct dso *dso,
				       u64 offset, bool is_return)
{
	struct dso_state *state = dso_state_of(dso);
	struct location *location = shared_map_get(&state->locations[is_return], offset);

	if (location)
		return location;
	GUARD_SPINNING(&state->lock);
	location = shared_map_get(&state->locations[is_return], offset);
	if (!location) {
		location = ARENA_NEW(&state->arena, struct location);
		location->dso = dso;
		location->offset = offset;
		location->id = atomic_fetch_add(&location_table->location_count, 1);
		location->is_return = is_return;
		shared_map_add(&state->locations[is_return], offset, location);
	}
	return location;
}

const struct dso *unmapped_kernel_module_at(struct location_table *location_table, u64 address)
{
	struct symbolizer *kernel =
		location_table->needs & NEED_SYMBOLS ? kernel_symbolizer(location_table) : NULL;
	struct dso wanted = { .kind = DSO_KERNEL_MODULE };

	if (!kernel)
		return NULL;
	wanted.path = symbolizer_module_at(kernel, address, &wanted.start, &wanted.size);
	if (wanted.path)
		return dsos_intern(&location_table->profile->dsos, &wanted);
	return symbolizer_symbol(kernel, address) ? location_table->kernel : NULL;
}

const struct dso *runtime_dso_at(struct profile *profile, u64 address)
{
	const struct recorded_site *site =
		is_site_address(address) ? recorded_sites_find(profile->sites, address) : NULL;

	if (!site)
		return NULL;
	return dsos_intern(
		&profile->dsos,
		&(struct dso){ .kind = DSO_JIT, .path = site->runtime, .is_runtime = true });
}

/* What the pass wants of a DSO's symbolizer. */
static unsigned needs_for(const struct location_table *location_table, const struct dso *dso)
{
	const unsigned needs = location_table->needs;

	if (dso->has_given_names)
		return 0;
	if (!(needs & NEED_ONLY_FLEETING_NAMES) || dso->kind == DSO_JIT)
		return needs;
	return dsos_lasting_id(&location_table->profile->dsos, dso).size ? 0 : needs & NEED_SYMBOLS;
}

unsigned dso_preparation_steps(const struct location_table *location_table, const struct dso *dso)
{
	const unsigned needs = needs_for(location_table, dso);

	if (dso->kind == DSO_ANONYMOUS || dso->kind == DSO_KERNEL_SYMBOL || dso->is_runtime)
		return 0;
	if (needs & NEED_SOURCE && dso->kind != DSO_JIT)
		return 1 +
		       (needs & NEED_INLINES ? SOURCE_PREPARE_STEPS : SOURCE_PREPARE_LINE_STEPS);
	return !!(needs & NEED_SYMBOLS);
}

void dso_prepare(struct location_table *location_table, const struct dso *dso, unsigned step)
{
	struct symbolizer *symbolizer = dso_symbolizer(location_table, dso);

	if (step + 1 < dso_preparation_steps(location_table, dso))
		symbolizer_prepare_source(symbolizer, step);
	else if (location_table->needs & NEED_SYMBOLS)
		symbolizer_prepare_symbols(symbolizer);
}

/* Nothing called these: the kernel or libc made their first instruction a return address. */
static bool is_planted_return(const struct symbol *symbol, u64 offset)
{
	static const char *const words[] = { "ret_f",    "restore",    "sigreturn",
					     "sigtramp", "trampoline", "start_context" };

	for (size_t i = 0; symbol && symbol->start == offset && i < ARRAY_SIZE(words); i++) {
		if (strstr(symbol->name, words[i]))
			return true;
	}
	return false;
}

/* A return address is named after its call, which may be the last instruction of a function. */
static u64 offset_to_name(const struct location_table *location_table,
			  struct symbolizer *symbolizer, const struct location *location)
{
	const struct arch *arch = location_table->profile->origin.arch;
	u64 offset = location->offset;

	if (!location->is_return)
		return offset;
	if (arch)
		offset = arch_code_address(arch->compat ?: arch, offset);
	return is_planted_return(symbolizer_symbol(symbolizer, offset), offset) ? offset
										: offset - 1;
}

static void name_source(const struct location_table *location_table, struct symbolizer *symbolizer,
			struct location *location, u64 offset)
{
	struct source_frame frames[DEEPEST_INLINING];
	struct dso_state *state = dso_state_of(location->dso);
	size_t count =
		location_table->needs & NEED_INLINES
			? symbolizer_source_frames(symbolizer, offset, frames, ARRAY_SIZE(frames))
			: symbolizer_source_line(symbolizer, offset, frames);

	location->source_count = (u32)count;
	if (!count)
		return;
	GUARD_SPINNING(&state->lock);
	location->source = arena_copy(&state->arena, frames, count * sizeof(*frames));
}

static void name_site(struct profile *profile, struct location *location, unsigned needs)
{
	const struct recorded_site *site = recorded_sites_find(profile->sites, location->offset);

	if (needs & NEED_SYMBOLS)
		location->symbol = site->symbol;
	location->source = site->source;
	location->source_count = needs & NEED_INLINES ? site->source_count
				 : needs & NEED_LINES ? MIN(site->source_count, 1)
						      : 0;
}

static void take_given_name(const struct location_table *location_table, struct location *location)
{
	const struct given_name *given =
		map_get(&location_table->profile->summed->names, location->offset);
	const unsigned needs = location_table->needs;

	if (!given)
		return;
	location->symbol = needs & NEED_SYMBOLS ? given->symbol : NULL;
	location->source = given->source;
	location->source_count = needs & NEED_INLINES ? given->source_count
						      : needs & NEED_LINES && given->source_count;
}

void location_symbolize(struct location_table *location_table, const struct location *shared)
{
	struct location *location = (struct location *)shared;

	if (!once_begin(&location->named))
		return;

	const unsigned needs = needs_for(location_table, location->dso);
	struct symbolizer *symbolizer = needs & (NEED_SYMBOLS | NEED_SOURCE)
						? dso_symbolizer(location_table, location->dso)
						: NULL;

	location->source_count = 0;
	if (BUILT_WITH(runtimes) && location->dso->is_runtime)
		name_site(location_table->profile, location, location_table->needs);
	if (symbolizer) {
		u64 offset = offset_to_name(location_table, symbolizer, location);

		if (needs & NEED_SYMBOLS)
			location->symbol = symbolizer_symbol(symbolizer, offset);
		if (needs & NEED_SOURCE)
			name_source(location_table, symbolizer, location, offset);
	}
	if (BUILT_WITH(fleet) && location->dso->has_given_names)
		take_given_name(location_table, location);
	once_end(&location->named);
}
