#include "remote/desk/board.h"

#include <errno.h>
#include <unistd.h>

#include "base/retry.h"
#include "base/text.h"
#include "sys/clock.h"

#define INPUT_PART_SIZE (32 * KIB)
#define LARGEST_KEPT_OUTPUT (256 * MIB)
/* A later Ctrl-C gives up. An earlier one may be the same signal, sent to us and to our group. */
#define SECOND_THOUGHTS NS_PER_SECOND

static void pass_complaints_on(struct board *board)
{
	struct buffer *text = &board->link.complaints;

	if (board->options.complaints)
		buffer_add(board->options.complaints, text->data, text->size);
	else
		error_free(write_all(STDERR_FILENO, text->data, text->size, "standard error"));
	text->size = 0;
}

struct error *board_connect(struct board *board, const struct board_options *options)
{
	struct link *link = &board->link;

	board->options = *options;
	TRY(link_open(link, &options->address));
	TRY(signals_hold(&board->signals));

	struct error *error =
		bootstrap_agent(&board->bootstrap, link, &board->signals, options->warnings);

	board->stop_signal = board->bootstrap.stop_signal;
	board->is_abandoned = board->stop_signal;
	board->last_heard = monotonic_now();
	board->fetcher = (struct fetcher){ link, options->cache_root, options->paths,
					   board->bootstrap.build, options->warnings };
	board->fetcher.paths.no_servers = true;
	return error_wrap(error, "%s", link->name);
}

static void forget_job(struct board *board)
{
	if (board->job)
		receiver_free(&board->job->receiver);
	board->job = NULL;
}

void board_close(struct board *board)
{
	if (!board->link.name)
		return;
	forget_job(board);
	link_close(&board->link, !board->is_abandoned);
	pass_complaints_on(board);
	buffer_free(&board->link.complaints);
	fetcher_free(&board->fetcher);
	arena_free(&board->bootstrap.arena);
	signals_release(&board->signals);
	board->link.name = NULL;
}

struct error *board_start(struct board *board, struct board_job *job)
{
	CLEANUP(buffer_free) struct buffer words = { 0 };

	vec_for_each(word, &job->words)
		buffer_add(&words, *word, strlen(*word) + 1);
	if (words.size > LARGEST_MESSAGE)
		return error_new("the arguments pass the limit of %zu MiB", LARGEST_MESSAGE / MIB);
	forget_job(board);
	board->job = job;
	board->may_send_input = true;
	board->last_heard = monotonic_now();
	job->has_ended = false;
	job->receiver.fetcher = &board->fetcher;
	link_send(&board->link, (struct message){ MESSAGE_RUN, .bytes = buffer_bytes(&words) });
	return NULL;
}

void board_signal(struct board *board, int number)
{
	int index = relayed_signal_index(number);

	if (index >= 0)
		link_send(&board->link, (struct message){ MESSAGE_SIGNAL, .number = (u64)index });
}

/* A job in the background would be stopped for reading the terminal. */
static bool may_read_input(const struct board *board)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return board->may_send_input && board->job->reads_our_input &&
	       (foreground < 0 || foreground == getpgrp());
}

static void send_input(struct board *board)
{
	struct bytes *rest = &board->job->input,
		     part = { rest->data, MIN(rest->size, INPUT_PART_SIZE) };
	u8 typed[INPUT_PART_SIZE];

	if (board->job->reads_our_input) {
		ssize_t size = RETRY_ON_EINTR(read(STDIN_FILENO, typed, sizeof(typed)));

		if (size < 0 && errno == EAGAIN)
			return;
		part = (struct bytes){ typed, (size_t)MAX(size, 0) };
	} else if (part.size) {
		*rest = (struct bytes){ rest->data + part.size, rest->size - part.size };
	}
	board->may_send_input = false;
	link_send(&board->link, (struct message){ MESSAGE_INPUT, .bytes = part });
}

/* Where nothing reads on, the command finds that out as it would here. */
static struct error *take_output(struct board *board, const struct message *message)
{
	const struct board_job *job = board->job;
	struct buffer *const texts[] = { job->output, job->messages, NULL };
	const int fds[] = { STDOUT_FILENO, STDERR_FILENO, job->log_fd ?: STDERR_FILENO };
	const char *const names[] = { "standard output", "standard error", "the output file" };
	u32 channel = message->subject % CHANNEL_COUNT;

	if (texts[channel]) {
		buffer_add(texts[channel], message->bytes.data, message->bytes.size);
		return texts[channel]->size <= LARGEST_KEPT_OUTPUT
			       ? NULL
			       : error_new("the board printed more than the limit of %zu MiB",
					   LARGEST_KEPT_OUTPUT / MIB);
	}

	struct error *error =
		write_all(fds[channel], message->bytes.data, message->bytes.size, names[channel]);

	if (!error || error->system_code != EPIPE)
		return error;
	error_free(error);
	link_send(&board->link, (struct message){ MESSAGE_UNHEARD, channel });
	return NULL;
}

/* Takes the error over. */
static void answer(struct board *board, struct error *error, u64 number, struct bytes text)
{
	link_send(&board->link, (struct message){ MESSAGE_ANSWER, !!error, number,
						  error ? bytes_of(error->message) : text });
	error_free(error);
}

