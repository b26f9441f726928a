/*
 * The paths that a thread passes to a call. They come in events of their own: a probe on the
 * kernel's getname_flags(), or the syscalls:sys_enter_* of a kernel that copies strings there.
 */
#pragma once

#include "profile/syscalls/call.h"
#include "profile/trace_fields.h"

/* Zeroed for an event that tells no paths. */
struct path_source {
	const struct trace_format *format;
	struct number_field number; /* of the call; absent in the probe */
	struct {
		const struct trace_field *text;
		struct number_field pointer; /* absent in perf's probe */
	} paths[3];
	unsigned count;
};

struct told_path {
	u64 pointer;
	s64 number; /* -1 from the probe */
	char *text;
};

typedef VEC(struct told_path) told_path_list;

struct path_source path_source_of(const struct trace_format *format);
void told_paths_add(told_path_list *told, const struct path_source *source, struct bytes raw);
/* NULL unless it is certain which of them that argument is. */
const char *told_paths_find(const told_path_list *told, const struct syscall *call,
			    const struct syscall_argument *argument);
void told_paths_clear(told_path_list *told);
