#include "profile/resolver.h"

#include "base/built_with.h"
#include "profile/guests.h"
#include "symbols/recorded_sites.h"

/* In the cache, these keys are for addresses outside code, which any new mapping may change. */
#define DATA_KEY BIT(43)
#define RECENT_DSOS 16
#define PREFETCH_DISTANCE ((size_t)3)

struct resolver *resolver_new(struct profile *profile, unsigned needs, u32 max_stack)
{
	struct resolver *resolver = NEW(struct resolver);

	resolver->profile = profile;
	resolver->location_table = profile->location_table;
	resolver->needs = needs;
	resolver->filters = !(needs & NEED_UNFILTERED) && filter_judges_samples(profile->filter);
	resolver->max_stack = max_stack;
	return resolver;
}

void resolver_free(struct resolver *resolver)
{
	if (resolver->unwinder)
		unwinder_free(resolver->unwinder);
	free(resolver->unwound);
	free(resolver);
}

void resolved_free(struct resolved *resolved)
{
	vec_free(&resolved->samples);
	vec_free(&resolved->frames);
	vec_free(&resolved->to_name);
	vec_free(&resolved->unnamed);
}

size_t resolved_size(const struct resolved *resolved)
{
	return resolved->samples.count * sizeof(struct sample) +
	       resolved->frames.count * sizeof(struct frame) +
	       resolved->to_name.count * sizeof(struct location *);
}

void resolved_point_at_frames(struct resolved *resolved)
{
	size_t first = 0;

	vec_for_each(sample, &resolved->samples) {
		sample->frames = sample->frame_count ? resolved->frames.items + first : NULL;
		first += sample->frame_count;
	}
}

static inline bool must_wait(const struct location *location)
{
	return !once_is_done(&location->named) && dso_state_of(location->dso)->steps_left;
}

static bool has_frame_that_waits(const struct sample *sample)
{
	bool waits = must_wait(sample->ip.location);

	for (u32 i = 0; !waits && i < sample->frame_count; i++)
		waits = must_wait(sample->frames[i].location);
	return waits;
}

void resolved_split(struct resolved *resolved, struct resolved *waiting)
{
	size_t kept = 0;

	vec_for_each(location, &resolved->to_name) {
		if (must_wait(*location))
			vec_push(&waiting->to_name, *location);
	}
	vec_for_each(sample, &resolved->samples) {
		if (!has_frame_that_waits(sample)) {
			resolved->samples.items[kept++] = *sample;
			continue;
		}
		vec_push(&waiting->samples, *sample);
		for (u32 i = 0; i < sample->frame_count; i++)
			vec_push(&waiting->frames, sample->frames[i]);
	}
	resolved->samples.count = kept;
	resolved_point_at_frames(waiting);
	vec_for_each(dso, &resolved->unnamed)
		vec_push(&waiting->unnamed, *dso);
}

void resolved_add_unnamed(struct resolved *resolved, const struct location *location)
{
	typeof(resolved->unnamed) *unnamed = &resolved->unnamed;
	struct dso_state *state = dso_state_of(location->dso);

	vec_push(&resolved->to_name, location);
	for (size_t i = unnamed->count; i && unnamed->count - i < RECENT_DSOS; i--) {
		if (unnamed->items[i - 1] == state)
			return;
	}
	vec_push(unnamed, state);
}

static void remember(struct resolver *resolver, u64 key, u64 address,
		     const struct location *location)
{
	struct cached_location *slots = resolver_slots(resolver, key, address);

	slots[1] = slots[0];
	slots[0] = (struct cached_location){ address, key, location };
}

