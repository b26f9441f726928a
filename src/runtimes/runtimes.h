/* The recorder's side of the stack sources: which process runs which runtime. */
#pragma once

#include "base/warnings.h"
#include "perfdata/record.h"
#include "runtimes/stack_source.h"

struct runtimes;

/*
 * NULL if no event is unwound by the recorder, or if no source knows the architecture. The sites
 * and each source may take a quarter of `memory`.
 */
struct runtimes *runtimes_new(const struct event_list *event_list, const struct arch *arch,
			      u64 memory, struct warnings *warnings);
/* Takes NULL. */
void runtimes_free(struct runtimes *runtimes);
/* After more counters have been opened. */
void runtimes_watch_counters(struct runtimes *runtimes, const struct event_list *event_list);

/* Each mapping of a file as it arrives. `fd` is open on that file, whose build or code id is `id`.
 */
void runtimes_meet_mapping(struct runtimes *runtimes, const struct mmap_fields *mmap, u64 time,
			   const struct build_id *id, int fd);
/* Each other record as it arrives, so that a child is followed as soon as possible. */
void runtimes_meet(struct runtimes *runtimes, const struct record *record,
		   const struct event *event);
/* Each record but samples again, in order of time. */
void runtimes_take(struct runtimes *runtimes, const struct record *record,
		   const struct event *event);
void runtimes_end_round(struct runtimes *runtimes);

/* The sources that are attached to a process, each NULL if there is none. */
struct attached_sources {
	struct runtime_process *stepping, *splicing;
};

struct attached_sources runtimes_of(const struct runtimes *runtimes, s32 pid);
/* For `struct unwind_request`, with `stepping` as its context. */
enum runtime_step runtimes_step(void *stepping, struct runtime_frame *frame);

struct site_table *runtimes_sites(const struct runtimes *runtimes);
/* Starts a recording, which has been sent nothing. */
void runtimes_begin(struct runtimes *runtimes);
/* Appends the sites that were hit and the refusals: `all`, or those since the last call. */
void runtimes_attach(struct runtimes *runtimes, bool all, struct encoder *attachments);
