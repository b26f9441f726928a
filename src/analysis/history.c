#include "analysis/history.h"

#define FADING_STEP 8

/* Moves buckets from one tally's ids and names to a history's. */
struct transfer {
	struct history *into;
	const struct tally *from;
	VEC(u32) sites, expansions; /* by the old id; 0 until needed, then one too high */
	VEC(u32) calls;
	struct buffer key;
};

static void transfer_free(struct transfer *transfer)
{
	vec_free(&transfer->sites);
	vec_free(&transfer->expansions);
	vec_free(&transfer->calls);
	buffer_free(&transfer->key);
}

static const char *own_name(struct history *history, const char *name)
{
	return name ? interner_string(&history->tally.sites.names, name) : NULL;
}

/* A tid that is used again continues the row of its last owner, under the new name. */
static const struct task *own_task(struct history *history, const struct task *task)
{
	struct task *own = map_get(&history->tasks, (u32)task->tid);

	if (!own) {
		own = ARENA_NEW(&history->arena, struct task);
		map_put(&history->tasks, (u32)task->tid, own);
	}
	*own = (struct task){ task->pid, task->tid, .name = own_name(history, task->name),
			      .first_name = own_name(history, task->first_name) };
	return own;
}

static u32 own_site(struct transfer *transfer, u32 id)
{
	if (id == NO_SITE)
		return NO_SITE;

	u32 *known = vec_slot(&transfer->sites, id);

	if (!*known)
		*known = 1 + sites_add(&transfer->into->tally.sites,
				       sites_get(&transfer->from->sites, id));
	return *known - 1;
}

static u32 own_expansion(struct transfer *transfer, u32 id)
{
	u32 *known = vec_slot(&transfer->expansions, id);

	if (*known)
		return *known - 1;

	struct expansion calls = tally_expansion(transfer->from, id);

	vec_reserve(&transfer->calls, 2 * (size_t)calls.count + 1);
	for (u32 i = 0; i < calls.count; i++) {
		transfer->calls.items[i] = own_site(transfer, calls.nodes[i]);
		transfer->calls.items[calls.count + i] = own_site(transfer, calls.rows[i]);
	}
	*known = 1 + interner_add(&transfer->into->tally.expansions, transfer->calls.items,
				  2 * sizeof(u32) * calls.count);
	return *known - 1;
}

static void own_value(struct history *history, const struct key *key, bool lacks_comm,
		      union key_value *value)
{
	enum value_kind kind = key->type->kind;

	if (kind == VALUE_TASK || (key->type->source == SOURCE_COMM && lacks_comm))
		value->task = own_task(history, value->task);
	else if (kind == VALUE_NAME || kind == VALUE_TRACE || kind == VALUE_TRACE_FIELD)
		value->name = own_name(history, value->name);
}

static void transfer_bucket(struct transfer *transfer, size_t index, struct weight weight)
{
	const key_list *valued = &transfer->from->query->valued;
	struct buckets *into = &transfer->into->tally.buckets;
	struct bytes old = transfer->from->buckets.keys.keys.items[index];
	struct bucket_key *key = memcpy(buffer_room(&transfer->key, old.size), old.data, old.size);
	u32 *frames = (void *)&key->values[valued->count];
	size_t frame_count = tally_bucket(transfer->from, index).frame_count;

	key->site = own_site(transfer, key->site);
	for (size_t i = 0; i < valued->count; i++)
		own_value(transfer->into, valued->items[i], key->lacks_comm, &key->values[i]);
	for (size_t i = 0; i < frame_count; i++)
		frames[i] = own_expansion(transfer, frames[i]);
	weight_add(vec_slot(&into->weights, interner_add(&into->keys, key, old.size)), weight);
}

void history_add(struct history *history, struct tally *more)
{
	CLEANUP(transfer_free) struct transfer transfer = { history, more };
	const struct buckets *buckets = &more->buckets;

	history->tally.query = more->query;
	tally_gather(more);
	for (size_t i = 0; i < buckets->weights.count; i++)
		transfer_bucket(&transfer, i, buckets->weights.items[i]);
	for (size_t i = 0; i < buckets->totals.count; i++)
		weight_add(vec_slot(&history->tally.buckets.totals, i), buckets->totals.items[i]);
}

/* Rounding always down would drop every stack that was seen once, and favour the others. */
struct weight weight_faded(struct weight weight, u64 *draws)
{
	u64 lost = (weight.samples + hash_u64(++*draws) % FADING_STEP) / FADING_STEP;

	if (lost >= weight.samples)
		return (struct weight){ 0 };
	return (struct weight){ weight.period - weight.period / weight.samples * lost,
				weight.samples - lost };
}

void history_fade(struct history *history)
{
	struct history next = { .tally.query = history->tally.query, .draws = history->draws };
	CLEANUP(transfer_free) struct transfer transfer = { &next, &history->tally };
	struct buckets *old = &history->tally.buckets, *kept = &next.tally.buckets;

	for (size_t i = 0; i < old->weights.count; i++) {
		struct weight weight = old->weights.items[i],
			      rest = weight_faded(weight, &next.draws);
		u16 event = tally_bucket(&history->tally, i).key->event;

		old->totals.items[event].period -= weight.period;
		old->totals.items[event].samples -= weight.samples;
		if (!rest.samples)
			continue;
		transfer_bucket(&transfer, i, rest);
		weight_add(vec_slot(&kept->totals, event), rest);
	}
	/* What is left of the totals are the samples that filters hid. */
	for (size_t i = 0; i < old->totals.count; i++)
		weight_add(vec_slot(&kept->totals, i),
			   weight_faded(old->totals.items[i], &next.draws));
	history_free(history);
	*history = next;
}

void history_free(struct history *history)
{
	tally_release(&history->tally);
	map_free(&history->tasks);
	arena_free(&history->arena);
	*history = (struct history){ 0 };
}
