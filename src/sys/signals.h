/* Signals as something to wait for, so that no handler and no global is needed. */
#pragma once

#include <signal.h>

#include "base/error.h"

#define NO_DEADLINE UINT64_MAX

/* What signals_wait() gives when it is not a signal's number. */
enum {
	WAIT_DEADLINE = 0,
	WAIT_READABLE = -1, /* minus the index of the descriptor */
};

/* Zeroed when none are held. */
struct held_signals {
	bool held;
	int fd;
	sigset_t before;
};

/*
 * Holds back SIGINT, SIGTERM, SIGHUP, SIGCHLD, SIGUSR2, SIGPIPE and SIGXFSZ from this thread and
 * those that it starts from now on. The last two then show as failed writes.
 */
struct error *signals_hold(struct held_signals *signals);
/* Waits for a signal, for input on one of `fds` (-1 is skipped), or for monotonic_now() to pass. */
int signals_wait(struct held_signals *signals, const int *fds, size_t count, u64 deadline);
bool signal_is_waiting(int number);
/* SIGINT, SIGTERM or SIGHUP if it is waiting to be taken; else 0. */
int signals_waiting_stop(void);
/* Makes SIGALRM cut short, at that interval, any system call that waits. 0 ends that. */
void signals_interrupt_every(u64 nanoseconds);
/* Forgets those that have arrived, and lets later ones act. Fit for CLEANUP. */
void signals_release(struct held_signals *signals);

sigset_t block_signals(void);
void restore_signals(const sigset_t *before);
/* To the end of the scope. Threads that start in it take none of the program's signals. */
#define BLOCK_SIGNALS CLEANUP(restore_signals) UNUSED const sigset_t unblocked_ = block_signals()

static inline bool signal_asks_to_stop(int number)
{
	return number == SIGINT || number == SIGTERM || number == SIGHUP;
}
