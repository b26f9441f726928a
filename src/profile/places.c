#include "profile/places.h"

#include "base/text.h"
#include "profile/evidence.h"
#include "symbols/earlier_map.h"

#define DEEPEST_INLINING 256
#define NEED_SOURCE (NEED_LINES | NEED_INLINES)

struct places *places_new(struct profile *profile)
{
	struct places *places = NEW(struct places);

	places->profile = profile;
	places->location_count = 1; /* the unmapped one */
	once_end(&places->unmapped.named);
	return places;
}

struct module_state *places_state(const struct module *module)
{
	_Atomic(struct module_state *) *place = &((struct module *)module)->state;
	struct module_state *state = atomic_load_explicit(place, memory_order_acquire);

	if (likely(state))
		return state;

	struct module_state *made = NEW(struct module_state);

	made->module = module;
	if (atomic_compare_exchange_strong(place, &state, made))
		return made;
	free(made);
	return state;
}

void places_free(struct places *places)
{
	vec_for_each(module, &places->profile->modules.all) {
		struct module_state *state = (*module)->state;

		if (!state)
			continue;
		if (state->tables)
			unwind_tables_free(state->tables);
		map_free(&state->locations[0]);
		map_free(&state->locations[1]);
		arena_free(&state->arena);
		free(state);
	}
	evidence_free(places->evidence);
	free(places);
}

void places_begin_pass(struct places *places, unsigned needs)
{
	places->needs = needs;
	vec_for_each(module, &places->profile->modules.all) {
		struct module_state *state = (*module)->state;

		for (size_t i = 0; state && i < ARRAY_SIZE(state->locations); i++) {
			map_for_each(slot, &state->locations[i])
				((struct location *)slot->value)->named.state = ONCE_FRESH;
			state->preparation_queued = false;
		}
	}
}

static const struct gathered_evidence *evidence_of(struct places *places)
{
	if (once_begin(&places->evidence_gathered)) {
		places->evidence = evidence_gather(places->profile->recording);
		once_end(&places->evidence_gathered);
	}
	return places->evidence;
}

static const struct file_evidence *gather_evidence(void *places, const char *recorded_path)
{
	return evidence_on(evidence_of(places), recorded_path);
}

static struct binary_query query_for(struct profile *profile, const struct module *module)
{
	const struct arch *arch = profile->origin.arch;
	struct module listed = { .path = module->path,
				 .build_id = module->build_id,
				 .code_id = module->code_id };

	if (module->is_below_4_gib && arch && arch->word_size == 8)
		listed.path = "[vdso32]";
	return (struct binary_query){
		.kind = module->kind == MODULE_VDSO ? BINARY_VDSO : BINARY_USER,
		.path = listed.path,
		.build_id = modules_build_id(&profile->modules, &listed),
		.code_id = module->code_id,
		.as_loaded = { module->as_loaded.address, module->as_loaded.offset,
			       module->as_loaded.size },
		.gather_evidence = gather_evidence,
		.context = profile->places,
	};
}

static struct module_state *find_files(struct places *places, const struct module *module)
{
	struct module_state *state = places_state(module);

	if (once_begin(&state->found)) {
		if (module->kind == MODULE_FILE || module->kind == MODULE_VDSO) {
			struct binary_query query = query_for(places->profile, module);

			state->binary = finder_find(places->profile->finder, &query);
			state->tables = unwind_tables_new(state->binary, places->profile->notes);
		}
		once_end(&state->found);
	}
	return state;
}

const struct binary *places_binary(struct places *places, const struct module *module)
{
	return find_files(places, module)->binary;
}

struct unwind_tables *places_unwind_tables(struct places *places, const struct module *module)
{
	return find_files(places, module)->tables;
}

static struct namer *kernel_namer(struct places *places)
{
	const struct module *kernel = places->kernel;

	return kernel ? places_namer(places, kernel) : NULL;
}

/* A recorder lists the loaded modules right after the kernel, so which these are is not timing. */
static void add_loaded_modules(struct namer *namer, struct modules *modules,
			       const struct module *kernel)
{
	pthread_mutex_lock(&modules->lock);
	for (size_t id = kernel->id + 1;
	     id < modules->all.count && modules->all.items[id]->kind == MODULE_KERNEL_MODULE; id++)
		namer_add_loaded_module(namer, modules->all.items[id]->path);
	pthread_mutex_unlock(&modules->lock);
}

static struct namer *make_kernel_namer(struct profile *profile, const struct module *kernel,
				       const struct build_id *id)
{
	struct namer *namer = namer_for_kernel(profile->naming, id, kernel->reference_symbol,
					       kernel->reference_address);

	namer_set_kernel_end(namer, kernel->start + kernel->size);
	add_loaded_modules(namer, &profile->modules, kernel);
	return namer;
}

/* A map is named after a pid, which an exec keeps and which the kernel gives out again. */
static struct namer *make_map_namer(struct places *places, const struct module *module)
{
	const struct attachments *attachments = places->profile->origin.attachments;
	struct naming *naming = places->profile->naming;
	struct bytes text = { 0 };

