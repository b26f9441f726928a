/*
 * Samples summed by time, labels and stack, with nothing that ties them to one process: what a
 * batch holds, and what a store answers. Each entry but a text is an array of u32, in which other
 * entries appear as their ids. The numbers in the enums here are stored, so they must not change.
 */
#pragma once

#include "base/interner.h"
#include "fleet/labels.h"
#include "stacks/weight.h"

/* A clock that shows a time before 2001 has never been set. */
#define FIRST_TRUE_TIME 978307200
#define SECONDS_PER_HOUR 3600
#define HOURS_PER_DAY 24
/* Those of an agent and of each push, and those that afar adds. */
#define MOST_STORED_LABELS 256

enum entry_kind {
	ENTRY_TEXT, /* id 0 is the empty one */
	ENTRY_FILE,
	ENTRY_CALL,
	ENTRY_FRAME,
	ENTRY_STACK,
	ENTRY_SERIES,
	ENTRY_KINDS
};

enum code_kind {
	CODE_UNMAPPED,
	CODE_UNMAPPED_IN_KERNEL,
	CODE_FILE,
	CODE_VDSO,
	CODE_ANONYMOUS,
	CODE_GENERATED,
	CODE_KERNEL,
	CODE_KERNEL_MODULE,
	CODE_KERNEL_SYMBOL,
	CODE_KINDS
};

struct fleet_file {
	u32 kind; /* enum code_kind */
	u32 path;
	u32 id; /* a build id or a code id, in hexadecimal. Without one, frames bring their names */
};

struct fleet_call {
	u32 name; /* still mangled */
	u32 source, line;
};

struct fleet_frame {
	u32 file;
	u32 offset_low, is_return, offset_high;
	u32 calls[]; /* where it was named: those that are inlined, then the function */
};

enum {
	TRAIT_HAS_PROGRAM = 1 << 0, /* the task is not one of the kernel's */
	TRAIT_RESTORED_CALLER = 1 << 1,
	TRAIT_PLACE_APART = 1 << 2, /* the first frame is the sampled address, and no call */
};

struct fleet_stack {
	u32 comm;
	u32 traits;
	u32 mode, end, chained_count; /* as in struct sample */
	u32 frames[];                 /* innermost first; at least one */
};

enum {
	SERIES_HAS_STACKS = 1 << 0,
	SERIES_IS_DERIVED = 1 << 1,
};

/* These two count the samples that never reached the store. */
#define LOST_EVENT "afar:lost"
#define DROPPED_EVENT "afar:dropped"

/* An event under one set of labels. */
struct fleet_series {
	u32 event;
	u32 type, config_low, config_high; /* of its attr */
	u32 traits;
	u32 labels[]; /* in order of their texts */
};

struct fleet_row {
	u32 time; /* in seconds since 1970 */
	u32 series, stack;
};

/* Zeroed when empty. */
struct fleet_sums {
	struct interner entries[ENTRY_KINDS], rows;
	VEC(struct weight) weights; /* by id in `rows` */
};

/* Takes NULL for the empty text. */
u32 sums_add_text(struct fleet_sums *sums, const char *text);
u32 sums_add_text_bytes(struct fleet_sums *sums, struct bytes text);
/* `event` gives all but the labels. Of several labels with one name, the first counts. */
u32 sums_add_series(struct fleet_sums *sums, const struct fleet_series *event,
		    const string_list *labels);
void sums_add_row(struct fleet_sums *sums, struct fleet_row row, struct weight weight);
/* Adds a row of LOST_EVENT or DROPPED_EVENT, unless there are no `samples`. */
void sums_add_loss(struct fleet_sums *sums, const char *event, const struct given_labels *labels,
		   u32 time, u64 samples);
/* Appends those of a series. */
void sums_list_labels(const struct fleet_sums *sums, u32 series, string_list *labels);
void sums_free(struct fleet_sums *sums);

static inline u32 sums_add(struct fleet_sums *sums, enum entry_kind kind, const void *entry,
			   size_t size)
{
	return interner_add(&sums->entries[kind], entry, size);
}

static inline const void *sums_entry(const struct fleet_sums *sums, enum entry_kind kind, u32 id)
{
	return sums->entries[kind].keys.items[id].data;
}

static inline const char *sums_text(const struct fleet_sums *sums, u32 id)
{
	return id ? sums_entry(sums, ENTRY_TEXT, id) : "";
}

/* Of the array that ends an entry, whose struct has that size. */
static inline size_t sums_list_length(const struct fleet_sums *sums, enum entry_kind kind, u32 id,
				      size_t size)
{
	return (sums->entries[kind].keys.items[id].size - size) / sizeof(u32);
}

static inline size_t sums_frame_count(const struct fleet_sums *sums, u32 stack)
{
	return sums_list_length(sums, ENTRY_STACK, stack, sizeof(struct fleet_stack));
}

static inline size_t sums_call_count(const struct fleet_sums *sums, u32 frame)
{
	return sums_list_length(sums, ENTRY_FRAME, frame, sizeof(struct fleet_frame));
}

static inline const struct fleet_row *sums_row(const struct fleet_sums *sums, size_t id)
{
	return (const void *)sums->rows.keys.items[id].data;
}

static inline const char *sums_event_name(const struct fleet_sums *sums, u32 series)
{
	const struct fleet_series *entry = sums_entry(sums, ENTRY_SERIES, series);

	return sums_text(sums, entry->event);
}

static inline bool is_loss_event(const char *name)
{
	return !strcmp(name, LOST_EVENT) || !strcmp(name, DROPPED_EVENT);
}
