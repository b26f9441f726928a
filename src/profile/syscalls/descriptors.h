/* What a process's file descriptors stand for, as far as its system calls tell. */
#pragma once

#include "profile/syscalls/call.h"

/* Zeroed when none is known. */
struct descriptor_table {
	struct map by_number;
	bool are_untracked; /* another process may change them, or its threads have their own */
};

/* NULL if it is unknown. */
const char *descriptors_name(const struct descriptor_table *descriptors, s32 fd);
/* NULL for a `name` that is unknown. */
void descriptors_set(struct descriptor_table *descriptors, s32 fd, const char *name,
		     bool survives_exec);

/* A descriptor is free for other threads before its close returns. */
void descriptors_follow_entry(struct descriptor_table *descriptors, const struct syscall *call);
void descriptors_follow_return(struct descriptor_table *descriptors, const struct syscall *call);
void descriptors_follow_exec(struct descriptor_table *descriptors);
void descriptors_copy(struct descriptor_table *copy, const struct descriptor_table *descriptors);
/* Forgets all, and frees their memory. */
void descriptors_clear(struct descriptor_table *descriptors);