	if (attachments_find_earlier_map(attachments, module->pid, module->born, &text) ||
	    (!attachments_find(attachments, ATTACHMENT_JIT_MAP, &(u64){ (u32)module->pid }) &&
	     evidence_has_later_jit(evidence_of(places), module->pid, module->born)))
		return namer_for_earlier_map(naming, module->path, text);
	return namer_for_jit(naming, module->pid);
}

static struct namer *make_namer(struct places *places, const struct module *module)
{
	struct naming *naming = places->profile->naming;
	struct build_id id = modules_build_id(&places->profile->modules, module);

	switch (module->kind) {
	case MODULE_FILE:
	case MODULE_VDSO:
		return namer_for_file(naming, places_binary(places, module));
	case MODULE_JIT:
		return module->is_jitdump ? namer_for_jitdump(naming, module->path, module->pid)
					  : make_map_namer(places, module);
	case MODULE_KERNEL:
		return make_kernel_namer(places->profile, module, &id);
	case MODULE_KERNEL_MODULE:
		return namer_for_kernel_module(naming, kernel_namer(places), module->path, &id,
					       module->start, module->size);
	case MODULE_KERNEL_SYMBOL:
		return namer_for_one_symbol(naming, module->path, module->start, module->size);
	case MODULE_ANONYMOUS:
		break;
	}
	return NULL;
}

struct namer *places_namer(struct places *places, const struct module *module)
{
	struct module_state *state = places_state(module);

	if (once_begin(&state->namer_made)) {
		state->namer = make_namer(places, module);
		once_end(&state->namer_made);
	}
	return state->namer;
}

struct location *places_location(struct places *places, const struct module *module, u64 offset,
				 bool is_return)
{
	struct module_state *state = places_state(module);

	pthread_mutex_lock(&state->lock);

	struct location *location = map_get(&state->locations[is_return], offset);

	if (!location) {
		location = ARENA_NEW(&state->arena, struct location);
		location->module = module;
		location->offset = offset;
		location->id = atomic_fetch_add(&places->location_count, 1);
		location->is_return = is_return;
		map_put(&state->locations[is_return], offset, location);
	}
	pthread_mutex_unlock(&state->lock);
	return location;
}

const struct module *places_unmapped_kernel_module(struct places *places, u64 address)
{
	struct namer *kernel = places->needs & NEED_SYMBOLS ? kernel_namer(places) : NULL;
	struct module wanted = { .kind = MODULE_KERNEL_MODULE };

	if (!kernel)
		return NULL;
	wanted.path = namer_module_at(kernel, address, &wanted.start, &wanted.size);
	if (wanted.path)
		return modules_intern(&places->profile->modules, &wanted);
	return namer_symbol(kernel, address) ? places->kernel : NULL;
}

unsigned places_preparation_steps(const struct places *places, const struct module *module)
{
	if (module->kind == MODULE_ANONYMOUS || module->kind == MODULE_KERNEL_SYMBOL)
		return 0;
	if (places->needs & NEED_SOURCE && module->kind != MODULE_JIT)
		return 1 + (places->needs & NEED_INLINES ? SOURCE_PREPARE_STEPS
							 : SOURCE_PREPARE_LINE_STEPS);
	return !!(places->needs & NEED_SYMBOLS);
}

void places_prepare(struct places *places, const struct module *module, unsigned step)
{
	struct namer *namer = places_namer(places, module);

	if (step + 1 < places_preparation_steps(places, module))
		namer_prepare_source(namer, step);
	else if (places->needs & NEED_SYMBOLS)
		namer_prepare_symbols(namer);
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
static u64 offset_to_name(const struct places *places, struct namer *namer,
			  const struct location *location)
{
	const struct arch *arch = places->profile->origin.arch;
	u64 offset = location->offset;

	if (!location->is_return)
		return offset;
	if (arch == &arch_arm || arch == &arch_arm64)
		offset &= ~(u64)1; /* the Thumb bit */
	return is_planted_return(namer_symbol(namer, offset), offset) ? offset : offset - 1;
}

static void name_source(const struct places *places, struct namer *namer, struct location *location,
			u64 offset)
{
	struct source_frame frames[DEEPEST_INLINING];
	struct module_state *state = places_state(location->module);
	size_t count = places->needs & NEED_INLINES
			       ? namer_source_frames(namer, offset, frames, ARRAY_SIZE(frames))
			       : namer_source_line(namer, offset, frames);

	location->source_count = (u32)count;
	if (!count)
		return;
	pthread_mutex_lock(&state->lock);
	location->source = arena_copy(&state->arena, frames, count * sizeof(*frames));
	pthread_mutex_unlock(&state->lock);
}

void places_name(struct places *places, const struct location *shared)
{
	struct location *location = (struct location *)shared;

	if (!once_begin(&location->named))
		return;

	struct namer *namer = places->needs & (NEED_SYMBOLS | NEED_SOURCE)
				      ? places_namer(places, location->module)
				      : NULL;

	location->source_count = 0;
	if (namer) {
		u64 offset = offset_to_name(places, namer, location);

		if (places->needs & NEED_SYMBOLS)
			location->symbol = namer_symbol(namer, offset);
		if (places->needs & NEED_SOURCE)
			name_source(places, namer, location, offset);
	}
	once_end(&location->named);
}
