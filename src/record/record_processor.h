/*
 * Follows records as they are recorded: what each process has mapped, and which files and kernel
 * symbols the samples lie in. Unwinds the samples of events that ask for it. Then writes them.
 */
#pragma once

#include "events/open_events.h"
#include "perfdata/sample.h"
#include "perfdata/writer.h"
#include "record/carry_over.h"
#include "record/mapped_files.h"
#include "record/memory/missed_mappings.h"
#include "record/names/jit_files.h"
#include "record/names/live_kernel.h"
#include "record/names/name_sender.h"
#include "record/record_watcher.h"
#include "record/samples/busy_processes.h"
#include "record/size_limit.h"
#include "tasks/tasks.h"
#include "unwind/stack_hints.h"

#define RECENT_ADDRESSES 8192

/* Mappings are made of whole pages, so one look for each page does. See `recent_hits`. */
static inline u64 page_key(u64 space_hash, u64 address)
{
	return space_hash ^ address / (4 * KIB);
}

/* Zeroed when empty. */
struct sample_tally {
	u64 count, first_time, last_time;
};

static inline void tally_add(struct sample_tally *tally, struct sample_tally more)
{
	tally->count += more.count;
	/* Minus one makes the latest of all out of a time of 0, which stands for none. */
	tally->first_time = MIN(tally->first_time - 1, more.first_time - 1) + 1;
	tally->last_time = MAX(tally->last_time, more.last_time);
}

static inline void tally_sample(struct sample_tally *tally, u64 time)
{
	tally_add(tally, (struct sample_tally){ 1, time, time });
}

struct processed_counts {
	struct sample_tally samples;
	u64 lost;       /* as the kernel's records tell */
	u64 unfinished; /* samples that keep their stack copies, though they were to be unwound */
	u64 kernel_symbol_changes; /* as when a BPF program is loaded */
	u64 jit_hits;              /* addresses in generated code */
};

struct record_processor {
	const struct event_list *event_list;
	const struct open_events *events;
	struct writer *writer; /* the owner sets it */
	bool writes_inodes;    /* likewise: mapping records are written without their build ids */
	struct processed_counts counts;
	struct size_limit
		size_limit; /* the owner sets it; samples that come beyond it are left out */
	s64 clock_offset;   /* of our time namespace, for the records' clock */

	const struct arch *arch;
	struct live_kernel *kernel;
	struct mapped_files *files;
	struct jit_files jit;
	struct name_sender names;
	struct dsos dsos;
	struct tasks *tasks;
	struct carry_over *carry_over;  /* the owner may set it; freed with the processor */
	struct record_watcher *watcher; /* the owner may set it */
	struct runtimes *runtimes;      /* likewise */
	struct map
		live_processes; /* by pid: all that were seen to run, until the owner prunes them */

	struct missed_mappings missed;

	u64 round;
	bool has_looked_for_modules; /* in this round */
	VEC(u64) jit_hit_rounds;     /* by DSO, plus one */
	u64 recent_hits[RECENT_ADDRESSES];
	struct busy_processes busy_processes;
	struct unwinder *unwinder;
	struct unwound_frame *frames;
	u64 *addresses, *stack_pointers;
	struct encoder scratch;
	struct stack_hints hints;
};

/* `cache_root` is the build-id cache, or NULL. */
struct record_processor *record_processor_new(const struct event_list *event_list,
					      const struct open_events *events,
					      const char *cache_root, struct warnings *warnings);
void record_processor_free(struct record_processor *processor);

/* A fresh one to follow `earlier`. It takes the kernel's symbols along, if they still hold. */
struct record_processor *record_processor_succeed(struct record_processor *earlier,
						  const char *cache_root);
/*
 * Takes over from `earlier`, of which it keeps only what runs at `time`, and what the records need
 * that were met but not yet taken. Those are among `waiting`. `earlier` must have a carry-over.
 */
void record_processor_inherit(struct record_processor *processor, struct record_processor *earlier,
			      u64 time, struct bytes waiting);

/*
 * Frees `earlier` for one that knows no task yet. It keeps the kernel, and the files that
 * `next_record` maps, until that gives false. Those records must have been met.
 */
struct record_processor *record_processor_replace(struct record_processor *earlier,
						  const char *cache_root,
						  bool (*next_record)(void *, struct record *),
						  void *context);
/* Follows a record that was written before, and leaves it as it is. The caller may write it. */
void record_processor_retake(struct record_processor *processor, const struct record *record);

/* Starts a recording, with the kernel's mappings. */
void record_processor_begin(struct record_processor *processor, struct writer *writer,
			    enum name_route route);
/* Records of mappings may have been missed, for which /proc is to make up. */
void record_processor_note_gap(struct record_processor *processor);
/* Each record as it arrives, while its process may still be there. May add a build id to it. */
void record_processor_meet(struct record_processor *processor, struct record *record);
/* Each record again, in order of time. The writer borrows a sample until its next flush. */
void record_processor_take(struct record_processor *processor, struct record *record);
/* In place of both, for a sample whose task no waiting record changes. It may be overwritten. */
void record_processor_take_early(struct record_processor *processor, struct record *sample);
/*
 * Appends such a sample with frames in place of its stack copy, unless it must keep some of that.
 * No harm is done if the registers or the copy change meanwhile. `next` is NULL, or as many bytes
 * that are likely to be the next sample.
 */
void record_processor_unwind(struct record_processor *processor, const struct record *record,
			     const struct sample_fields *fields, const u8 *next,
			     struct encoder *unwound);
/* Meets and takes records that were made up, and so need no ordering. */
void record_processor_follow(struct record_processor *processor, const struct encoder *records);
void record_processor_end_round(struct record_processor *processor);
/* Frees the unwind rules and the files that they came from. They are read again when needed. */
void record_processor_forget_rules(struct record_processor *processor);
/* Whether the records and the files that are due have reached the size limit. */
bool record_processor_is_full(const struct record_processor *processor);
