/* Maps the functions of jitdump files into their processes, each from its own time on. */
#pragma once

#include "profile/state.h"

/* A dump that has more to come. */
struct jit_stream {
	struct dso *dso;
	struct symbolizer *symbolizer;
	const struct jitdump *dump;
	size_t next; /* placement */
};

/* Zeroed when empty. */
struct jit_replay {
	VEC(struct jit_stream) streams;
	u64 next_time;
	s32 pid_without_map;
	struct warnings *warnings;
};

/* A JIT compiler announces its dump by mapping it. For others, see mapped_over_file.h. */
void jit_replay_notice(struct jit_replay *replay, struct profile *profile,
		       const struct record *record, const struct event *event);
void jit_replay_up_to(struct jit_replay *replay, struct tasks *tasks, u64 time);

static inline bool jit_replay_is_due(const struct jit_replay *replay, u64 time)
{
	return replay->streams.count && time >= replay->next_time;
}
