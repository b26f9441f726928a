#include "probe/events.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "probe/syntax.h"
#include "sys/kernel_file.h"
#include "sys/signals.h"

#define LARGEST_EVENT_LIST (64 * MIB)
#define ERROR_MARK ": error: "
/* How tracefs's README announces, since Linux 5.4, that an event can have several sites. */
#define SEVERAL_SITES_MARK "Create/append/"

static const char *list_name(enum probe_target_kind kind)
{
	return kind == TARGET_PROGRAM ? "uprobe_events" : "kprobe_events";
}

static struct error *read_list(const char *folder, enum probe_target_kind kind, struct arena *arena,
			       definition_list *existing)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, list_name(kind));
	CLEANUP(file_release) struct file_content text = { 0 };

	if (access(path, F_OK) && errno == ENOENT)
		return NULL;
	TRY(file_read(path, LARGEST_EVENT_LIST, &text));
	return definitions_parse(path, text.bytes, arena, existing);
}

struct error *events_read(const char *folder, struct arena *arena, definition_list *existing)
{
	TRY(read_list(folder, TARGET_KERNEL, arena, existing));
	return read_list(folder, TARGET_PROGRAM, arena, existing);
}

static bool has_event(const definition_list *list, const struct probe_definition *wanted)
{
	vec_for_each(definition, list)
		if (is_same_event(definition, wanted))
			return true;
	return false;
}

static const char *free_name(const definition_list *existing, const definition_list *definitions,
			     struct probe_definition candidate, struct arena *arena)
{
	const char *stem = candidate.event;

	for (unsigned number = 1;
	     has_event(existing, &candidate) || has_event(definitions, &candidate); number++) {
		AUTO_FREE char *suffix = xasprintf("_%u", number);

		candidate.event = arena_printf(
			arena, "%.*s%s", (int)(LONGEST_EVENT_NAME - strlen(suffix)), stem, suffix);
	}
	return candidate.event;
}

struct error *events_choose_names(const char *folder, const definition_list *existing, bool force,
				  struct arena *arena, definition_list *definitions)
{
	AUTO_FREE char *manual = kernel_file_text("%s/README", folder);
	bool has_one_site_each = manual && !strstr(manual, SEVERAL_SITES_MARK);

	vec_for_each(definition, definitions) {
		struct probe_definition old = *definition;

		if (!has_event(existing, &old))
			continue;
		if (!force && !old.may_be_renamed)
			return error_new(
				"the event %s:%s exists already; remove it with -d, or add another "
				"with -f or NAME=",
				old.group, old.event);

		const char *name = free_name(existing, definitions, old, arena);

		vec_for_each(site, definitions)
			if (is_same_event(site, &old))
				site->event = name;
	}
	vec_for_each(definition, definitions)
		if (has_one_site_each && !is_first_of_event(definitions, definition))
			definition->event = free_name(existing, definitions, *definition, arena);
	return NULL;
}

/* Opening with O_TRUNC would remove every probe. */
static struct error *send(const char *folder, enum probe_target_kind kind,
			  const struct buffer *line)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, list_name(kind));
	CLEANUP(close_variable) int fd = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT)
		return error_new(
			"%s is missing: this kernel was built without CONFIG_%cPROBE_EVENTS", path,
			kind == TARGET_PROGRAM ? 'U' : 'K');
	if (fd < 0)
		return error_system("%s", path);
	return write_all(fd, line->data, line->size, path);
}

struct error *events_remove(const char *folder, const struct probe_definition *definition)
{
	CLEANUP(buffer_free) struct buffer line = { 0 };

	buffer_printf(&line, "-:%s/%s\n", definition->group, definition->event);

	struct error *error = send(folder, definition->kind, &line);

	if (error && error->system_code == EBUSY) {
		error_free(error);
		error = error_new("it is in use; stop what records or traces it");
	}
	return error_wrap(error, "cannot remove %s:%s", definition->group, definition->event);
}

/* The reason in the last entry of error_log, if that is about `line`. The caller frees it. */
static char *logged_reason(const char *folder, const char *line)
{
	AUTO_FREE char *log = kernel_file_text("%s/error_log", folder);
	const char *last = NULL;

	for (const char *at = log; at && (at = strstr(at, ERROR_MARK));)
		last = at += strlen(ERROR_MARK);
	return last && strstr(last, line) ? xstrndup(last, strcspn(last, "\n")) : NULL;
}

static const char *hint_for(const struct probe_definition *definition, int code)
{
	if (code == EILSEQ)
		return "; no instruction starts there";
	if (definition->kind == TARGET_PROGRAM)
		return "";
	if (code == EINVAL)
		return "; it may be in code that cannot be probed (notrace, noinstr or "
		       "blacklisted)";
	return code == ENOENT ? "; the kernel may lack a symbol that it names" : "";
}

static struct error *add_one(const char *folder, const struct probe_definition *definition)
{
	CLEANUP(buffer_free) struct buffer line = { 0 };

	definition_write(definition, &line);

	struct error *error = send(folder, definition->kind, &line);

	if (!error || !error->system_code)
		return error;
	line.size--;

	int code = error->system_code;
	AUTO_FREE char *reason = logged_reason(folder, buffer_text(&line));
	bool is_vague = !reason || starts_with(reason, "Failed to register");

	error_free(error);
	return error_new("the kernel refused '%s': %s%s", buffer_text(&line),
			 is_vague ? strerror(code) : reason,
			 is_vague ? hint_for(definition, code) : "");
}

static struct error *take_back(const char *folder, const definition_list *definitions, size_t added,
			       struct error *cause)
{
	for (size_t i = 0; i < added; i++) {
		const struct probe_definition *definition = &definitions->items[i];
		struct error *error = is_first_of_event(definitions, definition)
					      ? events_remove(folder, definition)
					      : NULL;

		if (error)
			cause = error_wrap(cause, "%s, after this", error->message);
		error_free(error);
	}
	return cause;
}

struct error *events_add(const char *folder, const definition_list *definitions)
{
	BLOCK_SIGNALS; /* Ctrl-C must not leave half of them either */
	for (size_t added = 0; added < definitions->count; added++) {
		struct error *error = add_one(folder, &definitions->items[added]);

		if (error)
			return take_back(folder, definitions, added, error);
	}
	return NULL;
}