const struct location *resolver_find_slowly(struct resolver *resolver,
					    const struct address_space *space, bool in_kernel,
					    u64 address, bool is_return)
{
	const struct mapping *mapping = address_space_find(space, address);
	const bool is_code = mapping && mapping->executable;
	const u64 key = is_code ? resolver_key(space, is_return)
				: DATA_KEY + 2 * space->version + is_return;
	const struct location *location = is_code ? NULL : resolver_recall(resolver, key, address);
	const struct dso *dso;

	if (location)
		return location;
	location = &resolver->location_table->unmapped;
	if (mapping &&
	    is_generated_after_all(resolver->location_table, mapping, address - is_return))
		location = location_table_intern(resolver->location_table, mapping->generated,
						 address, is_return);
	else if (mapping)
		location = location_table_intern(resolver->location_table, mapping->dso,
						 address - mapping->start + mapping->offset,
						 is_return);
	else if (in_kernel && (dso = unmapped_kernel_module_at(resolver->location_table, address)))
		location = location_table_intern(resolver->location_table, dso, address, is_return);
	else if (BUILT_WITH(runtimes) && (dso = runtime_dso_at(resolver->profile, address)))
		location = location_table_intern(resolver->location_table, dso, address, false);

	if (once_is_done(&location->named))
		remember(resolver, key, address, location);
	else if (resolver->into)
		resolved_add_unnamed(resolver->into, location);
	return location;
}

static inline bool is_in_guest(enum cpu_mode mode)
{
	return mode == CPU_MODE_GUEST_KERNEL || mode == CPU_MODE_GUEST_USER;
}

/* A tracepoint fires in the host, though arm64 marks it as a guest's while KVM has the CPU. */
static inline bool is_of_other_side(const struct guest_options *sides, const struct event *event,
				    enum cpu_mode mode)
{
	if (unlikely(is_in_guest(mode)))
		return !sides->guest && event->attr.type != EVENT_TRACEPOINT;
	return sides->guest && !sides->host;
}

/* Nothing tells which of its programs a guest ran, so only its kernel has locations. */
static const struct location *find_in_guest(struct resolver *resolver, const struct sample *sample,
					    u64 address)
{
	const struct dso *dso = NULL;

	if (BUILT_WITH(guests) && resolver->profile->guests &&
	    sample->mode == CPU_MODE_GUEST_KERNEL)
		dso = guest_dso_at(sample->kernel_space, address, resolver->needs & NEED_SYMBOLS);
	return dso ? location_table_intern(resolver->location_table, dso, address, false)
		   : &resolver->location_table->unmapped;
}

/* The kernel walks no guest's stack. What the sample has of one is the host's. */
static void locate_guest_sample(struct resolver *resolver, struct sample *sample, u64 ip)
{
	sample->ip = (struct frame){ ip, find_in_guest(resolver, sample, ip) };
	if (!once_is_done(&sample->ip.location->named))
		resolved_add_unnamed(resolver->into, sample->ip.location);
	if (resolver->needs & NEED_STACKS &&
	    sample->event->attr.sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)) {
		vec_push(&resolver->into->frames, sample->ip);
		sample->frame_count = 1;
	}
}

static inline void start_sample(const struct resolver *resolver, const struct record *record,
				const struct sample_context *context, struct sample *sample)
{
	sample->record = *record;
	sample->event = resolver->profile->recording->events.items[context->event];
	sample->comm_is_known = context->comm_is_known;
	sample->parallelism = context->parallelism;
	sample->repeats = 0;
	sample->comm = context->comm;
	sample->task = context->task;
	sample->user_space = context->user_space;
	sample->kernel_space = context->kernel_space;
	sample->stack_end = STACK_NOT_UNWOUND;
	sample->frame_count = 0;
}

static void add_other_record(struct resolver *resolver, const struct record *record,
			     const struct sample_context *context)
{
	struct sample *sample = vec_add(&resolver->into->samples);

	start_sample(resolver, record, context, sample);

	struct record_trailer trailer = record_trailer(record, sample->event);

	sample->time = record->time;
	sample->ip.location = &resolver->location_table->unmapped;
	sample->pid = trailer.pid;
	sample->tid = trailer.tid;
	sample->cpu = trailer.cpu;
	sample->mode = record_misc(record, sample->event->big_endian) & MISC_CPU_MODE;
}

