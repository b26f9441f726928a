#include "sys/signals.h"

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "sys/clock.h"

struct error *signals_hold(struct held_signals *signals)
{
	static const int numbers[] = { SIGINT, SIGTERM, SIGCHLD, SIGUSR2, SIGPIPE, SIGXFSZ };
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(&set, numbers[i]);
	/* A blocked signal arrives even if it is ignored, which would defeat nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	signals->fd = signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->fd < 0)
		return error_system("signalfd");
	pthread_sigmask(SIG_BLOCK, &set, &signals->before);
	signals->held = true;
	return NULL;
}

static int take_signal(const struct held_signals *signals)
{
	struct signalfd_siginfo info;

	return read(signals->fd, &info, sizeof(info)) == sizeof(info) ? (int)info.ssi_signo : 0;
}

int signals_wait(struct held_signals *signals, const int *fds, size_t count, u64 deadline)
{
	AUTO_FREE struct pollfd *watched = xcalloc(count + 1, sizeof(*watched));

	for (size_t i = 0; i <= count; i++)
		watched[i] = (struct pollfd){ i < count ? fds[i] : signals->fd, POLLIN, 0 };
	for (;;) {
		struct timespec left = time_until(deadline);
		int ready = ppoll(watched, count + 1, deadline == NO_DEADLINE ? NULL : &left, NULL);
		int number = ready > 0 && watched[count].revents ? take_signal(signals) : 0;

		if (number)
			return number;
		if (!ready)
			return WAIT_DEADLINE;
		for (size_t i = 0; ready > 0 && i < count; i++)
			if (watched[i].revents)
				return WAIT_READABLE - (int)i;
	}
}

bool signal_is_waiting(int number)
{
	sigset_t waiting;

	return !sigpending(&waiting) && sigismember(&waiting, number) > 0;
}

int signals_waiting_stop(void)
{
	for (int number = 1; number < NSIG; number++)
		if (signal_asks_to_stop(number) && signal_is_waiting(number))
			return number;
	return 0;
}

static void only_interrupt(int number)
{
	(void)number;
}

void signals_interrupt_every(u64 nanoseconds)
{
	const struct timeval interval = { (time_t)(nanoseconds / NS_PER_SECOND),
					  (suseconds_t)(nanoseconds % NS_PER_SECOND / 1000) };

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = only_interrupt }, NULL);
	setitimer(ITIMER_REAL, &(struct itimerval){ interval, interval }, NULL);
}

void signals_release(struct held_signals *signals)
{
	if (!signals->held)
		return;
	while (take_signal(signals))
		;
	close(signals->fd);
	pthread_sigmask(SIG_SETMASK, &signals->before, NULL);
	signals->held = false;
}

sigset_t block_signals(void)
{
	sigset_t all, before;

	sigfillset(&all);
	/* A fault that is blocked would pass by every handler. */
	sigdelset(&all, SIGSEGV);
	sigdelset(&all, SIGBUS);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	return before;
}

void restore_signals(const sigset_t *before)
{
	pthread_sigmask(SIG_SETMASK, before, NULL);
}
