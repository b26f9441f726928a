/* What exports make of a sample's frames: which they keep, and what they call them. */
#pragma once

#include "profile/profile.h"

enum call_kind {
	CALL_USER,
	CALL_KERNEL,
	CALL_GENERATED, /* by a JIT compiler */
	CALL_THREAD,    /* no call, but the thread's name at the root of a flame graph */
};

struct call_options {
	u32 max_stack; /* 0 for the sampled address alone */
	bool inlines;
	bool hide_unresolved;
	bool lines; /* each source line of a function is a frame of its own */
};

typedef VEC(struct frame) frame_list;

/* For profile_run(), without the functions and their context. */
struct pass calls_pass(const struct call_options *options, bool lines);

/*
 * Replaces `frames` by those of a sample, innermost first. The first is always the sampled address,
 * which is where `report` counts it. False for a sample that does not count.
 */
bool sample_kept_frames(const struct sample *sample, const struct call_options *options,
			frame_list *frames);

/* What stands for a function that has no name: "[DSO]" or "[unknown]". The caller frees it. */
char *unnamed_code_name(const char *dso);
/* With `lines`: "FUNCTION (FILE:LINE)". The caller frees it. */
char *name_with_line(const char *function, const char *file, u32 line);

bool event_counts_cpu_time(const struct event *event);
/* Whether the periods of an event are nanoseconds. */
bool event_counts_time(const struct event *event);
/* The CPU time that each sample of cycles stands for, if they were taken at a frequency; else 0. */
u64 event_nanoseconds_per_sample(const struct event *event);
