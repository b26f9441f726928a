/* What the BPF programs and the recorder tell each other. */
#pragma once

#include "base/types.h"

#define MOST_WALKED_FRAMES 1024
#define FINGERPRINT_FACTOR UINT64_C(0x9e3779b97f4a7c15)
/* How many bytes at the end of each a fingerprint covers. They are powers of two. */
#define PATH_TAIL 128
#define FULL_NAME_TAIL 64
#define LINE_TABLE_TAIL 64
#define LONGEST_TAIL PATH_TAIL

/* A pid namespace, as the kernel's helper takes it. Zeros where none is needed. */
struct pid_namespace {
	u64 device, inode;
};

/* The recorder puts one in a map for each process, by pid. */
struct walked_process {
	u64 interpreters;               /* where the pointer to the first lies */
	struct pid_namespace namespace; /* its own, if that is not the recorder's */
	u32 search_slot;                /* of the program for its layout */
	u32 tid_in_descriptor;          /* for 3.10: an offset in the C library's thread */
	/* From 3.11 on: the state of the thread `first_tid` may still have a tid of its parent. */
	u32 first_tid, inherited_tid;
};

struct walked_frame {
	u64 code; /* the object's address; 0 if this is only an anchor */
	/*
	 * If not 0, a variable on the C stack. The native frame that holds it runs this frame, and
	 * those since the last anchor.
	 */
	u64 anchor;
	s32 position;    /* in the bytecode, in bytes */
	u32 fingerprint; /* tells the object from others that have had its address */
};

enum walk_result {
	WALK_WHOLE, /* it has no frames if the thread runs no Python */
	WALK_TOO_DEEP,
	WALK_FAILED
};

/* There is one for each sample of such a process. */
struct walk_heading {
	u64 start, end; /* by the monotonic clock */
	/* In 3.10 and 3.11: an anchor that is left over, as under greenlet; or 0. */
	u64 outer_anchor;
	u32 tid;
	u16 count;
	u8 result;
	bool follows_loss; /* so a sample whose own walk was lost might take it */
};

struct walk {
	struct walk_heading heading;
	struct walked_frame frames[]; /* the innermost first */
};

static inline u64 fingerprint_add(u64 fingerprint, u64 word)
{
	fingerprint = (fingerprint ^ word) * FINGERPRINT_FACTOR;
	return fingerprint ^ fingerprint >> 32;
}
