#include "record/flight/call_probes.h"

#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "probe/events.h"
#include "probe/points/calls.h"
#include "remote/served.h"
#include "sys/proc.h"
#include "sys/tracefs.h"

#define GROUP_PREFIX "afar_when_" /* and the recorder's pid */
#define MOST_SITES 128
#define MOST_KERNEL_CALLS 256 /* under way at once; the kernel misses the returns of any more */
/*
 * For a reader of the recording, to tell a program's nested calls apart. The kernel's return probes
 * are not given the stack pointer on every processor, and its interrupts have stacks of their own.
 */
#define STACK_ARGUMENT " sp=$stack"
#define SYMBOL_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_."

/* A recorder that was killed could not remove its own. The kernel keeps those that are in use. */
static struct error *remove_leftovers(struct call_probes *probes)
{
	AUTO_FREE definition_list existing = { 0 };

	TRY(events_read(probes->tracefs, &probes->arena, &existing));
	vec_for_each(definition, &existing) {
		u64 pid;

		if (starts_with(definition->group, GROUP_PREFIX) &&
		    text_to_u64(definition->group + strlen(GROUP_PREFIX), &pid) &&
		    pid <= INT32_MAX && ((s32)pid == getpid() || task_is_gone((s32)pid)))
			error_free(events_remove(probes->tracefs, definition));
	}
	return NULL;
}

static struct error *find_sites(struct probe_target *target, const char *path, const char *function,
				struct warnings *warnings, definition_list *sites)
{
	const struct probe_settings settings = {
		.program = path, .is_live = true, .demangles = true, .most_sites = MOST_SITES
	};

	TRY(probe_target_open(target, &settings, warnings));
	if (elf_find_section(target->binary->image, ".go.buildinfo"))
		return error_new("%s is a Go program, which a return probe would crash", path);

	struct error *error = probe_resolve_calls(target, function, sites);

	if (!error || !is_served())
		return error;
	error_free(error);

	/* The program is stripped here, and the desk may have its symbols. */
	CLEANUP(buffer_free) struct buffer text = { 0 };

	sites->count = 0;
	TRY(served_find_returns(target->file, function, &text));
	return definitions_parse("the desk", buffer_bytes(&text), &target->arena, sites);
}

static struct error *add_sites(struct call_probes *probes, enum probe_target_kind kind,
			       definition_list *sites, const char **entry)
{
	struct arena *arena = &probes->arena;
	const char *group = arena_printf(arena, GROUP_PREFIX "%d", (int)getpid());
	const char *name = arena_printf(arena, "call%zu", probes->added.count / 2);
	const struct probe_definition pair[] = {
		{ false, 0, group, name, kind },
		{ true, 0, group, arena_printf(arena, "%s__return", name), kind },
	};

	vec_for_each(site, sites) {
		site->group = group;
		site->event = pair[!strcmp(site->event, CALL_RETURN_EVENT)].event;
		site->arguments = kind == TARGET_KERNEL ? "" : STACK_ARGUMENT;
	}
	TRY(events_add(probes->tracefs, sites));
	vec_push(&probes->added, pair[0]);
	vec_push(&probes->added, pair[1]);
	*entry = arena_printf(arena, "%s:%s", group, name);
	return NULL;
}

static struct error *add_in_file(struct call_probes *probes, const char *path, const char *function,
				 struct warnings *warnings, const char **entry)
{
	CLEANUP(probe_target_close) struct probe_target target = { 0 };
	AUTO_FREE definition_list sites = { 0 };

	TRY(find_sites(&target, path, function, warnings, &sites));
	return add_sites(probes, TARGET_PROGRAM, &sites, entry);
}

/* The kernel looks the name up itself, in its modules too. */
static struct error *add_in_kernel(struct call_probes *probes, const char *function,
				   const char **entry)
{
	struct probe_definition pair[] = {
		{ false, 0, NULL, CALL_ENTRY_EVENT, TARGET_KERNEL, "", function },
		{ true, MOST_KERNEL_CALLS, NULL, CALL_RETURN_EVENT, TARGET_KERNEL, "", function },
	};

	if (!*function || function[strspn(function, SYMBOL_LETTERS)])
		return error_new("a function of the kernel has a name of letters, digits, _ and .");
	return add_sites(probes, TARGET_KERNEL, &(definition_list){ pair, ARRAY_SIZE(pair) },
			 entry);
}

/* A probe is on a file, so one on another file of that name would never fire. */
static struct error *add_in_process(struct call_probes *probes, s32 pid, const char *function,
				    struct warnings *warnings, const char **entry)
{
	AUTO_FREE char *link = xasprintf("/proc/%d/exe", pid);
	AUTO_FREE char *path = realpath(link, NULL);

	if (!path || !is_same_file(link, path))
		return error_new("the program of process %d is hidden, replaced or in a container",
				 pid);
	return add_in_file(probes, path, function, warnings, entry);
}

struct error *call_probes_add(struct call_probes *probes, const struct trigger *trigger,
			      const struct target *target, const char *program,
			      struct warnings *warnings, const char **entry)
{
	const bool is_machine_timed = trigger->is_only_timed && target->kind == TARGET_CPUS;
	const char *path = trigger->file
				   ?: target->kind == TARGET_COMMAND || is_machine_timed ? program
											 : NULL;
	struct error *error = NULL;

	if (!probes->tracefs) {
		TRY(tracefs_find(&probes->tracefs));
		TRY(remove_leftovers(probes));
	}
	if (trigger->is_in_kernel || (is_machine_timed && !path))
		return add_in_kernel(probes, trigger->subject, entry);
	if (path)
		return add_in_file(probes, path, trigger->subject, warnings, entry);
	vec_for_each(pid, &target->tasks) {
		struct error *own = add_in_process(probes, *pid, trigger->subject, warnings, entry);

		if (!own) {
			error_free(error);
			return NULL;
		}
		error = error_first(error, own);
	}
	return error ?: error_new("with -a or -u, name its file too, as in PATH:FUNCTION");
}

void call_probes_remove(struct call_probes *probes, struct warnings *warnings)
{
	vec_for_each(definition, &probes->added)
		warnings_add_error(warnings, events_remove(probes->tracefs, definition));
	vec_free(&probes->added);
	arena_free(&probes->arena);
	free(probes->tracefs);
}
