#include "profile/profile.h"

#include "base/built_with.h"
#include "base/parallel.h"
#include "perfdata/opening.h"
#include "profile/guests.h"
#include "profile/hit_search.h"
#include "profile/location_table.h"
#include "profile/off_cpu.h"
#include "symbols/recorded_sites.h"
#include "tasks/mappings.h"

static struct error *read_formats(struct profile *profile)
{
	struct recording *recording = profile->recording;
	struct bytes formats = recording->features[FEATURE_TRACING_DATA];

	if (formats.size)
		TRY(error_wrap(tracing_data_parse(formats, &profile->tracing), "%s",
			       recording->path));
	vec_for_each(event, &recording->events) {
		const struct trace_format *format = profile_trace_format(profile, *event);

		if (format && !(*event)->named_by_recording)
			(*event)->name = arena_printf(&recording->arena, "%s:%s", format->system,
						      format->name);
	}
	return NULL;
}

static struct origin origin_of(struct profile *profile)
{
	const struct recording *recording = profile->recording;
	const struct dso kernel = { .path = KERNEL_NAME };

	return (struct origin){
		.arch = recording->arch ? arch_by_name(recording->arch) : NULL,
		.big_endian = recording->big_endian,
		.host_name = recording->host_name,
		.release = recording->release,
		.kernel_build_id = dsos_build_id(&profile->dsos, &kernel),
		.attachments = &recording->attachments,
		.written = recording->modified,
	};
}

/* Time off the CPU is worked out from pairs of samples, which a switch would tear apart. */
static struct error *prepare_event_switch(struct profile *profile)
{
	struct profile_options *options = &profile->options;

	if (!event_switch_is_asked(&options->switches))
		return NULL;
	if (!BUILT_WITH(desk_flags))
		return error_new("--switch-on and --switch-off are not in the board build");
	if (options->wall || options->off_cpu == OFF_CPU_ALWAYS)
		return error_new("--switch-on and --switch-off cannot go with --off-cpu or --wall");
	options->off_cpu = OFF_CPU_NEVER;
	return event_switch_init(&profile->event_switch, &options->switches, profile->recording);
}

struct error *profile_new(struct recording *recording, const struct profile_options *options,
			  struct profile **result)
{
	struct profile *profile = NEW(struct profile);

	profile->recording = recording;
	profile->options = *options;
	profile->options.jobs = MIN(options->jobs ?: parallel_default_jobs(), MAX_JOBS);
	profile->warnings = recording->warnings;
	profile_restart_tasks(profile);
	profile->origin = origin_of(profile);
	profile->finder = finder_new(&profile->options.paths, &profile->origin, profile->warnings);
	profile->symbolizers =
		symbolizer_pool_new(profile->finder, &profile->options.symbols, profile->warnings);
	profile->location_table = location_table_new(profile);
	if (BUILT_WITH(runtimes))
		profile->sites = recorded_sites_new(&recording->attachments, profile->warnings);

	struct error *error =
		read_formats(profile) ?: filter_new(&options->filter, recording, &profile->filter) ?: prepare_event_switch(profile) ?: off_cpu_plan(profile);

	if (BUILT_WITH(guests) && !error && options->guests.guest)
		error = guests_new(profile, &profile->guests);
	if (!BUILT_WITH(runtimes) && !error && options->shows_interpreter)
		error = error_new("--interpreter-frames is not in this board build");
	if (error)
		profile_free(profile);
	*result = error ? NULL : profile;
	return error;
}

void profile_free(struct profile *profile)
{
	if (!profile)
		return;
	if (profile->filter)
		filter_free(profile->filter);
	if (profile->tracing)
		tracing_data_free(profile->tracing);
	location_table_free(profile->location_table);
	if (BUILT_WITH(runtimes))
		recorded_sites_free(profile->sites);
	if (BUILT_WITH(guests))
		guests_free(profile->guests);
	symbolizer_pool_free(profile->symbolizers);
	finder_free(profile->finder);
	tasks_free(profile->tasks);
	if (BUILT_WITH(fleet))
		summed_samples_free(profile->summed);
	dsos_free(&profile->dsos);
	recording_close(profile->recording);
	profile_remove_unpacked(profile);
	free(profile);
}

struct symbolizer *profile_symbolizer(struct profile *profile, const struct dso *dso)
{
	return dso_symbolizer(profile->location_table, dso);
}

/* A full buffer gives LOST records. LOST_SAMPLES also counts losses of other causes. */
const char *remedy_for_losses(const struct record_counts *counts)
{
	return counts->lost_records
		       ? "record with a larger -m, a lower -F or a smaller stack copy"
		       : "record with a lower -F or a larger -c, as nothing tells of a full buffer";
}

static void warn_of_pressure(const struct profile *profile)
{
	const struct attachments *attachments = &profile->recording->attachments;
	const struct attachment *pressure =
		attachments_find(attachments, ATTACHMENT_PRESSURE, NULL);

	if (!pressure)
		return;

	struct cursor counts = cursor_over(pressure->content, attachments->big_endian);
	u64 shortened = cursor_u64(&counts), dropped = cursor_u64(&counts);

	warnings_add(profile->warnings,
		     "%s: to stay within %.1f MiB of memory, the recorder shortened %" PRIu64
		     " stack copies and dropped %" PRIu64 " samples",
		     profile->recording->path, (double)pressure->key / MIB, shortened, dropped);
}

static void warn_of_missed_records(const struct profile *profile)
{
	const struct record_counts *counts = &profile->recording->counts;
	const char *path = profile->recording->path;
	u64 lost = MAX(counts->lost_records, counts->lost_samples);

	if (lost)
		warnings_add(profile->warnings,
			     "%s: %" PRIu64 " " LOST_RECORDS_WARNING ", beside %" PRIu64
			     " samples kept; %s",
			     path, lost, counts->by_type[RECORD_SAMPLE], remedy_for_losses(counts));
	warn_of_pressure(profile);
	if (counts->unknown_type)
		warnings_add(profile->warnings,
			     "%s: skipped %" PRIu64
			     " records of types that this afar does not know",
			     path, counts->unknown_type);
	if (counts->unknown_event)
		warnings_add(profile->warnings,
			     "%s: skipped %" PRIu64 " samples whose id belongs to no event", path,
			     counts->unknown_event);
	if (counts->by_type[RECORD_AUXTRACE])
		warnings_add(profile->warnings,
			     "%s: skipped its AUX trace data, which afar does not decode", path);
}

struct error *profile_run(struct profile *profile, const struct pass *pass)
{
	if (pass->needs & NEED_LINES)
		finder_want_kernel_lines(profile->finder);
	if (pass->needs & (NEED_STACKS | NEED_SYMBOLS | NEED_LINES | NEED_INLINES) &&
	    finder_servers(profile->finder) && !profile->recording->is_pipe &&
	    !profile->has_prefetched) {
		profile->has_prefetched = true;
		profile_prefetch_files(profile);
	}
	TRY(profile_run_quietly(profile, pass));
	warn_of_missed_records(profile);
	return NULL;
}