static struct error *do_operation(struct board *board, struct message *message)
{
	struct error *error = receiver_take(&board->job->receiver, message);

	if (!file_operation_is_answered(message->type - MESSAGE_OPERATION))
		return error;
	answer(board, error, message->number, (struct bytes){ 0 });
	return NULL;
}

/* The texts are copied, since a fetch takes further messages. */
static void find_returns(struct board *board, struct cursor in)
{
	const struct board_job *job = board->job;
	AUTO_FREE char *program = xstrdup(cursor_string(&in));
	AUTO_FREE char *function = xstrdup(cursor_string(&in));
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct error *error = job->find_returns && !board->fetcher.is_busy
				      ? job->find_returns(job->context, program, function, &text)
				      : error_new("the desk cannot look for %s now", function);

	answer(board, error, 0, buffer_bytes(&text));
}

static struct error *take_message(struct board *board, struct message *message)
{
	struct board_job *job = board->job;

	if (message->type == MESSAGE_FILE_PART || message->type == MESSAGE_FILE_END)
		fetcher_take(&board->fetcher, message);
	if (!job)
		return NULL;
	if (message->type == MESSAGE_OUTPUT) {
		TRY(take_output(board, message));
	} else if (message->type >= MESSAGE_OPERATION) {
		TRY(do_operation(board, message));
	} else if (message->type == MESSAGE_FIND_RETURNS) {
		find_returns(board, message_texts(message));
	} else if (message->type == MESSAGE_INPUT_TAKEN) {
		board->may_send_input = true;
	} else if (message->type == MESSAGE_ENDED) {
		int number = message->subject ? relayed_signal_at(message->subject - 1) : 0;

		job->has_ended = true;
		job->status = (u8)message->number;
		job->end_signal = signal_asks_to_stop(number) ? number : 0;
		board->may_send_input = false;
	}
	return receiver_flush(&job->receiver);
}

static struct error *link_failure(struct board *board, struct error *cause)
{
	const char *kept = board->job ? receiver_unfinished(&board->job->receiver) : NULL;
	struct error *error =
		error_new("the link to %s was lost: %s%s%s%s", board->link.name, cause->message,
			  kept ? "; " : "", kept ?: "", kept ? " keeps what came" : "");

	board->is_abandoned = !board->link.is_closed;
	error_free(cause);
	return error;
}

static struct error *take_signal(struct board *board, int number)
{
	u64 now = monotonic_now();

	if (signal_asks_to_stop(number) && !board->stop_signal) {
		board->stop_signal = number;
		board->stop_time = now;
	} else if (signal_asks_to_stop(number)) {
		return now - board->stop_time < SECOND_THOUGHTS
			       ? NULL
			       : link_failure(board, error_new("a second signal has cut it"));
	}
	board_signal(board, number);
	return NULL;
}

struct error *board_step(struct board *board, u64 deadline, bool *is_idle)
{
	struct link *link = &board->link;
	u64 patience = board->last_heard + link->timeout;

	if (board->may_send_input && !board->job->reads_our_input)
		send_input(board);

	int event = link_wait(link, &board->signals, may_read_input(board) ? STDIN_FILENO : -1,
			      MIN(deadline, patience));

	if (is_idle)
		*is_idle = event == WAIT_DEADLINE;
	pass_complaints_on(board);
	if (event > 0)
		return take_signal(board, event);
	if (event == LINK_OTHER_READABLE)
		send_input(board);
	if (event == LINK_HEARD)
		board->last_heard = monotonic_now();
	else if (monotonic_now() >= patience)
		return link_failure(board, error_new("nothing came for %" PRIu64 " s",
						     link->timeout / NS_PER_SECOND));
	for (struct message message;;) {
		struct error *error = inbox_take(&link->inbox, &message);

		if (error)
			return link_failure(board, error);
		if (!message.type)
			return link->is_closed ? link_failure(board, error_new("it has closed"))
					       : NULL;
		TRY(take_message(board, &message));
	}
}

struct error *board_await_files(struct board *board)
{
	while (board->fetcher.is_busy)
		TRY(board_step(board, NO_DEADLINE, NULL));
	return NULL;
}

struct error *board_finish(struct board *board)
{
	while (!board->job->has_ended)
		TRY(board_step(board, NO_DEADLINE, NULL));
	fetcher_release(&board->fetcher);
	TRY(board_await_files(board));
	return receiver_flush(&board->job->receiver);
}

struct error *board_run(struct board *board, struct board_job *job)
{
	struct error *error = board_start(board, job) ?: board_finish(board);

	forget_job(board);
	board->may_send_input = false;
	return error;
}

struct error *board_fetch(struct board *board, const char *path, int fd, const char **real_path)
{
	struct fetcher *fetcher = &board->fetcher;

	fetcher_begin(fetcher, path, fd);
	TRY(board_await_files(board));
	if (fetcher->failure)
		return error_new("%s: %s: %s", board->link.name, path, fetcher->failure->message);
	if (real_path)
		*real_path = fetcher->real_path;
	return board->stop_signal ? error_new("interrupted") : NULL;
}
