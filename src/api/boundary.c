#include "api/boundary.h"

#include <pthread.h>
#include <unistd.h>

#define LARGEST_STRUCT 4096

const char *afar_version(void)
{
	return AFAR_VERSION;
}

const char *afar_error_message(const struct afar_error *error)
{
	return ((const struct error *)error)->message;
}

int afar_error_code(const struct afar_error *error)
{
	return MAX(((const struct error *)error)->system_code, 0);
}

void afar_error_free(struct afar_error *error)
{
	error_free((struct error *)error);
}

struct error *copy_sized(void *known, size_t size, const void *given, const char *name)
{
	size_t given_size = given ? *(const size_t *)given : 0;

	memset(known, 0, size);
	if (!given)
		return NULL;
	if (given_size < sizeof(size_t) || given_size > LARGEST_STRUCT ||
	    given_size % sizeof(size_t))
		return error_new("%s.size is %zu; set it to sizeof(struct %s)", name, given_size,
				 name);
	for (size_t at = size; at < given_size; at++)
		if (((const u8 *)given)[at])
			return error_new("%s sets a member that libafar %s does not know", name,
					 AFAR_VERSION);
	memcpy(known, given, MIN(size, given_size));
	return NULL;
}

struct error *check_owner(pid_t owner)
{
	if (owner == getpid())
		return NULL;
	return error_new("this handle belongs to process %d; after a fork, open another", owner);
}

struct error *choose_measurement(const char *events, const struct afar_target *given,
				 struct event_list *event_list, struct target *target)
{
	struct afar_target wanted;

	TRY(copy_sized(&wanted, sizeof(wanted), given, "afar_target"));
	if (!!wanted.pid + !!wanted.tid + !!wanted.cpus > 1)
		return error_new("pid, tid and cpus exclude each other");
	if (wanted.pid < 0 || wanted.tid < 0)
		return error_new("a pid or a tid cannot be negative");
	if (!events || !*events)
		return error_new("no event is named");
	event_list->keeps_file_limit = event_list->leaves_no_mount = true;
	TRY(event_list_add(event_list, arena_strdup(&event_list->arena, events)));

	AUTO_FREE char *id = xasprintf("%d", wanted.tid ?: wanted.pid ?: getpid());
	const struct target_options options = { .pids = wanted.tid || wanted.cpus ? NULL : id,
						.tids = wanted.tid ? id : NULL,
						.cpus = wanted.cpus };

	return target_resolve(&options, 0, target);
}
