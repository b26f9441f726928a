#include "tui/rescue.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

/* SIGBUS is left to base/sigbus.c, which makes a cut file an ordinary error. */
static const int fatal_signals[] = { SIGHUP,  SIGINT,  SIGQUIT, SIGTERM, SIGALRM, SIGUSR1,
				     SIGUSR2, SIGXCPU, SIGABRT, SIGFPE,  SIGILL,  SIGSEGV };

/* A mutable global, as a signal handler can reach nothing else. */
static struct {
	int fd;
	struct termios modes;
	char sequence[256];
	struct sigaction before[NSIG];
} rescue;

static void restore_and_go_on(int number)
{
	int code = errno;
	ssize_t written UNUSED = write(STDOUT_FILENO, rescue.sequence, strlen(rescue.sequence));

	tcsetattr(rescue.fd, TCSANOW, &rescue.modes);
	sigaction(number, &rescue.before[number], NULL);
	raise(number);
	errno = code;
}

void rescue_remember_modes(int fd)
{
	rescue.fd = fd;
	tcgetattr(fd, &rescue.modes);
	/* Now, since ncurses puts handlers of its own in the place of some defaults. */
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], NULL, &rescue.before[fatal_signals[i]]);
}

void rescue_arm(const char *sequence)
{
	struct sigaction action = { .sa_handler = restore_and_go_on };

	snprintf(rescue.sequence, sizeof(rescue.sequence), "%s", sequence);
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		if (rescue.before[fatal_signals[i]].sa_handler != SIG_IGN)
			sigaction(fatal_signals[i], &action, NULL);
}

void rescue_disarm(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		sigaction(fatal_signals[i], &rescue.before[fatal_signals[i]], NULL);
}
