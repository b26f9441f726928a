#include "sys/tracefs.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

#include "base/wildcard.h"
#include "sys/kernel_file.h"
#include "sys/signals.h"

#define USUAL_FOLDER "/sys/kernel/tracing"

static struct error *explain_access(const char *folder, const char *path)
{
	if (errno != EACCES && errno != EPERM)
		return error_system("%s", path);
	return error_new("no permission to read %s: run as root, or give your group access with "
			 "`mount -o remount,mode=750,gid=GROUP %s`",
			 path, folder);
}

static int mount_in_usual_folder(void)
{
	return mount("tracefs", USUAL_FOLDER, "tracefs", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
}

/* Before Linux 4.1 there is only this. Since then, the first look into it mounts tracefs there. */
static char *folder_in_debugfs(void)
{
	AUTO_FREE char *debugfs = mount_point_of("debugfs", NULL);

	return debugfs ? xasprintf("%s/tracing", debugfs) : NULL;
}

static struct error *explain_mount(int code)
{
	if (code == EPERM || code == EACCES)
		return error_new("tracefs is not mounted: run "
				 "`mount -t tracefs tracefs " USUAL_FOLDER "` as root");
	errno = code;
	return error_system("cannot mount tracefs, which needs sysfs on /sys and a kernel with "
			    "CONFIG_EVENT_TRACING, on " USUAL_FOLDER);
}

static struct error *give_if_readable(const char *found, char **folder)
{
	AUTO_FREE char *events = xasprintf("%s/events", found);

	if (faccessat(AT_FDCWD, events, R_OK | X_OK, AT_EACCESS))
		return explain_access(found, events);
	*folder = xstrdup(found);
	return NULL;
}

/* A board may have no program that could mount it. */
struct error *tracefs_find(char **folder)
{
	AUTO_FREE char *found = mount_point_of("tracefs", NULL) ?: folder_in_debugfs();

	if (!found && mount_in_usual_folder())
		return explain_mount(errno);
	return give_if_readable(found ?: USUAL_FOLDER, folder);
}

struct hidden_mount {
	DIR *root;
	int code;
};

/* The thread's mount namespace ends with it, and the open folder keeps the mount alive. */
static void *mount_in_own_namespace(void *context)
{
	struct hidden_mount *hidden = context;

	if (unshare(CLONE_NEWNS) || mount(NULL, "/sys", NULL, MS_REC | MS_PRIVATE, NULL) ||
	    mount_in_usual_folder() || !(hidden->root = opendir(USUAL_FOLDER)))
		hidden->code = errno;
	return NULL;
}

static struct hidden_mount mount_hidden(void)
{
	struct hidden_mount hidden = { 0 };
	pthread_t thread;

	/* The handlers of a library's host must not run in that namespace. */
	BLOCK_SIGNALS;

	int code = pthread_create(&thread, NULL, mount_in_own_namespace, &hidden);

	if (code)
		return (struct hidden_mount){ .code = code };
	pthread_join(thread, NULL);
	return hidden;
}

struct error *tracefs_borrow(char **folder, DIR **holder)
{
	AUTO_FREE char *found = mount_point_of("tracefs", NULL);
	struct hidden_mount hidden = found ? (struct hidden_mount){ 0 } : mount_hidden();

	*holder = hidden.root;
	if (hidden.root)
		found = xasprintf("/proc/self/fd/%d", dirfd(hidden.root));
	else if (hidden.code == ENOENT || hidden.code == ENODEV)
		found = folder_in_debugfs();
	return found ? give_if_readable(found, folder) : explain_mount(hidden.code);
}

static void match_in_system(const char *folder, const char *system, const char *pattern,
			    struct arena *arena, tracepoint_list *matches)
{
	AUTO_FREE string_list names = { 0 };

	kernel_folder_names(arena, &names, "%s/events/%s", folder, system);
	vec_for_each(name, &names) {
		if (!wildcard_matches(pattern, *name))
			continue;

		AUTO_FREE char *id = xasprintf("%s/events/%s/%s/id", folder, system, *name);

		if (!access(id, F_OK))
			vec_push(matches, (struct tracepoint_name){ system, *name });
	}
}

void tracefs_match(const char *folder, const char *system_pattern, const char *name_pattern,
		   struct arena *arena, tracepoint_list *matches)
{
	AUTO_FREE string_list systems = { 0 };

	kernel_folder_names(arena, &systems, "%s/events", folder);
	vec_for_each(system, &systems)
		if (wildcard_matches(system_pattern, *system))
			match_in_system(folder, *system, name_pattern, arena, matches);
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
