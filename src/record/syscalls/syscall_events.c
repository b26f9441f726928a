#include "record/syscalls/syscall_events.h"

#include "arch/syscalls/abis.h"
#include "arch/syscalls/named_numbers.h"
#include "base/buffer.h"
#include "sys/ids.h"
#include "sys/kernel_file.h"

#define NO_STACK "/call-graph=no/"
#define LONGEST_FILTER 4000 /* the kernel takes a page */

/* Without these, a descriptor would keep its name when another file has taken its number. */
static const char descriptor_calls[] = " open openat openat2 creat close close_range dup dup2 dup3 "
				       "fcntl fcntl64 clone unshare ";
/* Closing each of their events takes the kernel about 40 ms, so rare ones are left out. */
static const char common_path_calls[] =
	" open openat openat2 creat execve access faccessat faccessat2 newfstatat statx statfs "
	"readlink readlinkat chdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2 ";

static bool is_listed(const char *name, const char *names)
{
	AUTO_FREE char *word = xasprintf(" %s ", name);

	return strstr(names, word);
}

static bool is_recorded(const struct syscall_events *events, const char *name)
{
	return call_choice_takes(&events->choice, name) ||
	       (events->has_paths && is_listed(name, descriptor_calls));
}

/*
 * One number can be two calls, for 64-bit and for 32-bit tasks, so the reader must choose again.
 * An exec or a sigreturn can return under -1, and on POWER, where 0 is a rare call, under 0.
 */
static void write_filter(const struct syscall_events *events, bool is_for_returns,
			 struct buffer *filter)
{
	CLEANUP(id_set_free) id_set numbers = { 0 };
	bool loses_number = false;

	for (const char *const *lists = native_syscall_lists; *lists; lists++) {
		const char *list = *lists;

		for (struct named_number call = { 0 }; named_number_next(&list, &call);) {
			if (!is_recorded(events, call.name))
				continue;
			id_set_add(&numbers, (s32)call.value);
			loses_number |=
				is_listed(call.name, " execve execveat rt_sigreturn sigreturn ");
		}
	}
	if (is_for_returns && loses_number) {
		id_set_add(&numbers, -1);
		if (starts_with(native_syscall_lists[0], "0:restart_syscall"))
			id_set_add(&numbers, 0);
	}
	for (size_t first = 0, last = 0; first < numbers.count; first = ++last) {
		while (last + 1 < numbers.count &&
		       numbers.items[last + 1] == numbers.items[last] + 1)
			last++;
		buffer_printf(filter, first == last ? "%sid==%d" : "%s(id>=%d&&id<=%d)",
			      first ? "||" : "", numbers.items[first], numbers.items[last]);
	}
}

static struct error *add_raw_event(const struct syscall_events *events,
				   struct event_list *event_list, bool is_for_returns)
{
	CLEANUP(buffer_free) struct buffer filter = { 0 };

	TRY(event_list_add(event_list, is_for_returns ? "raw_syscalls:sys_exit"
						      : "raw_syscalls:sys_enter" NO_STACK));
	if (!call_choice_is_made(&events->choice))
		return NULL;
	write_filter(events, is_for_returns, &filter);
	if (!filter.size)
		return error_new("-e leaves no system call to record");
	if (filter.size > LONGEST_FILTER)
		return error_new("-e names more calls than a filter of %d bytes holds",
				 LONGEST_FILTER);
	return event_list_add_filter(event_list, buffer_text(&filter));
}

/* Since Linux 6.19 the event of each call holds its paths, in fields such as __filename_val. */
static struct error *add_calls_with_paths(const struct syscall_events *events,
					  struct event_list *event_list)
{
	AUTO_FREE char *names = xstrdup(common_path_calls + 1);

	for (char *rest = names, *name; *(name = strsep(&rest, " ") ?: "");) {
		if (!is_recorded(events, name))
			continue;

		AUTO_FREE char *id = kernel_file_text("%s/events/syscalls/sys_enter_%s/id",
						      event_list->tracefs, name);
		AUTO_FREE char *event = xasprintf(
			"syscalls:sys_enter_%s/call-graph=no,name=" PATH_EVENT_PREFIX "%s/", name,
			name);

		if (id)
			TRY(event_list_add(event_list, event));
	}
	return NULL;
}

static bool kernel_copies_paths(const char *tracefs)
{
	AUTO_FREE char *format =
		kernel_file_text("%s/events/syscalls/sys_enter_openat/format", tracefs);

	return format && strstr(format, "__filename_val");
}

struct error *syscall_events_add(struct syscall_events *events, struct event_list *event_list)
{
	TRY(event_list_find_tracefs(event_list));

	bool has_probe = !events->no_paths && path_probe_add(&events->probe, event_list->tracefs);

	events->has_paths =
		has_probe || (!events->no_paths && kernel_copies_paths(event_list->tracefs));
	TRY(add_raw_event(events, event_list, false));
	TRY(add_raw_event(events, event_list, true));
	if (has_probe)
		return event_list_add(event_list, arena_printf(&event_list->arena, "%s" NO_STACK,
							       events->probe.event));
	return events->has_paths ? add_calls_with_paths(events, event_list) : NULL;
}

void syscall_events_free(struct syscall_events *events)
{
	path_probe_remove(&events->probe);
	call_choice_free(&events->choice);
}
