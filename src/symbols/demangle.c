#include "symbols/demangle.h"

#include <setjmp.h>

/* Keeps out libiberty.h, whose allocation functions have the names of ours. */
#define LIBIBERTY_H
#include <libiberty/ansidecl.h>
#include <libiberty/demangle.h>

#include "base/text.h"

/* libiberty needs stack in proportion to the name. Its own limit refuses real template names. */
#define MANGLED_LIMIT (4 * KIB)
/* Back-references let a short name grow exponentially. */
#define READABLE_LIMIT (64 * KIB)

typedef int demangler(const char *name, int options, demangle_callbackref write, void *context);

struct sink {
	struct buffer *output;
	size_t start;
	jmp_buf too_long;
};

static void append(const char *text, size_t length, void *context)
{
	struct sink *sink = context;

	if (sink->output->size - sink->start + length > READABLE_LIMIT)
		longjmp(sink->too_long, 1);
	buffer_add(sink->output, text, length);
}

static bool run(demangler *function, const char *name, int options, struct buffer *output)
{
	struct sink sink = { .output = output, .start = output->size };

	if (!setjmp(sink.too_long)) {
		if (function(name, options, append, &sink))
			return true;
	}
	output->size = sink.start;
	return false;
}

bool demangle_with_libiberty(const char *name, bool parameter_lists, struct buffer *output)
{
	size_t length = strcspn(name, "@");
	int options = parameter_lists ? DMGL_PARAMS | DMGL_ANSI : 0;

	if (!may_be_mangled(name) || length > MANGLED_LIMIT)
		return false;

	AUTO_FREE char *bare = xstrndup(name, length);

	/* Rust first, as its older mangling is also valid C++. */
	if (!run(rust_demangle_callback, bare, 0, output) &&
	    !run(cplus_demangle_v3_callback, bare, options | DMGL_NO_RECURSE_LIMIT, output))
		return false;
	/* A version is dropped, as perf drops it. */
	if (ends_with(name, "@plt"))
		buffer_string(output, "@plt");
	return true;
}
