/* A board as the desk sees it: one connection, over which afar's commands run one after another. */
#pragma once

#include "remote/desk/bootstrap.h"
#include "remote/desk/receiver.h"

/* What is pointed to must outlive the board. */
struct board_options {
	struct board_address address;
	struct search_paths paths; /* where the desk may have sampled files already */
	const char *cache_root;    /* where the others go, or NULL */
	struct warnings *warnings;
	/* If set, it takes what the link's command prints, and not standard error. */
	struct buffer *complaints;
};

/* One command. Zeroed, it gets no input, may write no file, and prints where afar does. */
struct board_job {
	string_list words; /* after "afar" */
	bool reads_our_input;
	struct bytes input;               /* otherwise */
	struct buffer *output, *messages; /* in place of standard output and error */
	int log_fd;                       /* for CHANNEL_LOG, if not 0 */
	struct receiver receiver;         /* of which the first three members may be set */
	/* If set, it answers served_find_returns(), and may fetch files for that. */
	struct error *(*find_returns)(void *context, const char *program, const char *function,
				      struct buffer *text);
	void *context;

	bool has_ended;
	int status;
	int end_signal; /* if one that asks to stop has ended it */
};

struct board {
	struct board_options options;
	struct link link;
	struct bootstrap bootstrap;
	struct fetcher fetcher;
	struct held_signals signals; /* if they are held, they go to the job */
	struct board_job *job;
	bool may_send_input;
	bool is_abandoned;
	u64 last_heard, stop_time;
	int stop_signal;
};

/* `board` starts zeroed, must not move, and needs closing also on failure. It holds signals. */
struct error *board_connect(struct board *board, const struct board_options *options);
/* Fit for CLEANUP. */
void board_close(struct board *board);

/* Runs a job to its end, and fetches the files that its recordings need. */
struct error *board_run(struct board *board, struct board_job *job);
/* Writes the board's file to `fd`. `real_path` is its path without links, and may be NULL. */
struct error *board_fetch(struct board *board, const char *path, int fd, const char **real_path);

/* board_run() in steps. The job must last until the next starts or the board is closed. */
struct error *board_start(struct board *board, struct board_job *job);
/* Deals with what comes next, or with nothing by `deadline`, which sets `is_idle` if given. */
struct error *board_step(struct board *board, u64 deadline, bool *is_idle);
void board_signal(struct board *board, int number);
struct error *board_await_files(struct board *board);
struct error *board_finish(struct board *board);
