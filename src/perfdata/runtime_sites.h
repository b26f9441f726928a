/*
 * How a recording holds the frames of a runtime such as CPython: the call chain has a made-up
 * address, and an ATTACHMENT_RUNTIME_SITES says what it stands for. See docs/format.md.
 */
#pragma once

#include "perfdata/encoder.h"

/* No processor runs code at these addresses. Sites of one function differ only in the low bits. */
#define SITE_ADDRESS_MARK BIT(62)
#define SITE_FUNCTION_SHIFT 20
#define SITE_FUNCTION_BITS 40
#define MOST_SITE_CALLS 256

static inline bool is_site_address(u64 address)
{
	return (address >> (SITE_FUNCTION_SHIFT + SITE_FUNCTION_BITS)) ==
	       SITE_ADDRESS_MARK >> (SITE_FUNCTION_SHIFT + SITE_FUNCTION_BITS);
}

struct runtime_call {
	const char *function, *file; /* "" if unknown */
	u32 line;                    /* 0 if unknown */
};

/* The native code that runs a site. Its frames are folded away in the stacks that have the site. */
struct interpreter_code {
	const char *path; /* as mapped; "" for none */
	u64 start, end;   /* offsets in that file */
};

/* A place in a function, with the calls that were inlined there. */
struct runtime_site {
	const char *runtime; /* shown in place of a file's name, such as "[python]" */
	struct interpreter_code interpreter;
	const struct runtime_call *calls; /* the innermost first; the last was not inlined */
	u32 call_count;                   /* from 1 to MOST_SITE_CALLS */
};

/* In an attachment, each follows its address, a u64. */
void encode_runtime_site(struct encoder *content, const struct runtime_site *site);
/* False if it is malformed. The site points into `content` and `calls`. */
bool runtime_site_decode(struct cursor *content, struct runtime_site *site,
			 struct runtime_call calls[MOST_SITE_CALLS]);
