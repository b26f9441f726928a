/* The handle of a profile, and the way through its samples. */
#include <unistd.h>

#include "api/boundary.h"
#include "api/live.h"
#include "api/relay.h"
#include "api/views.h"
#include "base/parallel.h"
#include "fleet/desk/store_profile.h"
#include "fleet/store.h"
#include "profile/resolver.h"

#define ONLY_FOR_STORES "is_store, where, since, until and labels are for a store"
#define ALL_DETAILS (AFAR_SYMBOLS | AFAR_STACKS | AFAR_LINES | AFAR_FIELDS)

/* What lasts from one afar_start() to the next. */
struct sample_iterator {
	struct relay *relay;
	unsigned details, needs;
	const struct sample *next, *end; /* in the batch that is lent */
	const struct sample *current;
	struct resolver *resolver; /* for afar_name_address() */

	struct afar_sample sample;
	struct frame_table frames;
	frame_list stack, named;
	struct field_table fields;
	struct column_table columns;
};

struct afar_profile {
	pid_t owner;
	struct arena strings;
	struct warnings warnings;
	string_list untold; /* warnings that were taken, but not yet given out */
	/* With `live`, the relay's thread may replace the profile whenever no batch is lent. */
	struct profile *profile;
	struct live *live; /* or NULL */
	struct wall_clock clock_storage;
	const struct wall_clock *clock; /* or NULL */
	struct sample_iterator walk;
};

static const char *keep(struct afar_profile *handle, const char *text)
{
	return text ? arena_strdup(&handle->strings, text) : NULL;
}

static struct error *take_options(struct afar_profile *handle, const struct afar_options *given,
				  struct profile_options *options)
{
	struct afar_options wanted;

	TRY(copy_sized(&wanted, sizeof(wanted), given, "afar_options"));
	if (wanted.jobs > MAX_JOBS)
		return error_new("jobs: %zu is more than %d", wanted.jobs, MAX_JOBS);
	options->jobs = (unsigned)wanted.jobs;
	options->off_cpu = OFF_CPU_IF_RECORDED;
	options->paths.symfs = keep(handle, wanted.symfs);
	options->paths.kallsyms = keep(handle, wanted.kallsyms);
	options->paths.vmlinux = keep(handle, wanted.vmlinux);
	for (const char *const *folder = wanted.debug_dirs; folder && *folder; folder++)
		TRY(debug_dirs_add(&options->paths.debug_dirs, keep(handle, *folder)));
	return NULL;
}

static struct afar_profile *new_handle(void)
{
	struct afar_profile *handle = NEW(struct afar_profile);

	handle->owner = getpid();
	return handle;
}

static struct error *check_readable(const struct afar_profile *handle)
{
	TRY(check_owner(handle->owner));
	return handle->live ? NULL : profile_poll_unchanged(handle->profile);
}

/* A profile_changer. */
static void use_profile(void *context, struct profile *profile)
{
	struct afar_profile *handle = context;
	struct sample_iterator *walk = &handle->walk;

	if (walk->resolver)
		resolver_free(walk->resolver);
	walk->resolver = NULL;
	frame_table_forget_locations(&walk->frames);
	column_table_forget_addresses(&walk->columns);
	handle->profile = profile;
	if (!profile)
		return;

	struct error *error = wall_clock_of(profile->recording, true, &handle->clock_storage);

	handle->clock = error ? NULL : &handle->clock_storage;
	error_free(error);
}

static struct afar_error *finish_opening(struct afar_profile *handle, struct error *error,
					 struct afar_profile **result)
{
	*result = error ? NULL : handle;
	if (error)
		afar_close(handle);
	return public_error(error);
}

static bool asks_for_store(const struct afar_options *wanted)
{
	return wanted->is_store || wanted->where || wanted->since || wanted->until ||
	       wanted->labels;
}

