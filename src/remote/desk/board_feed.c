#include "remote/desk/board_feed.h"

#include "base/text.h"

#define STREAM_NAME "the live samples"
#define MOST_STEPS_AT_ONCE 256

/* A browser may have the screen, so what the board says becomes warnings. */
static void take_messages(struct board_feed *feed)
{
	struct lines lines = lines_of(buffer_bytes(&feed->messages));

	for (struct bytes line; lines_next(&lines, &line);) {
		AUTO_FREE char *text = xstrndup((const char *)line.data, line.size);
		const char *own = starts_with(text, "afar: ") ? text + strlen("afar: ") : text;

		if (!starts_with(own, "wrote "))
			warnings_add(feed->board.options.warnings, "%s", own);
	}
	feed->messages.size = 0;
}

static struct error *hand_on(struct board_feed *feed, int stream)
{
	const struct board_job *job = &feed->job;
	struct buffer *ready = &feed->rounds.ready;

	feed->feed.has_ended = job->has_ended && !feed->board.fetcher.is_busy;
	if (feed->feed.has_ended && job->status)
		return error_new("%s: its recorder ended with status %d", feed->board.link.name,
				 job->status);
	TRY(rounds_sort(&feed->rounds, feed->feed.has_ended));

	size_t size = ready->size;

	ready->size = 0;
	return write_all(stream, ready->data, size, STREAM_NAME);
}

static struct error *stop_recorder(struct board_feed *feed)
{
	if (!feed->board.job)
		return NULL;
	board_signal(&feed->board, SIGTERM);
	return board_finish(&feed->board);
}

static struct error *begin(struct live_feed *live, int stream)
{
	struct board_feed *feed = (struct board_feed *)live;

	TRY(stop_recorder(feed));
	rounds_free(&feed->rounds);
	TRY(board_start(&feed->board, &feed->job));
	for (live->has_ended = false; !feed->rounds.has_begun && !live->has_ended;) {
		TRY(board_step(&feed->board, NO_DEADLINE, NULL));
		TRY(hand_on(feed, stream));
	}
	take_messages(feed);
	return NULL;
}

static struct error *pump(struct live_feed *live, int stream)
{
	struct board_feed *feed = (struct board_feed *)live;
	bool is_idle = false;

	for (int i = 0; i < MOST_STEPS_AT_ONCE && !is_idle; i++)
		TRY(board_step(&feed->board, 0, &is_idle));
	/* Samples wait for their files, so a table made meanwhile would be empty. */
	TRY(board_await_files(&feed->board));
	return hand_on(feed, stream);
}

struct error *board_feed_open(struct board_feed *feed, struct board_options options,
			      string_list words)
{
	feed->job =
		(struct board_job){ words, .output = &feed->messages, .messages = &feed->messages,
				    .receiver = { STANDARD_OUTPUT, false,
						  &feed->rounds.unsorted } };
	TRY(board_connect(&feed->board, &options));
	feed->board.options.complaints = &feed->messages;
	feed->feed = (struct live_feed){ begin, pump, feed->board.link.from_board };
	/* They are the display's. */
	signals_release(&feed->board.signals);
	feed->board.signals.fd = -1;
	return NULL;
}

void board_feed_close(struct board_feed *feed)
{
	/* The recorder tells of its losses as it ends. */
	if (!feed->board.is_abandoned && !feed->board.link.is_closed)
		error_free(stop_recorder(feed));
	board_close(&feed->board);
	take_messages(feed);
	buffer_free(&feed->messages);
	rounds_free(&feed->rounds);
}
