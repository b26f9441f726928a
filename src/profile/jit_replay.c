#include "profile/jit_replay.h"

#include "base/sort.h"
#include "profile/location_table.h"
#include "profile/mapped_over_file.h"

/* CLOCK_MONOTONIC on every target, and the clock that JIT compilers use. */
#define MONOTONIC_CLOCK_ID 1

static struct mapping mapping_of(const struct jit_stream *stream,
				 const struct jit_placement *placement)
{
	const struct jit_function *function = &stream->dump->functions.items[placement->function];

	return (struct mapping){ placement->address, placement->address + function->size - 1,
				 function->offset, stream->dso, true };
}

static void place(const struct jit_stream *stream, struct tasks *tasks,
		  const struct jit_placement *placement)
{
	struct mapping mapping = mapping_of(stream, placement);

	if (placement->former_address)
		tasks_remove_jitted(tasks, stream->dso->pid, placement->former_address,
				    placement->former_address + (mapping.last - mapping.start));
	tasks_add_jitted(tasks, stream->dso->pid, &mapping);
}

/* Only the whole dump tells which addresses were never reused. */
static void warn_of_clock_in_pipe(struct warnings *warnings, const char *path)
{
	warnings_add(warnings,
		     "%s: its clock is not the recording's, so its code has no names in a pipe; "
		     "save that to a file first",
		     path);
}

void jit_replay_up_to(struct jit_replay *replay, struct tasks *tasks, u64 time)
{
	size_t kept = 0;

	replay->next_time = UINT64_MAX;
	vec_for_each(stream, &replay->streams) {
		const bool may_grow = symbolizer_extend_jitdump(stream->symbolizer, time);
		const struct jit_placement *all = stream->dump->placements.items;
		const size_t count = stream->dump->placements.count;

		if (stream->dump->has_processor_clock) {
			warn_of_clock_in_pipe(replay->warnings, stream->dso->path);
			continue;
		}
		while (stream->next < count && all[stream->next].time <= time)
			place(stream, tasks, &all[stream->next++]);
		if (stream->next == count && !may_grow)
			continue;
		replay->next_time =
			MIN(replay->next_time, stream->next < count ? all[stream->next].time : 0);
		replay->streams.items[kept++] = *stream;
	}
	replay->streams.count = kept;
}

/* Without a common clock, maps only functions at addresses never reused. False if any was. */
static bool place_for_all_time(const struct jit_stream *stream, struct tasks *tasks)
{
	AUTO_FREE VEC(struct mapping) mappings = { 0 };
	size_t placed = 0;
	u64 highest = 0;

	vec_for_each(placement, &stream->dump->placements)
		vec_push(&mappings, mapping_of(stream, placement));
	vec_sort_by_key(&mappings);
	vec_for_each(mapping, &mappings) {
		if (mapping->start > highest &&
		    (mapping == &vec_last(&mappings) || mapping->last < mapping[1].start)) {
			tasks_add_jitted(tasks, stream->dso->pid, mapping);
			placed++;
		}
		highest = MAX(highest, mapping->last);
	}
	return placed == stream->dump->placements.count;
}

static bool has_monotonic_times(const struct event *event)
{
	return event->attr.sample_type & SAMPLE_TIME && event->attr.flags & ATTR_USE_CLOCKID &&
	       event->attr.clockid == MONOTONIC_CLOCK_ID;
}

static void add_stream(struct jit_replay *replay, struct jit_stream added)
{
	vec_for_each(stream, &replay->streams) {
		if (stream->dso == added.dso)
			return;
	}
	vec_push(&replay->streams, added);
	replay->next_time = 0;
}

void jit_replay_notice(struct jit_replay *replay, struct profile *profile,
		       const struct record *record, const struct event *event)
{
	struct mmap_fields mmap;

	if (!mmap_decode(record, event, &mmap))
		return;
	if (!is_jitdump_path(mmap.path)) {
		map_over_file(profile, &mmap, &replay->pid_without_map);
		return;
	}

	struct dso wanted = {
		.kind = DSO_JIT, .path = mmap.path, .pid = mmap.pid, .is_jitdump = true
	};
	struct jit_stream stream = { dsos_intern(&profile->dsos, &wanted) };

	replay->warnings = profile->warnings;
	stream.symbolizer = dso_symbolizer(profile->location_table, stream.dso);
	stream.dump = symbolizer_jitdump(stream.symbolizer);

	bool is_coming = symbolizer_extend_jitdump(stream.symbolizer, 0) &&
			 attachments_are_coming(profile->origin.attachments, ATTACHMENT_JIT_DUMP);

	if (has_monotonic_times(event) && !stream.dump->has_processor_clock)
		add_stream(replay, stream);
	else if (is_coming)
		warn_of_clock_in_pipe(profile->warnings, mmap.path);
	else if (!place_for_all_time(&stream, profile->tasks))
		warnings_add(
			profile->warnings,
			"%s: its clock is not the recording's, so code that shared an address has "
			"no name; %s",
			mmap.path,
			stream.dump->has_processor_clock
				? "have the program use the monotonic clock"
				: "record with -k mono");
}
