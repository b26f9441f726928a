#include "remote/desk/link.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/file.h"
#include "base/retry.h"
#include "base/text.h"
#include "remote/desk/shell_words.h"
#include "sys/clock.h"
#include "sys/workload.h"

#define TIMEOUT_VARIABLE "AFAR_LINK_TIMEOUT"
#define DEFAULT_TIMEOUT_SECONDS 30
#define LONGEST_TIMEOUT_SECONDS 86400
#define TIME_TO_TIDY_UP (7 * NS_PER_SECOND)
#define LOOK_INTERVAL_MS 5
#define MOST_COMPLAINTS (64 * KIB)

static struct error *read_timeout(u64 *timeout)
{
	const char *text = getenv(TIMEOUT_VARIABLE);
	u64 seconds = DEFAULT_TIMEOUT_SECONDS;

	if (is_known(text) &&
	    (!text_to_u64(text, &seconds) || !seconds || seconds > LONGEST_TIMEOUT_SECONDS))
		return error_new(TIMEOUT_VARIABLE " is '%s', and not from 1 to %d seconds", text,
				 LONGEST_TIMEOUT_SECONDS);
	*timeout = seconds * NS_PER_SECOND;
	return NULL;
}

static struct error *prefix_of(const struct board_address *address, struct arena *arena,
			       string_list *words)
{
	if (address->host && address->via)
		return error_new("--host and --via exclude each other");
	if (address->via) {
		TRY(error_wrap(shell_words_split(address->via, arena, words), "--via"));
		return words->count ? NULL
				    : error_new("--via needs a command, such as 'ssh board'");
	}
	if (!*address->host || *address->host == '-' || strpbrk(address->host, " \t"))
		return error_new(
			"--host: '%s' is not a host; options for ssh go in --via 'ssh ...'",
			address->host);
	vec_push(words, "ssh");
	vec_push(words, address->host);
	return NULL;
}

/*
 * It stays in our process group, to ask for a password. It must outlive the Ctrl-C or the hangup
 * that reaches that group, and a child takes over which signals are ignored. Gives an errno.
 */
static int spawn(const char *const *words, const int *its_ends, pid_t *pid)
{
	const struct sigaction ignore = { .sa_handler = SIG_IGN };
	struct sigaction on_interrupt, on_hangup;
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&actions);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		posix_spawn_file_actions_adddup2(&actions, its_ends[fd], fd);
	sigaction(SIGINT, &ignore, &on_interrupt);
	sigaction(SIGHUP, &ignore, &on_hangup);

	int code =
		posix_spawnp(pid, words[0], &actions, &attributes, (char *const *)words, environ);

	sigaction(SIGINT, &on_interrupt, NULL);
	sigaction(SIGHUP, &on_hangup, NULL);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

struct error *link_open(struct link *link, const struct board_address *address)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };
	int in[2] = { -1, -1 }, out[2] = { -1, -1 }, err[2] = { -1, -1 };

	*link = (struct link){ address->host ?: address->via,
			       0,
			       -1,
			       -1,
			       -1,
			       .sending = PTHREAD_MUTEX_INITIALIZER,
			       .heart_stop = -1 };
	TRY(read_timeout(&link->timeout));
	TRY(prefix_of(address, &arena, &words));
	/* One plain word means the same to every login shell, and behind sudo or env. */
	vec_push(&words, "sh");
	vec_push(&words, NULL);
	if (!socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, in) && !pipe2(out, O_CLOEXEC) &&
	    !pipe2(err, O_CLOEXEC))
		errno = spawn(words.items, (int[]){ in[1], out[1], err[1] }, &link->pid);

	struct error *error = errno ? error_system("cannot run %s", words.items[0]) : NULL;

	link->pid = error ? 0 : link->pid;
	link->to_board = in[0];
	link->from_board = out[0];
	link->complaints_fd = err[0];
	close_variable(&in[1]);
	close_variable(&out[1]);
	close_variable(&err[1]);
	return error;
}

static void take_complaints(struct link *link)
{
	char text[4 * KIB];
	ssize_t size = RETRY_ON_EINTR(read(link->complaints_fd, text, sizeof(text)));

	if (size <= 0) {
		close(link->complaints_fd);
		link->complaints_fd = -1;
	} else if (link->complaints.size < MOST_COMPLAINTS) {
		buffer_add(&link->complaints, text, (size_t)size);
	}
}

int link_wait(struct link *link, struct held_signals *signals, int other, u64 deadline)
{
	const int fds[] = { link->from_board, link->complaints_fd, other };
	int event = signals_wait(signals, fds, ARRAY_SIZE(fds), deadline);

	if (event == LINK_HEARD)
		link->is_closed |= !inbox_fill(&link->inbox, link->from_board);
	else if (event == LINK_COMPLAINED)
		take_complaints(link);
	return event;
}

void link_send(struct link *link, struct message message)
{
	CLEANUP(buffer_free) struct buffer encoded = { 0 };

	message_encode(&encoded, &message);
	GUARD(&link->sending);
	outbox_send(&encoded, link->to_board);
}

static void *beat(void *context)
{
	struct link *link = context;
	struct pollfd stop = { link->heart_stop, POLLIN };
	int interval = (int)(link->timeout / HEARTBEATS_PER_TIMEOUT / NS_PER_MILLISECOND);

	while (poll(&stop, 1, interval) <= 0)
		link_send(link, (struct message){ MESSAGE_HEARTBEAT });
	return NULL;
}

struct error *link_start_heartbeat(struct link *link)
{
	BLOCK_SIGNALS;
	link->heart_stop = eventfd(0, EFD_CLOEXEC);
	if (link->heart_stop >= 0 && !pthread_create(&link->heart, NULL, beat, link))
		return NULL;
	close_variable(&link->heart_stop);
	link->heart_stop = -1;
	return error_new("cannot start a thread");
}

/* Its descriptors may stay open after it, in an ssh master that it has started. */
static bool ends_within(struct link *link, struct workload *command, u64 time)
{
	for (u64 deadline = monotonic_now() + time; monotonic_now() < deadline;) {
		bool has_ended = workload_reap(command, false);
		struct pollfd watched[] = { { link->complaints_fd, POLLIN },
					    { link->is_closed ? -1 : link->from_board, POLLIN } };

		poll(watched, ARRAY_SIZE(watched), has_ended ? 0 : LOOK_INTERVAL_MS);
		if (watched[0].revents)
			take_complaints(link);
		else if (has_ended)
			break;
		link->inbox.taken = link->inbox.bytes.size;
		if (watched[1].revents)
			link->is_closed = !inbox_fill(&link->inbox, link->from_board);
	}
	return command->has_ended;
}

void link_close(struct link *link, bool may_answer)
{
	struct workload command = { link->pid };

	shutdown(link->to_board, SHUT_WR);
	if (link->heart_stop >= 0) {
		eventfd_write(link->heart_stop, 1);
		pthread_join(link->heart, NULL);
		close(link->heart_stop);
	}
	if (link->pid && !(may_answer && ends_within(link, &command, TIME_TO_TIDY_UP))) {
		kill(link->pid, SIGTERM);
		if (!ends_within(link, &command, NS_PER_SECOND))
			kill(link->pid, SIGKILL);
		workload_reap(&command, true);
	}
	close_variable(&link->to_board);
	close_variable(&link->from_board);
	close_variable(&link->complaints_fd);
	inbox_free(&link->inbox);
}
