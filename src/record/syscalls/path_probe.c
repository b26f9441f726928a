#include "record/syscalls/path_probe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/retry.h"
#include "record/machine.h"
#include "sys/signals.h"

/* perf's name for such a probe, and its field. A struct filename starts with the kernel's copy. */
#define PROBE_NAME "afar_%d/vfs_getname_%d"
#define DEFINITION "r%d:" PROBE_NAME " %s pathname=+0(+0($retval)):string pointer=%s"
#define MOST_ACTIVE 256
#define REMOVAL_TRIES 500
#define REMOVAL_PAUSE_MICROSECONDS 10000

/* Which of them a path passes depends on the kernel, and on what its compiler has inlined. */
static const char *const functions[] = { "getname_flags", "getname", "getname_uflags",
					 "getname_flags.part.0", "do_getname" };

static bool send_line(int control, const char *line)
{
	return write(control, line, strlen(line)) > 0;
}

static _Noreturn void remove_when_released(int control, int lifeline, int owner)
{
	char line[64];

	setsid();
	/* A reader of the owner's pipes must not wait for this process. */
	for (int fd = 0; fd < MAX(control, lifeline); fd++)
		if (fd != control && fd != lifeline)
			close(fd);
	RETRY_ON_EINTR(read(lifeline, line, 1));
	array_for_each(function, functions, ARRAY_SIZE(functions)) {
		snprintf(line, sizeof(line), "-:" PROBE_NAME, owner, (int)(function - functions));
		/* A process that was killed may close its counters after its end of the lifeline.
		 */
		for (int i = 0; i < REMOVAL_TRIES && !send_line(control, line) && errno == EBUSY;
		     i++)
			usleep(REMOVAL_PAUSE_MICROSECONDS);
	}
	_exit(0);
}

static bool start_remover(struct path_probe *probe, int control)
{
	int ends[2], owner = (int)getpid();

	BLOCK_SIGNALS;
	if (pipe2(ends, O_CLOEXEC))
		return false;
	probe->remover = fork();
	probe->lifeline = ends[1];
	if (!probe->remover) {
		close(ends[1]);
		remove_when_released(control, ends[0], owner);
	}
	close(ends[0]);
	return probe->remover > 0;
}

/*
 * Since Linux 6.9 a return probe knows its function's arguments. Before 7.0 the program's own
 * pointer was the second word of a struct filename.
 */
static bool define(int control, size_t index)
{
	const struct arch *arch = machine_arch();
	const char *pointers[] = { "$arg1",
				   arch && arch->word_size == 4 ? "+4($retval)" : "+8($retval)" };

	for (size_t i = 0; i < ARRAY_SIZE(pointers); i++) {
		AUTO_FREE char *line = xasprintf(DEFINITION, MOST_ACTIVE, (int)getpid(), (int)index,
						 functions[index], pointers[i]);

		if (send_line(control, line))
			return true;
	}
	return false;
}

bool path_probe_add(struct path_probe *probe, const char *tracefs)
{
	AUTO_FREE char *path = xasprintf("%s/kprobe_events", tracefs);
	CLEANUP(close_variable) int control = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);

	snprintf(probe->event, sizeof(probe->event), "afar_%d:vfs_getname*", (int)getpid());
	if (control < 0 || !start_remover(probe, control) || !define(control, 0)) {
		path_probe_remove(probe);
		return false;
	}
	for (size_t i = 1; i < ARRAY_SIZE(functions); i++)
		define(control, i);
	return true;
}

void path_probe_remove(struct path_probe *probe)
{
	if (probe->remover)
		close(probe->lifeline);
	if (probe->remover > 0)
		RETRY_ON_EINTR(waitpid(probe->remover, NULL, 0));
	probe->remover = 0;
}
