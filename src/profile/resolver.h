/* The pipeline's parallel stages: decoding and unwinding samples, then symbolizing their frames. */
#pragma once

#include "profile/location_table.h"
#include "profile/replay.h"
#include "unwind/stack_hints.h"

/* A record batch's samples. It can be reused. */
struct resolved {
	VEC(struct sample) samples;
	VEC(struct frame) frames;
	/* The locations that had no names yet, and their DSOs. Both lists have repeats. */
	VEC(const struct location *) to_name;
	VEC(struct dso_state *) unnamed;
};

#define LOCATION_CACHE_SIZE 16384

struct cached_location {
	u64 address, key; /* only locations that are already named are kept */
	const struct location *location;
};

/* One worker's caches. */
struct resolver {
	struct profile *profile;
	struct location_table *location_table;
	unsigned needs;
	u32 max_stack;
	bool filters;
	struct resolved *into;

	struct sample_fields fields;
	const struct event *fields_event; /* whose sample is in `fields` */

	struct unwinder *unwinder;
	struct unwound_frame *unwound;
	struct stack_hints hints;
	const struct record *coming;              /* the next one, or NULL */
	const struct address_space *kernel_space; /* for batch_kernel_symbolizer() */
	bool has_sites; /* of a runtime, anywhere in the recording so far */
	u64 last_site_address;
	const struct recorded_site *last_site;
	struct cached_location cache[LOCATION_CACHE_SIZE];
};

struct resolver *resolver_new(struct profile *profile, unsigned needs, u32 max_stack);
void resolver_free(struct resolver *resolver);

/* After an error, `resolved` holds what came before it. */
struct error *resolver_unwind(struct resolver *resolver, const struct record_batch *record_batch,
			      struct resolved *resolved);
/* What resolver_unwind() does with NEED_ONLY_FIELDS. */
struct error *resolve_fields_only(const struct recording *recording,
				  const struct record_batch *record_batch,
				  struct resolved *resolved);
/* And what it does with summed samples. */
void resolve_summed(const struct resolver *resolver, const struct record_batch *record_batch,
		    struct resolved *resolved);
/* Also applies the filters that need names. */
void resolver_name(struct resolver *resolver, struct resolved *resolved);
/* Moves the samples that touch a DSO which is still being prepared to the empty `waiting`. */
void resolved_split(struct resolved *resolved, struct resolved *waiting);
/* Points each sample at its frames, once `frames` has stopped growing and so moving. */
void resolved_point_at_frames(struct resolved *resolved);
void resolved_add_unnamed(struct resolved *resolved, const struct location *location);
size_t resolved_size(const struct resolved *resolved);
void resolved_free(struct resolved *resolved);

/* For sample_frames.c. */

const struct location *resolver_find_slowly(struct resolver *resolver,
					    const struct address_space *space, bool in_kernel,
					    u64 address, bool is_return);

static inline u64 resolver_key(const struct address_space *space, bool is_return)
{
	return 2 * space->code_version + is_return;
}

/* The cache has two neighbouring slots for each address, the newer entry first. */
static inline struct cached_location *resolver_slots(struct resolver *resolver, u64 key,
						     u64 address)
{
	return &resolver->cache[hash_add(key << 20, address) >> 40 & (LOCATION_CACHE_SIZE - 2)];
}

/* The cached location, or NULL. Which slot has it is unpredictable, so this has no branch. */
static inline const struct location *resolver_recall(struct resolver *resolver, u64 key,
						     u64 address)
{
	const struct cached_location *slots = resolver_slots(resolver, key, address);
	uintptr_t first = -(uintptr_t) !((slots[0].address ^ address) | (slots[0].key ^ key));
	uintptr_t second = -(uintptr_t) !((slots[1].address ^ address) | (slots[1].key ^ key));

	return (const struct location *)((first & (uintptr_t)slots[0].location) |
					 (second & (uintptr_t)slots[1].location));
}

static inline const struct location *resolver_find(struct resolver *resolver,
						   const struct sample *sample, enum cpu_mode mode,
						   u64 address, bool is_return)
{
	if (unlikely(mode != CPU_MODE_USER && mode != CPU_MODE_KERNEL))
		return &resolver->location_table->unmapped;

	const struct address_space *space =
		mode == CPU_MODE_USER ? sample->user_space : sample->kernel_space;
	const struct location *location =
		resolver_recall(resolver, resolver_key(space, is_return), address);

	if (likely(location))
		return location;
	return resolver_find_slowly(resolver, space, mode == CPU_MODE_KERNEL, address, is_return);
}

/* Appends the sample's frames to those of `resolver->into`, and counts them in the sample. */
void resolver_add_stack(struct resolver *resolver, const struct arch *arch,
			const struct sample_fields *fields, struct sample *sample);
/*
 * In its place for a chain that has a runtime's sites; else false. It folds the interpreter's
 * frames away, which can change the sampled frame even in a pass that needs no stacks.
 */
bool resolver_add_runtime_stack(struct resolver *resolver, const struct arch *arch,
				const struct sample_fields *fields, struct sample *sample);
