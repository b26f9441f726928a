#include "record/attach.h"

#include <unistd.h>

/* A process that never stops starting threads would otherwise be searched for ever. */
#define MOST_SEARCHES 8
/* A thread inherits events before it shows in /proc, and its parent may lose the CPU in between. */
#define LONGEST_BIRTH_MICROSECONDS 20000

static void find_unwatched(const struct event_list *event_list, const struct target *target,
			   id_set *tried, id_set *unwatched)
{
	CLEANUP(id_set_free) id_set present = { 0 };

	vec_for_each(event, &event_list->events)
		vec_for_each(counter, &event->counters)
			id_set_add(tried, counter->tid);
	target_threads(target, &present);
	vec_for_each(tid, &present) {
		if (!id_set_has(tried, *tid))
			id_set_add(unwatched, *tid);
		id_set_add(tried, *tid);
	}
}

static struct error *watch_new_threads(struct event_list *event_list, const struct target *target,
				       const struct open_options *options, id_set *tried,
				       struct thread_race *race)
{
	for (int search = 0; search < MOST_SEARCHES; search++) {
		CLEANUP(id_set_free) id_set unwatched = { 0 };

		find_unwatched(event_list, target, tried, &unwatched);
		if (!unwatched.count)
			break;
		race->may_have_doubles = true;
		TRY(counters_add_threads(event_list, target, options, &unwatched));
	}
	return NULL;
}

static bool tells_counters_apart(const struct event_list *event_list)
{
	return event_list->events.items[0].attr.sample_type & SAMPLE_IDENTIFIER;
}

static bool has_unwatched(const struct event_list *event_list, const struct target *target)
{
	CLEANUP(id_set_free) id_set tried = { 0 }, unwatched = { 0 };

	find_unwatched(event_list, target, &tried, &unwatched);
	return unwatched.count;
}

struct error *attach_counters(struct event_list *event_list, const struct target *target,
			      const struct open_options *options, struct thread_race *race)
{
	CLEANUP(id_set_free) id_set tried = { 0 };

	TRY(counters_open(event_list, target, options));
	if (target->kind != TARGET_PROCESSES && target->kind != TARGET_USER)
		return NULL;
	/* Most programs start no thread just then, and their samples can do without the id. */
	if (!tells_counters_apart(event_list)) {
		usleep(LONGEST_BIRTH_MICROSECONDS);
		if (!has_unwatched(event_list, target))
			return NULL;
		event_list_close_counters(event_list);
		vec_for_each(event, &event_list->events)
			event->attr.sample_type |= SAMPLE_IDENTIFIER;
		TRY(counters_open(event_list, target, options));
	}
	TRY(watch_new_threads(event_list, target, options, &tried, race));
	usleep(LONGEST_BIRTH_MICROSECONDS);
	TRY(watch_new_threads(event_list, target, options, &tried, race));
	vec_for_each(event, &event_list->events)
		vec_for_each(counter, &event->counters)
			map_put(&race->counters, counter->id, counter);
	return NULL;
}

static void free_thread(struct map *heard)
{
	if (heard)
		map_free(heard);
	free(heard);
}

bool attach_is_double(struct thread_race *race, const struct open_events *events,
		      const struct record *record)
{
	if (likely(!race->may_have_doubles) || record->type == RECORD_LOST)
		return false;

	const struct event *event = events->all.items[record->event];
	struct counter *counter = map_get(&race->counters, open_events_counter_id(events, record));
	u32 tid = record->type == RECORD_SAMPLE
			  ? load_u32(record->bytes + event->layout.sample_tid + 4, HOST_BIG_ENDIAN)
			  : (u32)record_trailer(record, event).tid;

	if (!counter)
		return false;
	if (record->type == RECORD_EXIT) {
		free_thread(map_remove(&race->threads, tid));
		return false;
	}

	struct map *heard = map_get(&race->threads, tid);
	u64 key = (u64)record->event << 32 | (u32)counter->cpu;

	if (!heard)
		map_put(&race->threads, tid, heard = NEW(struct map));
	if (!map_get(heard, key))
		map_put(heard, key, counter);
	return map_get(heard, key) != counter;
}

void attach_free(struct thread_race *race)
{
	map_for_each(slot, &race->threads)
		free_thread(slot->value);
	map_free(&race->threads);
	map_free(&race->counters);
	*race = (struct thread_race){ 0 };
}