static struct error *open_path(struct afar_profile *handle, const char *path,
			       const struct afar_options *given,
			       const struct profile_options *options)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };
	struct afar_options wanted;

	TRY(copy_sized(&wanted, sizeof(wanted), given, "afar_options"));
	if (!wanted.is_store && is_store(path))
		return error_new("this is a store, whose samples are sums: set is_store, or in "
				 "Python use open_store()");
	if (!wanted.is_store)
		return asks_for_store(&wanted)
			       ? error_new(ONLY_FOR_STORES)
			       : profile_open(path, options, &handle->warnings, &handle->profile);

	struct store_question question = { .since = wanted.since,
					   .until = wanted.until,
					   .keeps_all_labels = !wanted.labels };

	for (const char *const *condition = wanted.where; condition && *condition; condition++)
		TRY(conditions_add(&question.where, *condition));
	for (const char *const *name = wanted.labels; name && *name; name++) {
		TRY(label_check_name(*name, strlen(*name)));
		buffer_printf(&names, "%s,", *name);
	}
	question.kept_names[0] = buffer_text(&names);
	return store_profile_open(path, &question, options, &handle->warnings, &handle->profile);
}

struct afar_error *afar_open(const char *path, const struct afar_options *options,
			     struct afar_profile **result)
{
	struct afar_profile *handle = new_handle();
	struct profile_options settings = { 0 };
	struct error *error = path ? take_options(handle, options, &settings)
				   : error_new("no recording is named");

	if (!error)
		error = open_path(handle, keep(handle, path), options, &settings);
	if (!error)
		use_profile(handle, handle->profile);
	return finish_opening(handle, error, result);
}

struct afar_error *afar_open_live(const char *events, const struct afar_target *target,
				  const struct afar_options *options, struct afar_profile **result)
{
	struct afar_profile *handle = new_handle();
	struct profile_options settings = { 0 };
	struct afar_options wanted;
	struct error *error = copy_sized(&wanted, sizeof(wanted), options, "afar_options")
				      ?: take_options(handle, options, &settings);

	if (!error && asks_for_store(&wanted))
		error = error_new(ONLY_FOR_STORES);
	if (!error)
		error = live_open(events, target, &settings, wanted.max_memory, &handle->warnings,
				  use_profile, handle, &handle->live);
	return finish_opening(handle, error, result);
}

void afar_stop_live(struct afar_profile *handle)
{
	if (handle->owner == getpid())
		live_stop(handle->live);
}

static void end_walk(struct sample_iterator *walk)
{
	relay_free(walk->relay);
	if (walk->resolver)
		resolver_free(walk->resolver);
	frame_table_free(&walk->frames);
	vec_free(&walk->stack);
	vec_free(&walk->named);
	field_table_free(&walk->fields);
	column_table_free(&walk->columns);
	*walk = (struct sample_iterator){ 0 };
}

void afar_close(struct afar_profile *handle)
{
	/* A child's copy may have been made in the middle of a change, so it is left alone. */
	if (!handle || handle->owner != getpid())
		return;
	live_stop(handle->live);
	end_walk(&handle->walk);
	if (!handle->live)
		profile_free(handle->profile);
	live_close(handle->live);
	vec_free(&handle->untold);
	warnings_free(&handle->warnings);
	arena_free(&handle->strings);
	free(handle);
}

const char *afar_next_warning(struct afar_profile *handle)
{
	if (handle->owner != getpid())
		return NULL;
	if (!handle->untold.count) {
		vec_free(&handle->untold);
		handle->untold = warnings_take(&handle->warnings);
	}
	if (!handle->untold.count)
		return NULL;

	const char *first = handle->untold.items[0];

	vec_drop_front(&handle->untold, 1);
	return first;
}

static struct error *run_recording(void *profile, const struct pass *pass)
{
	return profile_run(profile, pass);
}

static struct error *start(struct afar_profile *handle, unsigned details)
{
	struct sample_iterator *walk = &handle->walk;
	unsigned needs = (details & AFAR_SYMBOLS ? NEED_SYMBOLS : 0) |
			 (details & AFAR_STACKS ? NEED_STACKS : 0) |
			 (details & AFAR_LINES ? NEED_SYMBOLS | NEED_LINES | NEED_INLINES : 0);

	TRY(check_owner(handle->owner));
	if (handle->live && walk->relay)
		return error_new("live samples can be read only once");
	TRY(profile_check_unchanged(handle->profile));
	if (details & ~ALL_DETAILS)
		return error_new("libafar %s does not know the details %#x", AFAR_VERSION,
				 details & ~ALL_DETAILS);
	end_walk(walk);
	walk->details = details;
	walk->needs = needs;
	return handle->live ? relay_start(live_run, handle->live, needs, &walk->relay)
			    : relay_start(run_recording, handle->profile, needs, &walk->relay);
}

struct afar_error *afar_start(struct afar_profile *handle, unsigned details)
{
	return public_error(start(handle, details));
}

