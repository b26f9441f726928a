#include "cli/child_recorder.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/retry.h"
#include "cli/terminal.h"

#define PIPE_SIZE MIB

static sigset_t stop_signals(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	sigaddset(&signals, SIGHUP);
	return signals;
}

/* What a terminal sends has reached the child too. A signal from this process ends the thread. */
static void *relay_signals(void *context)
{
	const struct child_recorder *child = context;
	const sigset_t signals = stop_signals();
	siginfo_t sent;

	while (RETRY_ON_EINTR(sigwaitinfo(&signals, &sent)) > 0 &&
	       (sent.si_code == SI_KERNEL || sent.si_pid != getpid()))
		if (sent.si_code != SI_KERNEL || sent.si_signo != SIGINT)
			kill(child->pid, sent.si_signo);
	return NULL;
}

static _Noreturn void record(const struct command *command, const string_list *words, int output)
{
	string_list argv = { 0 };
	char path[32];
	int status = 0;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", output);
	vec_push(&argv, command->name);
	vec_push(&argv, "-o");
	vec_push(&argv, path);
	vec_for_each(word, words)
		vec_push(&argv, *word);
	vec_push(&argv, NULL);

	struct error *error = command->run((int)argv.count - 1, (char **)argv.items, &status);

	_exit(terminal_finish(error, status));
}

struct error *child_recorder_start(struct child_recorder *child, const struct command *command,
				   const string_list *words)
{
	const sigset_t signals = stop_signals();
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return error_system("cannot start the recorder");
	fcntl(ends[0], F_SETPIPE_SZ, PIPE_SIZE);
	/* If our parent left this signal ignored, the child's status would be lost. */
	signal(SIGCHLD, SIG_DFL);
	pthread_sigmask(SIG_BLOCK, &signals, &child->signals_before);

	pid_t pid = fork();
	struct error *error = pid < 0 ? error_system("cannot start the recorder") : NULL;

	if (pid <= 0) {
		pthread_sigmask(SIG_SETMASK, &child->signals_before, NULL);
		close(ends[0]);
	}
	if (!pid)
		record(command, words, ends[1]);
	close(ends[1]);
	TRY(error);
	child->pid = pid;
	child->output = ends[0];
	child->has_relay = !pthread_create(&child->relay, NULL, relay_signals, child);
	return child->has_relay ? NULL : error_new("cannot start a thread");
}

bool child_recorder_has_output(const struct child_recorder *child)
{
	struct pollfd output = { child->output, POLLIN };

	return RETRY_ON_EINTR(poll(&output, 1, -1)) > 0 && output.revents & POLLIN;
}

int child_recorder_end(struct child_recorder *child, bool stops_it)
{
	char unread[16 * KIB];
	siginfo_t ended = { 0 };

	if (!child->pid)
		return 0;
	if (stops_it)
		kill(child->pid, SIGTERM);
	while (RETRY_ON_EINTR(read(child->output, unread, sizeof(unread))) > 0)
		;
	close(child->output);
	/* It is reaped last, so that the relay cannot hit another process with its number. */
	RETRY_ON_EINTR(waitid(P_PID, (id_t)child->pid, &ended, WEXITED | WNOWAIT));
	if (child->has_relay) {
		pthread_kill(child->relay, SIGHUP);
		pthread_join(child->relay, NULL);
	}
	waitpid(child->pid, NULL, 0);
	pthread_sigmask(SIG_SETMASK, &child->signals_before, NULL);
	return ended.si_code == CLD_EXITED ? ended.si_status : -ended.si_status;
}
