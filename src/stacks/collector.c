#include "stacks/collector.h"

#include "base/built_with.h"

const char *collector_name(struct collector *collector, const char *name)
{
	u32 known = interner_add(&collector->names, name, strlen(name));

	if (known == collector->table_names.count)
		vec_push(&collector->table_names, stack_table_add_name(collector->table, name));
	return collector->table_names.items[known];
}

static u32 remembered_key(struct collector *collector, struct frame_key *key)
{
	u32 known = interner_add(&collector->keys, key, sizeof(*key));

	if (known == collector->table_keys.count)
		vec_push(&collector->table_keys, stack_table_add_key(collector->table, key));
	return collector->table_keys.items[known];
}

u32 collector_key(struct collector *collector, const struct sample *sample,
		  const struct frame *frame, u32 depth, unsigned facets)
{
	struct frame_key key;

	frame_key_of(&key, sample, frame, depth, facets | collector->shape.path_facets);
	return remembered_key(collector, &key);
}

/* As collector_key(). A key with an offset belongs to one location, so it is not remembered. */
static u32 key_of_new_location(struct collector *collector, const struct sample *sample,
			       const struct frame *frame, u32 depth, unsigned facets)
{
	struct frame_key key;

	frame_key_of(&key, sample, frame, depth, facets | collector->shape.path_facets);
	/* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the padding is zero */
	if (collector->last_id_plus_one && !memcmp(&key, &collector->last_key, sizeof(key)))
		return collector->last_id_plus_one - 1;
	memcpy(&collector->last_key, &key, sizeof(key));

	u32 id = key.offset ? stack_table_add_key(collector->table, &key)
			    : remembered_key(collector, &key);

	collector->last_id_plus_one = id + 1;
	return id;
}

static inline struct known_location *
find_location(struct collector *collector, const struct sample *sample, const struct frame *frame)
{
	if (likely(frame->location->dso))
		return vec_slot(&collector->by_location, frame->location->id);

	u64 key[] = { frame->address, frame_mode(sample, frame) };

	return vec_slot(&collector->by_unmapped,
			interner_add(&collector->unmapped, key, sizeof(key)));
}

static u32 count_calls(const struct stack_shape *shape, const struct location *location)
{
	if (shape->hide_unresolved && !location->symbol)
		return 0;
	return shape->expands_inlines ? MAX(location->source_count, 1) : 1;
}

static u32 find_frame(struct collector *collector, const struct sample *sample,
		      const struct frame *frame)
{
	struct known_location *known = find_location(collector, sample, frame);

	if (known->frame)
		return known->frame - 1;

	const struct stack_shape *shape = &collector->shape;
	u32 count = count_calls(shape, frame->location);
	bool has_rows = shape->callers_have_rows &&
			(!shape->row_filter || filter_shows_frame(shape->row_filter, frame));

	vec_reserve(&collector->calls, 2 * (size_t)count + 1);

	u32 *nodes = collector->calls.items, *rows = nodes + count;

	for (u32 depth = 0; depth < count; depth++) {
		u32 at = shape->callers_first ? count - 1 - depth : depth;

		nodes[at] =
			key_of_new_location(collector, sample, frame, depth, shape->node_facets);
		rows[at] = has_rows ? key_of_new_location(collector, sample, frame, depth,
							  shape->row_facets)
				    : NO_FRAME_KEY;
	}
	known->frame = 1 + stack_table_add_frame(collector->table, nodes, count);
	return known->frame - 1;
}

static void add_waiting(struct collector *collector)
{
	const u8 *at = (const u8 *)collector->waiting.data;
	size_t count = collector->waiting_count;
	u32 ids[INTERNER_MANY];

	for (size_t i = 0; i < count; i++) {
		collector->stacks[i].data = at;
		at += ROUND_UP(collector->stacks[i].size, sizeof(u64));
	}
	stack_sums_add(&collector->sums, collector->stacks, collector->weights, count, ids);
	for (size_t i = 0; collector->lists_stack_ids && i < count; i++)
		vec_push(&collector->stack_ids, ids[i]);
	collector->waiting_count = collector->waiting.size = 0;
}

struct stack_head *collector_add(struct collector *collector, const struct sample *sample,
				 const struct frame *place, const struct frame *frames,
				 size_t frame_count, u64 period)
{
	if (collector->waiting_count == INTERNER_MANY)
		add_waiting(collector);

	size_t size = stack_size(collector->table, frame_count), room = ROUND_UP(size, sizeof(u64));
	struct stack_head *head = (void *)buffer_room(&collector->waiting, room);
	struct known_location *known = collector->shape.row_facets
					       ? find_location(collector, sample, place)
					       : &collector->anywhere;

	collector->waiting.size += room;
	collector->stacks[collector->waiting_count].size = size;
	collector->weights[collector->waiting_count++] =
		(struct weight){ period, sample_count(sample) };
	if (unlikely(!known->frame_key))
		known->frame_key = 1 + key_of_new_location(collector, sample, place, WHOLE_FRAME,
							   collector->shape.row_facets);
	*head = (struct stack_head){ (u16)sample->event->index, sample->mode,
				     .frame_key = known->frame_key - 1 };

	ptrdiff_t step = collector->shape.callers_first ? -1 : 1;
	u32 *ids =
		stack_frames(collector->table, head) + (step < 0 ? (ptrdiff_t)frame_count - 1 : 0);

	for (size_t i = 0; i < frame_count; i++, ids += step) {
		u32 id = frames[i].location->id;

		/* The location of unmapped addresses never gets a frame of its own. */
		if (likely(id < collector->by_location.count &&
			   collector->by_location.items[id].frame))
			*ids = collector->by_location.items[id].frame - 1;
		else
			*ids = find_frame(collector, sample, &frames[i]);
	}
	return head;
}

static void absorb_stacks(struct collector *collector)
{
	struct stack_sums *into = &collector->table->sums, *from = &collector->sums;
	AUTO_FREE u32 *ids = xcalloc(from->weights.count, sizeof(*ids));

	interner_absorb(&into->stacks, &from->stacks, ids);
	for (size_t i = 0; i < from->weights.count; i++)
		weight_add(vec_slot(&into->weights, ids[i]), from->weights.items[i]);
	vec_for_each(id, &collector->stack_ids)
		*id = ids[*id];
}

void collector_gather(struct collector *collector)
{
	struct stack_sums *into = &collector->table->sums, *from = &collector->sums;

	add_waiting(collector);
	if (!into->weights.count && !into->totals.count) {
		stack_sums_free(into);
		*into = *from;
		*from = (struct stack_sums){ 0 };
		return;
	}

	if (!IS_BOARD_BUILD && collector->allows_twins &&
	    !interner_overlaps(&into->stacks, &from->stacks)) {
		interner_append(&into->stacks, &from->stacks);
		vec_for_each(weight, &from->weights)
			vec_push(&into->weights, *weight);
	} else {
		absorb_stacks(collector);
	}
	for (size_t i = 0; i < from->totals.count; i++)
		weight_add(vec_slot(&into->totals, i), from->totals.items[i]);
	stack_sums_free(from);
}

void collector_free(struct collector *collector)
{
	stack_sums_free(&collector->sums);
	vec_free(&collector->by_location);
	vec_free(&collector->by_unmapped);
	interner_free(&collector->unmapped);
	interner_free(&collector->keys);
	interner_free(&collector->names);
	vec_free(&collector->table_keys);
	vec_free(&collector->table_names);
	vec_free(&collector->calls);
	buffer_free(&collector->waiting);
	vec_free(&collector->stack_ids);
}
