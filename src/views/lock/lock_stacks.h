/* What a stack says about a wait: which kind of lock it is on, and which code asked for it. */
#pragma once

#include "base/buffer.h"
#include "profile/sample.h"

enum wait_kind {
	WAIT_MUTEX,
	WAIT_RWLOCK,
	WAIT_CONDITION,
	WAIT_JOIN,
	WAIT_SEMAPHORE,
	WAIT_BARRIER,
	WAIT_FUTEX, /* of some other use */
	WAIT_KERNEL
};

/* By the names of the innermost user frames; WAIT_FUTEX if they do not tell. */
enum wait_kind wait_kind_of_stack(const struct sample *sample, bool *is_writer);

/* "take (queue.c:31) <- worker <- main": user frames, from the caller of the locking function. */
void describe_user_stack(const struct sample *sample, unsigned depth, struct buffer *out);
/* The same for the kernel's frames. With a `depth` of 0: "function+0x1c", for the first alone. */
void describe_kernel_stack(const struct sample *sample, unsigned depth, struct buffer *out);

/* perf's word for the flags of lock:contention_begin, such as "rwsem:W". */
const char *kernel_lock_type(u32 flags);
