#include "cli/sweeper.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "archive/unpacked.h"
#include "base/retry.h"

#define INHERITED_FILES 1024
#define POLL_MICROSECONDS 1000

static _Noreturn void sweep_when_orphaned(pid_t parent, int lifeline)
{
	char nothing;

	setsid();
	for (int fd = 0; fd < INHERITED_FILES; fd++)
		if (fd != lifeline)
			close(fd);
	RETRY_ON_EINTR(read(lifeline, &nothing, 1));
	/* A process that ends closes its files one by one, so the folder may still be locked. */
	while (getppid() == parent)
		usleep(POLL_MICROSECONDS);
	unpacked_remove_abandoned();
	_exit(0);
}

void sweeper_start(struct sweeper *sweeper)
{
	pid_t parent = getpid();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return;
	*sweeper = (struct sweeper){ fork(), ends[1] };
	if (!sweeper->pid) {
		close(ends[1]);
		sweep_when_orphaned(parent, ends[0]);
	}
	close(ends[0]);
}

void sweeper_stop(struct sweeper *sweeper)
{
	if (sweeper->pid > 0) {
		kill(sweeper->pid, SIGKILL);
		waitpid(sweeper->pid, NULL, 0);
	}
	if (sweeper->pid)
		close(sweeper->lifeline);
	*sweeper = (struct sweeper){ 0 };
}