static void tally_dropped(const struct resolver *resolver, const struct event *event,
			  const struct sample_context *context)
{
	const struct sample_fields *fields = &resolver->fields;

	filter_tally_sample(resolver->profile->filter,
			    &(struct sample){ .event = event,
					      .time = fields->time,
					      .period = context->counted ?: fields->period,
					      .pid = fields->pid,
					      .tid = fields->tid,
					      .cpu = fields->cpu,
					      .comm = context->comm });
}

static inline bool add_sample(struct resolver *resolver, const struct record_batch *record_batch,
			      const struct sample_context *context)
{
	const struct profile *profile = resolver->profile;
	const struct record *record = &record_batch->records[context->record];
	const struct event *event = profile->recording->events.items[record->event];
	struct sample_fields *fields = &resolver->fields;
	bool same_shape = resolver->fields_event &&
			  resolver->fields_event->attr.sample_type == event->attr.sample_type &&
			  resolver->fields_event->has_branch_counters == event->has_branch_counters;

	resolver->fields_event = event;
	if (unlikely(!(same_shape ? sample_decode_over : sample_decode)(record, event, fields)))
		return false;

	bool filters = resolver->filters;

	if (filters && !filter_admits(profile->filter, fields->time, fields->cpu)) {
		tally_dropped(resolver, event, context);
		return true;
	}

	enum cpu_mode mode = fields->misc & MISC_CPU_MODE;
	bool hidden = is_of_other_side(&profile->options.guests, event, mode) ||
		      (filters && !filter_shows_thread(profile->filter, fields->pid, fields->tid,
						       context->comm));

	if (hidden && !(resolver->needs & NEED_HIDDEN)) {
		tally_dropped(resolver, event, context);
		return true;
	}

	struct sample *sample = &resolver->into->samples.items[resolver->into->samples.count++];

	start_sample(resolver, record, context, sample);
	sample->time = fields->time;
	sample->period = context->counted ?: fields->period;
	sample->pid = fields->pid;
	sample->tid = fields->tid;
	sample->cpu = fields->cpu;
	sample->mode = (u8)mode;
	sample->hidden = hidden;
	sample->raw = fields->raw;
	if (unlikely(is_in_guest(mode))) {
		locate_guest_sample(resolver, sample, fields->ip);
		return true;
	}
	sample->ip = (struct frame){ fields->ip,
				     resolver_find(resolver, sample, mode, fields->ip, false) };
	__builtin_prefetch(sample->ip.location); /* for the work that follows */
	if (BUILT_WITH(runtimes) && unlikely(resolver->has_sites) &&
	    resolver_add_runtime_stack(resolver, record_batch->arch, fields, sample))
		return true;
	if (resolver->needs & NEED_STACKS)
		resolver_add_stack(resolver, record_batch->arch, fields, sample);
	return true;
}

/* All of a small sample; of one with a stack copy, the registers and the top of the stack. */
static ALWAYS_INLINE void prefetch_sample(const struct record *record)
{
	for (size_t at = 0; at < MIN(record->size, 8 * CACHE_LINE); at += CACHE_LINE)
		__builtin_prefetch(record->bytes + at);
	__builtin_prefetch(record->bytes + record->size - 1);
}

/* Sampled addresses vary more than callers, so their slots are seldom in the CPU's cache. */
static ALWAYS_INLINE void prefetch_slots(struct resolver *resolver,
					 const struct record_batch *record_batch,
					 const struct sample_context *context)
{
	const struct record *record = &record_batch->records[context->record];
	const struct event *event = resolver->profile->recording->events.items[record->event];
	size_t at = RECORD_HEADER_SIZE + (event->attr.sample_type & SAMPLE_IDENTIFIER ? 8 : 0);

	if (at + 8 > record->size)
		return;

	const struct cached_location *slots =
		resolver_slots(resolver, resolver_key(context->user_space, false),
			       load_u64(record->bytes + at, event->big_endian));

	__builtin_prefetch(slots);
	__builtin_prefetch(&slots[1].location);
}

struct error *resolver_unwind(struct resolver *resolver, const struct record_batch *record_batch,
			      struct resolved *resolved)
{
	struct error *error = NULL;

