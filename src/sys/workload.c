#include "sys/workload.h"

#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/retry.h"
#include "base/vec.h"

#define STATUS_NOT_RUN 127
#define STATUS_SIGNAL_BASE 128

/* A successful exec closes the channel; a failed one sends errno through it. */
static _Noreturn void wait_and_run(int channel, const char *const *command, bool output_to_stderr)
{
	sigset_t none;
	char go;

	if (RETRY_ON_EINTR(read(channel, &go, 1)) == 1) {
		if (output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		/* A command that is run again is forked while signals are held. */
		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		execvp(command[0], (char *const *)command);

		int code = errno;

		send(channel, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_RUN);
}

char *workload_find_program(const char *name)
{
	AUTO_FREE char *folders = xstrdup(getenv("PATH") ?: "/bin:/usr/bin");
	int code = ENOENT;

	if (strchr(name, '/'))
		return access(name, X_OK) ? NULL : xstrdup(name);
	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		AUTO_FREE char *path = xasprintf("%s/%s", *folder ? folder : ".", name);

		if (!access(path, X_OK))
			return xstrdup(path);
		code = errno == EACCES && !access(path, F_OK) ? EACCES : code;
	}
	errno = code;
	return NULL;
}

struct error *workload_prepare(struct workload *workload, const char *const *command,
			       bool output_to_stderr)
{
	/* Asked first, since exec gives the same ENOENT for a missing interpreter. */
	AUTO_FREE char *program = workload_find_program(command[0]);
	int ends[2];

	if (!program)
		return error_system("cannot run %s", command[0]);
	/* If our parent left this signal ignored, the command's exit status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system("cannot start %s", command[0]);

	pid_t pid = fork();

	if (!pid) {
		close(ends[0]);
		wait_and_run(ends[1], command, output_to_stderr);
	}

	struct error *error = pid < 0 ? error_system("cannot start %s", command[0]) : NULL;

	close(ends[1]);
	if (error)
		close(ends[0]);
	else
		*workload = (struct workload){ .pid = pid, .name = command[0], .channel = ends[0] };
	return error;
}

static void close_channel(struct workload *workload)
{
	close(workload->channel);
	workload->channel = -1;
}

struct error *workload_start(struct workload *workload)
{
	int code = 0;

	if (send(workload->channel, "", 1, MSG_NOSIGNAL) != 1 ||
	    RETRY_ON_EINTR(read(workload->channel, &code, sizeof(code))) < 0)
		code = errno;
	close_channel(workload);
	/* The command itself was found when it was prepared. */
	if (code == ENOENT)
		return error_new(
			"cannot run %s: its ELF loader or #! interpreter is missing; is it "
			"built for another system, or has it CRLF line ends?",
			workload->name);
	errno = code;
	return code ? error_system("cannot run %s", workload->name) : NULL;
}

bool workload_reap(struct workload *workload, bool block)
{
	if (workload->pid && !workload->has_ended)
		workload->has_ended =
			RETRY_ON_EINTR(wait4(workload->pid, &workload->wait_status,
					     block ? 0 : WNOHANG, &workload->usage)) != 0;
	return workload->has_ended;
}

int workload_exit_status(const struct workload *workload)
{
	int status = workload->wait_status;

	return WIFSIGNALED(status) ? STATUS_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

void workload_end(struct workload *workload)
{
	if (!workload->pid)
		return;
	if (workload->channel >= 0)
		close_channel(workload);
	else if (!workload_reap(workload, false))
		kill(workload->pid, SIGTERM);
	workload_reap(workload, true);
}
