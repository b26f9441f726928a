#include "unwind/go_frames.h"

#include "base/text.h"

static enum go_role role_by_name(const struct function_bounds *function)
{
	static const char *const switchers[] = {
		"runtime.systemstack", "runtime.mcall",
		"runtime.morestack",   "runtime.asmcgocall",
		"runtime.cgocallback", "runtime.cgocallback_gofunc",
		"runtime.gogo",        "gogo",
		"runtime.clone",       "runtime.nanotime",
		"runtime.nanotime1",   "runtime.walltime",
		"runtime.walltime1",   "time.now",
	};

	for (size_t i = 0; function && i < ARRAY_SIZE(switchers); i++) {
		if (!starts_with(function->name, switchers[i]))
			continue;

		const char *suffix = function->name + strlen(switchers[i]);

		if (!*suffix || !strcmp(suffix, ".abi0"))
			return GO_SWITCHES_STACK;
	}
	return GO_ORDINARY;
}

enum go_role go_role_at(struct go_frames *go, struct bounds_table *bounds,
			const struct binary *binary, u64 address)
{
	struct go_function function;

	if (once_begin(&go->sought)) {
		go_table_open(&go->table, binary->image);
		go->goes_by_names =
			!go->table.count &&
			elf_find_section(binary->image ?: binary->debug, ".note.go.buildid");
		once_end(&go->sought);
	}
	if (go->goes_by_names)
		return role_by_name(bounds_at(bounds, binary, address));
	if (!go_function_find(&go->table, address, &function))
		return GO_ORDINARY;
	/* Go's own tracebacks end at its signal handler, but the interrupted code lies beyond. */
	if (function.flags & GO_TOP_FRAME && strcmp(function.name, "runtime.sigtramp") != 0)
		return GO_ROOT;
	return function.flags & GO_WRITES_STACK_POINTER ? GO_SWITCHES_STACK : GO_ORDINARY;
}
