#include "views/doctor/runtimes.h"

#include "base/text.h"

#define OR_UNWIND ", or record JDK 11 to 25 with --call-graph unwind"
#define V8_STACKS "record with -g: V8 keeps frame pointers, and has no unwind rules"

/* Those that generate code only on request come last, since they often embed another. */
static const struct runtime_advice runtimes[] = {
	{ "java", "libjvm", NULL,
	  "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit" OR_UNWIND,
	  "run java with -XX:+PreserveFramePointer" OR_UNWIND,
	  .pointer_flag = "+PreserveFramePointer" },
	{ "dotnet", "libcoreclr", NULL, "run it with DOTNET_PerfMapEnabled=1",
	  "record with -g: .NET keeps frame pointers, and has no unwind rules", true },
	{ "deno", NULL, NULL, "run deno with --v8-flags=--perf-basic-prof", V8_STACKS, true },
	{ "node", "libnode", "Builtins_", "run node with --perf-basic-prof", V8_STACKS, true },
	{ "beam", NULL, NULL, "run erl with +JPperf true",
	  "run erl with +JPperf true, and record with -g", .pointer_flag = "+JPperf" },
	{ "ruby", "libruby", NULL, "run ruby 3.3 or later with --yjit-perf",
	  "run ruby 3.3 or later with --yjit-perf, and record with -g",
	  .pointer_flag = "--yjit-perf" },
	{ "python", "libpython", "py::", "run python with -X perf",
	  "run python 3.13 or later with -X perf_jit, let it exit by itself, and record with "
	  "--call-graph unwind; or build it with -fno-omit-frame-pointer" },
};

const struct runtime_advice unknown_runtime = {
	.for_names = "have the runtime write /tmp/perf-PID.map or a jitdump",
	.for_stacks = "have the runtime keep frame pointers in the code that it generates, and "
		      "record with -g",
};

/* "python3.13" and "libnode.so.115" are of their runtimes, and "node_exporter" is not. */
static bool has_stem(const char *name, const char *stem)
{
	return stem && starts_with(name, stem) && strchr(".0123456789", name[strlen(stem)]);
}

static const struct runtime_advice *runtime_of_file(const struct dso *dso)
{
	for (size_t i = 0; dso && dso->kind == DSO_FILE && i < ARRAY_SIZE(runtimes); i++)
		if (has_stem(dso->short_name, runtimes[i].program) ||
		    has_stem(dso->short_name, runtimes[i].library))
			return &runtimes[i];
	return NULL;
}

const struct runtime_advice *runtime_at(const struct location *location)
{
	for (size_t i = 0; location->symbol && i < ARRAY_SIZE(runtimes); i++)
		if (runtimes[i].symbol && starts_with(location->symbol->name, runtimes[i].symbol))
			return &runtimes[i];
	return runtime_of_file(location->dso);
}

const struct runtime_advice *runtime_likelier(const struct runtime_advice *one,
					      const struct runtime_advice *other)
{
	return !one || (other && other < one) ? other : one;
}

static void consider_mapping(void *context, const struct mapping *mapping)
{
	const struct runtime_advice **found = context;

	*found = runtime_likelier(*found, runtime_of_file(mapping->dso));
}

const struct runtime_advice *runtime_in(const struct address_space *space)
{
	const struct runtime_advice *found = NULL;

	mapping_tree_visit(space->mappings, consider_mapping, &found);
	return found;
}
