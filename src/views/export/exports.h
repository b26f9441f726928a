/* Profiles for other people's viewers and stores. */
#pragma once

#include "base/atomic_file.h"
#include "stacks/stack_set.h"

/* `set` is by address. `weighting` chooses the value that a viewer shows first. */
void pprof_write(const struct stack_set *set, enum weighting weighting, struct atomic_file *output);

/* For these two, `set` is by function and keeps its samples. */
void firefox_write(const struct stack_set *set, u32 event, enum weighting weighting,
		   const char *title, struct atomic_file *output);
void speedscope_write(const struct stack_set *set, enum weighting weighting, const char *title,
		      struct atomic_file *output);

/* `set` is by function and keeps its samples. Reads the recording again for states and spans. */
struct error *perfetto_write(const struct stack_set *set, struct atomic_file *output);

/* Reads the recording, and writes a line of JSON for each sample. `event` may be NULL for all. */
struct error *sample_lines_write(struct profile *profile, const struct call_options *options,
				 const struct event *event, struct atomic_file *output);
