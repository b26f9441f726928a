/*
 * The work that is done for each sample: summing those that a query cannot tell apart. Everything
 * after it is done once for each distinct stack.
 */
#pragma once

#include "analysis/buckets.h"
#include "analysis/query.h"

/*
 * What one frame of a stack stands for: more than one call where some were inlined, and none if it
 * is hidden. Calls are in the order in which the call graph meets them.
 */
struct expansion {
	u32 count;
	const u32 *nodes; /* each call's site in a call graph */
	const u32 *rows;  /* and the site of its row; NO_SITE if it has none */
};

/* A group of like samples. The values are followed by the id of each frame's expansion. */
struct bucket_key {
	u16 event;
	u8 mode;
	bool lacks_comm; /* the value for SOURCE_COMM is the task, which may be named later */
	u32 site;
	union key_value values[];
};

struct bucket {
	const struct bucket_key *key;
	const u32 *frames;
	size_t frame_count;
	struct weight weight;
};

struct tally {
	const struct query *query;
	struct sites sites;
	struct interner expansions; /* under the lock of `sites` */
	struct buckets buckets;     /* all that has been gathered */
	struct tally_worker *workers;
};

struct tally *tally_new(const struct query *query);
void tally_free(struct tally *tally);
/* Frees the content of one that is not from tally_new(), and so has no workers. */
void tally_release(struct tally *tally);

/* For profile_run(). */
struct pass tally_pass(struct tally *tally);
/* Moves what the workers have summed to `buckets`. Not while a batch is worked on. */
void tally_gather(struct tally *tally);

/* In an order that depends on timing. */
struct bucket tally_bucket(const struct tally *tally, size_t index);

static inline struct expansion tally_expansion(const struct tally *tally, u32 id)
{
	struct bytes bytes = tally->expansions.keys.items[id];
	const u32 *sites = (const void *)bytes.data;
	u32 count = (u32)(bytes.size / (2 * sizeof(u32)));

	return (struct expansion){ count, sites, sites + count };
}
