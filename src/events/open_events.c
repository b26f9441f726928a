#include "events/open_events.h"

#include "sys/ring.h"

void open_events_init(struct open_events *events, const struct event_list *event_list)
{
	*events = (struct open_events){ 0 };
	vec_for_each(selected, &event_list->events) {
		struct event *event = NEW(struct event);

		*event = (struct event){ .index = (u32)events->all.count,
					 .name = selected->name,
					 .attr = selected->attr,
					 .layout = attr_layout(&selected->attr),
					 .big_endian = HOST_BIG_ENDIAN,
					 .group_size = selected->group_size,
					 .group_name = selected->group_name };
		vec_push(&events->all, event);
		event->leader = events->all.items[selected->leader];
		if (event->attr.branch_sample_type & BRANCH_COUNTERS)
			events->all.items[selected->leader]->has_branch_counters = true;
		vec_for_each(counter, &selected->counters) {
			vec_push(&event->ids, counter->id);
			map_put(&events->by_id, counter->id, event);
		}
	}
	vec_for_each(event, &events->all)
		(*event)->has_branch_counters = (*event)->leader->has_branch_counters;
}

void open_events_free(struct open_events *events)
{
	vec_for_each(event, &events->all) {
		vec_free(&(*event)->ids);
		free(*event);
	}
	vec_free(&events->all);
	map_free(&events->by_id);
}

void open_events_add_late(struct open_events *events, const struct event_list *event_list)
{
	vec_for_each(event, &events->all)
		vec_for_each(counter, &event_list->events.items[(*event)->index].counters) {
			if (map_get(&events->by_id, counter->id))
				continue;
			map_put(&events->by_id, counter->id, *event);
			events->first_late_id =
				MIN(events->first_late_id ?: UINT64_MAX, counter->id);
		}
}

void open_events_rename_late(const struct open_events *events, const struct record *record)
{
	const struct event *event = events->all.items[record->event];
	size_t place = record->type == RECORD_SAMPLE ? event->layout.sample_id
						     : record->size - event->layout.trailer_id;

	if (unlikely(events->first_late_id) && event->ids.count &&
	    open_events_counter_id(events, record) >= events->first_late_id)
		store_u64((u8 *)record->bytes + place, event->ids.items[0], HOST_BIG_ENDIAN);
}

static u64 word_at(const struct record *record, u8 in_sample, u8 before_end)
{
	const u8 *at = record->type == RECORD_SAMPLE ? record->bytes + in_sample
						     : record->bytes + record->size - before_end;

	return in_sample ? load_u64(at, HOST_BIG_ENDIAN) : 0;
}

u64 open_events_counter_id(const struct open_events *events, const struct record *record)
{
	const struct event_layout *layout = &events->all.items[0]->layout;

	return word_at(record, layout->sample_id, layout->trailer_id);
}

struct record open_events_record(const struct open_events *events, const u8 *bytes)
{
	struct record record = { .bytes = bytes,
				 .size = native_record_size(bytes),
				 .type = (u8)load_u32(bytes, HOST_BIG_ENDIAN) };
	const struct event *event = events->all.items[0];

	if (events->all.count > 1)
		event = map_get(&events->by_id, open_events_counter_id(events, &record)) ?: event;
	record.event = (u16)event->index;
	record.time = word_at(&record, event->layout.sample_time, event->layout.trailer_time);
	return record;
}

bool open_events_map_data(const struct open_events *events)
{
	vec_for_each(event, &events->all)
		if ((*event)->attr.flags & ATTR_MMAP_DATA)
			return true;
	return false;
}
