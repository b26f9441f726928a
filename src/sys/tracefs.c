#include "sys/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/mount.h>
#include <unistd.h>

#include "sys/kernel_file.h"

#define USUAL_FOLDER "/sys/kernel/tracing"

static struct error *explain_access(const char *folder, const char *path)
{
	if (errno != EACCES && errno != EPERM)
		return error_system("%s", path);
	return error_new("no permission to read %s: run as root, or give your group access with "
			 "`mount -o remount,mode=750,gid=GROUP %s`",
			 path, folder);
}

/* A board may have no program that could mount it. */
static char *find_or_mount(void)
{
	char *tracefs = mount_point_of("tracefs", NULL);

	if (tracefs)
		return tracefs;

	AUTO_FREE char *debugfs = mount_point_of("debugfs", NULL);

	if (debugfs)
		return xasprintf("%s/tracing", debugfs);
	if (mount("tracefs", USUAL_FOLDER, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL))
		return NULL;
	return xstrdup(USUAL_FOLDER);
}

struct error *tracefs_find(char **folder)
{
	AUTO_FREE char *found = find_or_mount();

	if (!found && (errno == EPERM || errno == EACCES))
		return error_new("tracefs is not mounted: run "
				 "`mount -t tracefs tracefs " USUAL_FOLDER "` as root");
	if (!found)
		return error_system("cannot mount tracefs, which needs sysfs on /sys and a kernel "
				    "with CONFIG_EVENT_TRACING, on " USUAL_FOLDER);

	AUTO_FREE char *events = xasprintf("%s/events", found);

	if (faccessat(AT_FDCWD, events, R_OK | X_OK, AT_EACCESS))
		return explain_access(found, events);
	*folder = xstrdup(found);
	return NULL;
}

static void match_in_system(const char *folder, const char *system, const char *pattern,
			    struct arena *arena, tracepoint_list *matches)
{
	string_list names = { 0 };

	kernel_folder_names(arena, &names, "%s/events/%s", folder, system);
	vec_for_each(name, &names) {
		if (fnmatch(pattern, *name, 0))
			continue;

		AUTO_FREE char *id = xasprintf("%s/events/%s/%s/id", folder, system, *name);

		if (!access(id, F_OK))
			vec_push(matches, (struct tracepoint_name){ system, *name });
	}
	vec_free(&names);
}

void tracefs_match(const char *folder, const char *system_pattern, const char *name_pattern,
		   struct arena *arena, tracepoint_list *matches)
{
	string_list systems = { 0 };

	kernel_folder_names(arena, &systems, "%s/events", folder);
	vec_for_each(system, &systems)
		if (!fnmatch(system_pattern, *system, 0))
			match_in_system(folder, *system, name_pattern, arena, matches);
	vec_free(&systems);
}

struct error *tracefs_id(const char *folder, const struct tracepoint_name *tracepoint, u64 *id)
{
	AUTO_FREE char *path =
		xasprintf("%s/events/%s/%s/id", folder, tracepoint->system, tracepoint->name);
	s64 number;

	if (!kernel_file_number(&number, "%s", path))
		return explain_access(folder, path);
	*id = (u64)number;
	return NULL;
}
