/* Live samples from a board: its `record` writes a pipe, which a live source reads at the desk. */
#pragma once

#include "remote/desk/board.h"
#include "remote/desk/rounds.h"
#include "remote/live_feed.h"

struct board_feed {
	struct live_feed feed; /* for a struct live_options */
	struct board board;
	struct board_job job;
	struct buffer messages;
	struct rounds rounds;
};

/* `words` is a command that records to standard output. The rest is as for board_connect(). */
struct error *board_feed_open(struct board_feed *feed, struct board_options options,
			      string_list words);
/* Fit for CLEANUP. */
void board_feed_close(struct board_feed *feed);