	resolved->samples.count = resolved->frames.count = 0;
	resolved->to_name.count = resolved->unnamed.count = 0;
	if (BUILT_WITH(fleet) && resolver->profile->summed) {
		resolve_summed(resolver, record_batch, resolved);
		return NULL;
	}
	if (resolver->needs & NEED_ONLY_FIELDS)
		return resolve_fields_only(resolver->profile->recording, record_batch, resolved);
	vec_reserve(&resolved->samples, record_batch->contexts.count);
	resolver->into = resolved;
	if (BUILT_WITH(runtimes))
		resolver->has_sites = recorded_sites_update(resolver->profile->sites);
	for (size_t i = 0; !error && i < record_batch->contexts.count; i++) {
		const struct sample_context *context = &record_batch->contexts.items[i];
		const struct record *record = &record_batch->records[context->record];

		if (i + 2 * PREFETCH_DISTANCE < record_batch->contexts.count)
			prefetch_sample(
				&record_batch->records[context[2 * PREFETCH_DISTANCE].record]);
		if (i + PREFETCH_DISTANCE < record_batch->contexts.count)
			prefetch_slots(resolver, record_batch, context + PREFETCH_DISTANCE);
		resolver->coming =
			context->record + 1U < record_batch->record_count ? record + 1 : NULL;
		if (unlikely(record->type != RECORD_SAMPLE))
			add_other_record(resolver, record, context);
		else if (!add_sample(resolver, record_batch, context))
			error = malformed_record(resolver->profile->recording, record);
	}
	resolver->into = NULL;
	resolved_point_at_frames(resolved);
	return error;
}

static void filter_by_name(const struct resolver *resolver, struct resolved *resolved)
{
	size_t kept = 0;

	vec_for_each(sample, &resolved->samples) {
		if (sample->record.type == RECORD_SAMPLE &&
		    !filter_shows_frame(resolver->profile->filter, &sample->ip))
			sample->hidden = true;
		if (!sample->hidden || resolver->needs & NEED_HIDDEN)
			resolved->samples.items[kept++] = *sample;
		else
			filter_tally_sample(resolver->profile->filter, sample);
	}
	resolved->samples.count = kept;
}

void resolver_name(struct resolver *resolver, struct resolved *resolved)
{
	const struct filter_options *filter = &resolver->profile->options.filter;

	vec_for_each(location, &resolved->to_name) {
		if (!once_is_done(&(*location)->named) && !must_wait(*location))
			location_symbolize(resolver->location_table, *location);
	}
	if (filter->dsos || filter->symbols)
		filter_by_name(resolver, resolved);
}

struct frame batch_locate(struct batch *batch, const struct sample *sample, u64 address)
{
	bool in_guest = is_in_guest(sample->mode);
	const struct location *location =
		in_guest ? find_in_guest(batch->resolver, sample, address)
			 : resolver_find(batch->resolver, sample, CPU_MODE_USER, address, false);

	if (!location->dso && !in_guest)
		location = resolver_find(batch->resolver, sample, CPU_MODE_KERNEL, address, false);
	location_symbolize(batch->resolver->location_table, location);
	return (struct frame){ address, location };
}

static const char *name_kernel_address(void *context, u64 address, u64 *symbol_start,
				       const char **dso_name)
{
	struct resolver *resolver = context;
	struct location_table *location_table = resolver->location_table;
	const struct mapping *mapping = address_space_find(resolver->kernel_space, address);
	const struct dso *dso = mapping ? mapping->dso : location_table->kernel;
	const struct symbol *symbol =
		dso ? symbolizer_symbol(dso_symbolizer(location_table, dso), address) : NULL;

	if (!symbol)
		return NULL;
	*symbol_start = symbol->start;
	*dso_name = dso->kind == DSO_KERNEL_MODULE ? dso->short_name : NULL;
	return symbol->name;
}

struct kernel_address_symbolizer batch_kernel_symbolizer(struct batch *batch,
							 const struct sample *sample)
{
	batch->resolver->kernel_space = sample->kernel_space;
	return (struct kernel_address_symbolizer){ name_kernel_address, batch->resolver };
}
