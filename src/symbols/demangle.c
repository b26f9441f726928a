#include "symbols/demangle.h"

#include <ctype.h>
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
/* For the estimate of a D name's length, which is far too high for most. */
#define D_ESTIMATE_LIMIT (4 * MIB)

typedef int demangler(const char *name, int options, demangle_callbackref write, void *context);

struct sink {
	struct buffer *output;
	size_t start;
	jmp_buf too_long;
};

/* libiberty's D demangler calls this. Its own would bring a second xmalloc() along. */
void *xrealloc(void *memory, size_t size);

void *xrealloc(void *memory, size_t size)
{
	return xreallocarray(memory, size, 1);
}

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

/* How far back the reference after a `Q` points: base 26, with the last digit in lower case. */
static size_t d_reference_distance(const char *digits)
{
	size_t distance = 0;

	for (; isupper((u8)*digits) && distance < MANGLED_LIMIT; digits++)
		distance = distance * 26 + (size_t)(*digits - 'A');
	return islower((u8)*digits) ? distance * 26 + (size_t)(*digits - 'a') : 0;
}

/*
 * libiberty's D demangler cannot be stopped halfway. A reference to a type repeats at most all
 * that lies between the two.
 */
static bool d_name_stays_short(const char *name)
{
	size_t length = strlen(name);
	AUTO_FREE u64 *before = xcalloc(length + 1, sizeof(*before));

	for (size_t at = 0; at < length && before[at] <= D_ESTIMATE_LIMIT; at++) {
		size_t distance = name[at] == 'Q' ? d_reference_distance(name + at + 1) : 0;
		size_t target = distance <= at ? at - distance : at;
		u64 repeated = isdigit((u8)name[target])
				       ? MIN(strtoull(name + target, NULL, 10), length)
				       : before[at] - before[target];

		before[at + 1] = before[at] + 1 + (target < at ? repeated : 0);
	}
	return before[length] && before[length] <= D_ESTIMATE_LIMIT;
}

/* Only qualifiers follow a function's parameters, and a template's arguments follow a `!`. */
static size_t d_length_without_parameters(const char *text)
{
	const char *at = strrchr(text, ')');

	if (!at || strchr(at, '.'))
		return strlen(text);
	for (size_t depth = 0; at > text; at--) {
		depth += (size_t)((*at == ')') - (*at == '('));
		if (!depth)
			return at[-1] == '!' ? strlen(text) : (size_t)(at - text);
	}
	return strlen(text);
}

static int demangle_d(const char *name, int options, demangle_callbackref write, void *context)
{
	AUTO_FREE char *text = d_name_stays_short(name) ? dlang_demangle(name, options) : NULL;

	/* `write` would leave by longjmp(), and so leak the text. */
	if (!text || strlen(text) > READABLE_LIMIT)
		return false;
	write(text, options & DMGL_PARAMS ? strlen(text) : d_length_without_parameters(text),
	      context);
	return true;
}

/* OCaml 5.1 has a dot after the module, as C compilers have before a suffix such as `.cold`. */
static bool is_ocaml_name(const char *name)
{
	const char *stamp = strrchr(name, '_');
	bool has_stamp = stamp && stamp[1] && !stamp[1 + strspn(stamp + 1, "0123456789")];

	return isupper((u8)name[strlen(OCAML_PREFIX)]) &&
	       (strstr(name, "__") || ends_with(name, ".entry") ||
		(has_stamp && strchr(name, '.')));
}

/* The number at the end stays, as it alone tells anonymous functions apart. */
static int demangle_ocaml(const char *name, int options UNUSED, demangle_callbackref write,
			  void *context)
{
	if (!is_ocaml_name(name))
		return false;
	for (name += strlen(OCAML_PREFIX); *name; name++) {
		char shown = *name;

		if (starts_with(name, "__")) {
			shown = '.';
			name++;
		} else if (*name == '$' && isxdigit((u8)name[1]) && isxdigit((u8)name[2])) {
			shown = (char)strtoul((char[]){ name[1], name[2], 0 }, NULL, 16);
			name += 2;
		}
		if (iscntrl((u8)shown))
			return false;
		write(&shown, 1, context);
	}
	return true;
}

static bool run_by_prefix(const char *name, int options, struct buffer *output)
{
	if (starts_with(name, OCAML_PREFIX))
		return run(demangle_ocaml, name, options, output);
	if (starts_with(name, "_D"))
		return run(demangle_d, name, options, output);
	/* Rust first, as its older mangling is also valid C++. */
	return run(rust_demangle_callback, name, 0, output) ||
	       run(cplus_demangle_v3_callback, name, options | DMGL_NO_RECURSE_LIMIT, output);
}

bool demangle_any_language(const char *name, bool parameter_lists, struct buffer *output)
{
	size_t length = strcspn(name, "@");

	if (!may_be_mangled(name) || length > MANGLED_LIMIT)
		return false;

	AUTO_FREE char *bare = xstrndup(name, length);

	if (!run_by_prefix(bare, parameter_lists ? DMGL_PARAMS | DMGL_ANSI : 0, output))
		return false;
	/* A version is dropped, as perf drops it. */
	if (ends_with(name, "@plt"))
		buffer_string(output, "@plt");
	return true;
}
