#include "views/tasks/thread_counts.h"

#include "perfdata/reader.h"

#define ID_WIDTH 7
#define COUNT_WIDTH 14

struct counted_thread {
	s32 pid, tid;
	u64 *counts; /* by event */
};

struct thread_counts {
	struct profile *profile;
	struct interner ids;
	VEC(struct counted_thread) threads; /* by id in `ids` */
	bool *is_counted;                   /* by event */
	struct arena arena;
};

static void add_count(struct thread_counts *all, const s32 ids[2], const struct event *event,
		      u64 count)
{
	struct counted_thread *thread =
		vec_slot(&all->threads, interner_add(&all->ids, ids, 2 * sizeof(*ids)));
	size_t size = all->profile->recording->events.count * sizeof(u64);

	if (!thread->counts)
		*thread = (struct counted_thread){ ids[0], ids[1], arena_alloc(&all->arena, size) };
	thread->counts[event->index] += count;
	all->is_counted[event->index] |=
		event->attr.type != EVENT_SOFTWARE || event->attr.config != SOFTWARE_DUMMY;
}

/* The body has the layout of read(2) on the event. A thread has one record for each CPU. */
static void take_read(struct thread_counts *all, const struct sample *sample)
{
	const u64 format = sample->event->attr.read_format;
	const bool is_group = format & READ_GROUP;
	struct cursor in = record_body(&sample->record, sample->event);
	s32 ids[2];

	ids[0] = (s32)cursor_u32(&in);
	ids[1] = (s32)cursor_u32(&in);

	u64 first = cursor_u64(&in);

	cursor_skip(&in,
		    (format & READ_TIME_ENABLED ? 8 : 0) + (format & READ_TIME_RUNNING ? 8 : 0));
	if (!filter_shows_thread(all->profile->filter, ids[0], ids[1], sample->comm))
		return;
	for (u64 left = is_group ? first : 1; left && !in.failed; left--) {
		u64 count = is_group ? cursor_u64(&in) : first;
		const struct event *event =
			format & READ_ID
				? recording_event_by_id(all->profile->recording, cursor_u64(&in))
				: sample->event;

		cursor_skip(&in, format & READ_LOST ? 8 : 0);
		if (event && !in.failed)
			add_count(all, ids, event, count);
		/* Without ids, only the first count of a group has a known event. */
		if (!(format & READ_ID))
			break;
	}
}

static struct error *take_batch(void *context, struct batch *batch)
{
	array_for_each(sample, batch->samples, batch->count)
		if (sample->record.type == RECORD_READ)
			take_read(context, sample);
	return NULL;
}

static int width_of(const struct event *event)
{
	return (int)MAX(strnlen(event->name, UINT8_MAX), COUNT_WIDTH);
}

static void print_by_thread(const struct thread_counts *all, struct buffer *out)
{
	const struct recording *recording = all->profile->recording;

	buffer_printf(out, "# %*s  %*s", ID_WIDTH, "PID", ID_WIDTH, "TID");
	vec_for_each(event, &recording->events) {
		if (!all->is_counted[(*event)->index])
			continue;
		buffer_string(out, "  ");
		buffer_name(out, (*event)->name, width_of(*event));
	}
	vec_for_each(thread, &all->threads) {
		buffer_printf(out, "\n  %*d  %*d", ID_WIDTH, thread->pid, ID_WIDTH, thread->tid);
		vec_for_each(event, &recording->events)
			if (all->is_counted[(*event)->index])
				buffer_printf(out, "  %*" PRIu64, width_of(*event),
					      thread->counts[(*event)->index]);
	}
}

static void print_by_count(const struct thread_counts *all, struct buffer *out)
{
	buffer_printf(out, "# %*s  %*s  %*s  %8s  %*s", ID_WIDTH, "PID", ID_WIDTH, "TID",
		      COUNT_WIDTH, "Name", "Raw", COUNT_WIDTH, "Count");
	vec_for_each(thread, &all->threads) {
		vec_for_each(event, &all->profile->recording->events) {
			if (!all->is_counted[(*event)->index])
				continue;
			buffer_printf(out, "\n  %*d  %*d  ", ID_WIDTH, thread->pid, ID_WIDTH,
				      thread->tid);
			buffer_name(out, (*event)->name, COUNT_WIDTH);
			buffer_printf(out, "  %8" PRIx64 "  %*" PRIu64, (*event)->attr.config,
				      COUNT_WIDTH, thread->counts[(*event)->index]);
		}
	}
}

static int compare_threads(const void *left, const void *right)
{
	const struct counted_thread *a = left, *b = right;

	return COMPARE(a->pid, b->pid) ?: COMPARE(a->tid, b->tid);
}

static void thread_counts_free(struct thread_counts *all)
{
	interner_free(&all->ids);
	vec_free(&all->threads);
	arena_free(&all->arena);
}

struct error *thread_counts_print(struct profile *profile, bool one_a_line, struct buffer *out)
{
	const struct recording *recording = profile->recording;
	CLEANUP(thread_counts_free) struct thread_counts all = { profile };
	bool was_asked = false;

	vec_for_each(event, &recording->events)
		was_asked |= ((*event)->attr.flags & ATTR_INHERIT_STAT) != 0;
	if (!was_asked)
		return error_new("%s: has no counts of threads; record with -s", recording->path);
	if (recording_progress(recording) < 0)
		return error_new("-T needs two passes, and a pipe can be read only once; save it "
				 "to a file first");
	all.is_counted = arena_alloc(&all.arena, recording->events.count * sizeof(bool));
	TRY(profile_run(profile, &(struct pass){ .needs = NEED_RECORDS | NEED_UNFILTERED,
						 .work = take_batch,
						 .sequential = true,
						 .context = &all }));
	vec_sort(&all.threads, compare_threads);
	(one_a_line ? print_by_count : print_by_thread)(&all, out);
	buffer_char(out, '\n');
	return NULL;
}
