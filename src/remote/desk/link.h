/* The user's command that reaches a board, such as ssh, and the bytes that go through it. */
#pragma once

#include <pthread.h>

#include "remote/message.h"
#include "sys/signals.h"

/* --host and --via, of which one is given. */
struct board_address {
	const char *host, *via;
};

struct link {
	const char *name; /* for messages */
	pid_t pid;
	int to_board, from_board, complaints_fd;
	struct inbox inbox;
	struct buffer complaints; /* what the command has printed to standard error */
	bool is_closed;           /* at its far end */

	u64 timeout;
	pthread_mutex_t sending;
	pthread_t heart;
	int heart_stop; /* -1 until the heart beats */
};

/* Starts a shell on the board, which reads what is sent. Close the link also on failure. */
struct error *link_open(struct link *link, const struct board_address *address);
/* Gives the far end time to tidy up if it `may_answer`. `complaints` stays, for the caller to free.
 */
void link_close(struct link *link, bool may_answer);

enum {
	LINK_HEARD = WAIT_READABLE,
	LINK_COMPLAINED = WAIT_READABLE - 1,
	LINK_OTHER_READABLE = WAIT_READABLE - 2
};

/* As signals_wait(), and takes in what has come. `other` is one more descriptor, or -1. */
int link_wait(struct link *link, struct held_signals *signals, int other, u64 deadline);

/* A failure shows as a link that closes or falls silent. Thread-safe. */
void link_send(struct link *link, struct message message);
/* On a thread, so that the board goes on while the desk is busy or its output is stuck. */
struct error *link_start_heartbeat(struct link *link);