/* Afterwards `next` equals `end` only if there are no more samples. */
static struct error *have_samples(struct afar_profile *handle)
{
	struct sample_iterator *walk = &handle->walk;
	const struct batch *batch;

	walk->current = NULL;
	if (likely(walk->next != walk->end))
		return NULL;
	TRY(check_readable(handle));
	if (!walk->relay)
		return error_new("call afar_start() before reading samples");
	TRY(relay_next(walk->relay, &batch));
	walk->next = batch ? batch->samples : NULL;
	walk->end = batch ? batch->samples + batch->count : NULL;
	return NULL;
}

bool afar_wait(struct afar_profile *handle, unsigned milliseconds)
{
	struct sample_iterator *walk = &handle->walk;

	walk->current = NULL;
	return walk->next != walk->end || !walk->relay || handle->owner != getpid() ||
	       relay_wait(walk->relay, milliseconds);
}

static void describe_sample(struct afar_profile *handle, const struct sample *sample)
{
	struct sample_iterator *walk = &handle->walk;

	walk->stack.count = 0;
	for (u32 i = 0; i < sample->frame_count; i++)
		frame_table_expand(&walk->frames, sample->frames[i], &walk->stack);
	if (!sample->frame_count)
		frame_table_expand(&walk->frames, sample->ip, &walk->stack);
	if (walk->details & AFAR_FIELDS)
		field_table_fill(&walk->fields,
				 profile_trace_format(handle->profile, sample->event), sample->raw);
	walk->sample = (struct afar_sample){
		.time = sample->time,
		.wall_time = wall_time_of(sample, handle->clock),
		.period = sample->period,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = (s32)sample->cpu,
		.comm = sample->comm,
		.event = sample->event->name,
		.frames = walk->stack.items,
		.frame_count = walk->stack.count,
		.fields = walk->fields.list.items,
		.field_count = walk->fields.list.count,
		.samples = sample_count(sample),
		.labels = sample_row(sample) ? sample_row(sample)->labels : NULL,
	};
	if (handle->live) {
		walk->sample.comm = interner_string(&walk->frames.names, sample->comm);
		walk->sample.event = interner_string(&walk->frames.names, sample->event->name);
	}
}

struct afar_error *afar_next(struct afar_profile *handle, const struct afar_sample **sample)
{
	struct sample_iterator *walk = &handle->walk;
	struct error *error = have_samples(handle);

	*sample = NULL;
	if (error || walk->next == walk->end)
		return public_error(error);

	size_t known_frames = walk->frames.views.count;

	describe_sample(handle, walk->next);
	/* Only fields and the names of new frames are read from mapped files here. */
	if (walk->fields.list.count || walk->frames.views.count != known_frames)
		error = profile_poll_unchanged(handle->profile);
	if (error) {
		walk->next = walk->end; /* so that later reads fail too */
		return public_error(error);
	}
	walk->current = walk->next++;
	*sample = &walk->sample;
	return NULL;
}

struct afar_error *afar_next_columns(struct afar_profile *handle,
				     const struct afar_columns **columns)
{
	struct sample_iterator *walk = &handle->walk;
	struct error *error = have_samples(handle);

	*columns = NULL;
	if (error || walk->next == walk->end)
		return public_error(error);
	column_table_fill(&walk->columns, walk->next, (size_t)(walk->end - walk->next),
			  handle->clock);
	walk->next = walk->end;
	error = profile_poll_unchanged(handle->profile);
	*columns = error ? NULL : &walk->columns.view;
	return public_error(error);
}

struct afar_error *afar_name_address(struct afar_profile *handle, uint64_t address,
				     const struct afar_frame *const **frames, size_t *count)
{
	struct sample_iterator *walk = &handle->walk;
	struct error *error = check_owner(handle->owner);

	*frames = NULL;
	*count = 0;
	if (!error && !walk->current)
		error = error_new("an address is named at a sample, and none has just been read");
	if (error)
		return public_error(error);
	walk->resolver =
		walk->resolver ?: resolver_new(handle->profile, walk->needs, DEFAULT_MAX_STACK);

	struct batch own = { .resolver = walk->resolver };

	walk->named.count = 0;
	frame_table_expand(&walk->frames, batch_locate(&own, walk->current, address), &walk->named);
	error = profile_poll_unchanged(handle->profile);
	if (error)
		return public_error(error);
	*frames = walk->named.items;
	*count = walk->named.count;
	return NULL;
}
