/* What a user writes: probe points, their arguments and ranges of lines. */
#pragma once

#include <string.h>

#include "base/arena.h"
#include "base/error.h"

/* The kernel's limits. */
#define MOST_PROBE_ARGUMENTS 128
#define LONGEST_EVENT_NAME 63
#define LONGEST_ARGUMENT_NAME 32
#define LONGEST_DEFINITION 4094

enum point_kind {
	POINT_ENTRY,
	POINT_RETURN,
	POINT_OFFSET, /* `number` bytes into the function */
	POINT_LINE, /* `number` counts from the function's first line, or without one the file's */
	POINT_PATTERN, /* the lines that match `pattern` */
	POINT_ADDRESS, /* `number` */
	POINT_MARKER   /* `function` names an SDT marker, and `file` its provider */
};

struct probe_point {
	enum point_kind kind;
	const char *text;
	const char *function, *file, *pattern; /* each may be NULL */
	u64 number;
};

enum access_kind {
	ACCESS_DOT,
	ACCESS_ARROW,
	ACCESS_INDEX
};

struct access {
	enum access_kind kind;
	const char *member;
	s64 index;
};

enum argument_kind {
	ARGUMENT_VARIABLE,
	ARGUMENT_PARAMETERS,
	ARGUMENT_ALL_VARIABLES,
	ARGUMENT_RAW /* in the kernel's own syntax */
};

struct probe_argument {
	enum argument_kind kind;
	const char *text;
	const char *name; /* given or made up; NULL only for those that are no variable */
	const char *variable;
	const struct access *accesses;
	size_t access_count;
	const char *cast; /* or NULL */
	bool is_in_user_memory;
};

struct probe_request {
	const char *group, *event; /* NULL unless given */
	struct probe_point point;
	const struct probe_argument *arguments;
	size_t argument_count;
};

/* What -L takes. The numbers count as in POINT_LINE. */
struct line_request {
	const char *function, *file;
	u32 first, last; /* `last` is UINT32_MAX if open */
};

/* The results live in `arena`. */
struct error *probe_request_parse(const char *text, struct arena *arena,
				  struct probe_request *request);
struct error *line_request_parse(const char *text, struct arena *arena,
				 struct line_request *request);

/* How many characters at the start of `text` form a C identifier. */
size_t identifier_length(const char *text);
/* `what` is for the message, such as "an event". */
struct error *check_probe_name(const char *name, const char *what, size_t longest);

static inline bool has_wildcard(const char *text)
{
	return strpbrk(text, "*?[");
}
