#include "remote/agent.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/retry.h"
#include "base/text.h"
#include "remote/message.h"
#include "remote/served.h"
#include "sys/clock.h"
#include "sys/signals.h"
#include "sys/workload.h"

#define PART_SIZE (64 * KIB)
/* Beyond this the command waits, and so a slow link is a slow disk to the recorder. */
#define FULL_OUTBOX (128 * KIB)
/* What an ended command can have left unread. A program that it leaves may write for ever. */
#define MOST_LAST_PARTS 64
#define FIRST_TIMEOUT (60 * NS_PER_SECOND)
/* For a command to remove its probes and end its workload. */
#define TIME_TO_END (5 * NS_PER_SECOND)

/* The descriptors that lead to a command. Its output channels come first. */
enum {
	TIE_FILES = CHANNEL_COUNT,
	TIE_INPUT,
	TIE_COUNT,

	WATCH_SIGNALS = TIE_COUNT,
	WATCH_FROM_DESK,
	WATCH_TO_DESK,
	WATCH_COUNT
};

struct agent {
	command_runner *run;
	struct held_signals signals;
	struct inbox inbox;
	struct buffer outbox;
	u64 timeout, last_heard, last_heartbeat;
	u64 end_by; /* 0 until the link is lost */

	struct workload command;
	int ties[TIE_COUNT];
	struct inbox operations;
	struct buffer input;

	int fetched_fd;
	char *fetched_path;
};

static void untie(int *fd)
{
	close_variable(fd);
	*fd = -1;
}

static void tell(struct agent *agent, struct message message)
{
	if (!agent->end_by)
		message_encode(&agent->outbox, &message);
}

static void lose_link(struct agent *agent)
{
	if (agent->end_by)
		return;
	agent->end_by = monotonic_now() + TIME_TO_END;
	agent->outbox.size = 0;
	if (agent->command.pid)
		kill(agent->command.pid, SIGTERM);
	untie(&agent->ties[TIE_FILES]);
	untie(&agent->ties[TIE_INPUT]);
	untie(&agent->fetched_fd);
}

static _Noreturn void become_command(struct agent *agent, const int *ties, struct bytes words)
{
	string_list arguments = { 0 };

	vec_push(&arguments, "afar");
	for (size_t at = 0; at < words.size; at += strlen(vec_last(&arguments)) + 1)
		vec_push(&arguments, (const char *)words.data + at);
	vec_push(&arguments, NULL);
	setsid();
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	/* The desk has the link ignore some, and a link without a network hands that down. */
	for (const int *number = relayed_signals; *number; number++)
		signal(*number, SIG_DFL);
	close(agent->signals.fd);
	restore_signals(&agent->signals.before);
	for (size_t i = 0; i < TIE_COUNT; i++)
		close(agent->ties[i]);
	dup2(ties[TIE_INPUT], STDIN_FILENO);
	dup2(ties[CHANNEL_OUTPUT], STDOUT_FILENO);
	dup2(ties[CHANNEL_ERROR], STDERR_FILENO);
	served_begin(ties[TIE_FILES], ties[CHANNEL_LOG]);

	int status = agent->run((int)arguments.count - 1, (char **)arguments.items);

	vec_free(&arguments);
	exit(status);
}

static struct error *start_command(struct agent *agent, struct bytes words)
{
	int its_ends[TIE_COUNT];

	for (size_t i = 0; i < TIE_COUNT; i++) {
		int ends[2];

		if (i == TIE_FILES ? socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)
				   : pipe2(ends, O_CLOEXEC))
			return error_system("cannot start the command");
		agent->ties[i] = ends[i == TIE_INPUT];
		its_ends[i] = ends[i != TIE_INPUT];
		fcntl(agent->ties[i], F_SETFL, O_NONBLOCK);
	}

	pid_t pid = fork();

	if (pid < 0)
		return error_system("cannot start the command");
	if (!pid)
		become_command(agent, its_ends, words);
	agent->command.pid = pid;
	for (size_t i = 0; i < TIE_COUNT; i++)
		close(its_ends[i]);
	return NULL;
}

/* Both say whether there was anything. */
static bool relay_operations(struct agent *agent)
{
	size_t before = agent->operations.bytes.size - agent->operations.taken;
	struct message message;

	if (!inbox_fill(&agent->operations, agent->ties[TIE_FILES]))
		untie(&agent->ties[TIE_FILES]);
	while (succeeded(inbox_take(&agent->operations, &message)) && message.type)
		tell(agent, message);
	return agent->operations.bytes.size > before;
}

static bool relay(struct agent *agent, unsigned tie)
{
	if (tie == TIE_FILES)
		return relay_operations(agent);

	u8 part[PART_SIZE];
	ssize_t size = read(agent->ties[tie], part, sizeof(part));

	if (size > 0)
		tell(agent, (struct message){ MESSAGE_OUTPUT, tie, 0, { part, (size_t)size } });
	else if (!size)
		untie(&agent->ties[tie]);
	return size > 0;
}

static void finish_command(struct agent *agent)
{
	int status = agent->command.wait_status;
	int index = WIFSIGNALED(status) ? relayed_signal_index(WTERMSIG(status)) : -1;

	for (unsigned tie = 0; tie < TIE_COUNT; tie++) {
		for (int i = 0; tie != TIE_INPUT && i < MOST_LAST_PARTS && relay(agent, tie); i++)
			;
		untie(&agent->ties[tie]);
	}
	tell(agent, (struct message){ MESSAGE_ENDED, (u32)(index + 1),
				      (u64)workload_exit_status(&agent->command) });
	/* Nobody is left to end what it has started. */
	if (agent->end_by)
		kill(-agent->command.pid, SIGHUP);
	inbox_free(&agent->operations);
	agent->input.size = 0;
	agent->command = (struct workload){ 0 };
}

/* `failure` is NULL if all went well. */
static void end_fetch(struct agent *agent, const char *failure)
{
	tell(agent, (struct message){ MESSAGE_FILE_END, 0, !!failure,
				      bytes_of(failure ?: agent->fetched_path) });
	untie(&agent->fetched_fd);
}

static void begin_fetch(struct agent *agent, const char *path)
{
	struct stat status;

	free(agent->fetched_path);
	agent->fetched_path = realpath(path, NULL);
	if (agent->fetched_path && !stat(path, &status) && !S_ISREG(status.st_mode))
		end_fetch(agent, "not a regular file");
	else if (!agent->fetched_path || (agent->fetched_fd = open(path, O_RDONLY | O_CLOEXEC)) < 0)
		end_fetch(agent, strerror(errno));
}

static void continue_fetch(struct agent *agent)
{
	u8 part[PART_SIZE];
	ssize_t size = read(agent->fetched_fd, part, sizeof(part));

	if (size > 0)
		tell(agent, (struct message){ MESSAGE_FILE_PART, .bytes = { part, (size_t)size } });
	else
		end_fetch(agent, size ? strerror(errno) : NULL);
}

/* Ctrl-C reaches the workload too, as it does at a terminal. */
static void signal_command(const struct agent *agent, int number)
{
	pid_t pid = agent->command.pid;

	if (pid && (number != SIGINT || kill(-pid, number)))
		kill(pid, number);
}

static void pass_answer_on(const struct agent *agent, const struct message *message)
{
	CLEANUP(buffer_free) struct buffer encoded = { 0 };

	message_encode(&encoded, message);
	outbox_send(&encoded, agent->ties[TIE_FILES]);
}

static struct error *obey(struct agent *agent, const struct message *message)
{
	switch (message->type) {
	case MESSAGE_BEGIN:
		agent->timeout = message->number;
		unlink(message_text(message));
		break;
	case MESSAGE_RUN:
		return agent->command.pid ? NULL : start_command(agent, message->bytes);
	case MESSAGE_INPUT:
		if (!message->bytes.size)
			untie(&agent->ties[TIE_INPUT]);
		else if (agent->ties[TIE_INPUT] >= 0)
			buffer_add(&agent->input, message->bytes.data, message->bytes.size);
		break;
	case MESSAGE_SIGNAL:
		signal_command(agent, relayed_signal_at(message->number));
		break;
	case MESSAGE_UNHEARD:
		untie(&agent->ties[message->subject % CHANNEL_COUNT]);
		break;
	case MESSAGE_ANSWER:
		pass_answer_on(agent, message);
		break;
	case MESSAGE_FETCH:
		begin_fetch(agent, message_text(message));
		break;
	default:
		break;
	}
	return NULL;
}

static struct error *hear_desk(struct agent *agent)
{
	agent->last_heard = monotonic_now();
	if (!inbox_fill(&agent->inbox, STDIN_FILENO))
		lose_link(agent);
	for (struct message message; !agent->end_by;) {
		TRY(error_wrap(inbox_take(&agent->inbox, &message), "the link from the desk"));
		if (!message.type)
			break;
		TRY(obey(agent, &message));
	}
	return NULL;
}

static void feed_input(struct agent *agent)
{
	if (!outbox_drain(&agent->input, agent->ties[TIE_INPUT]))
		untie(&agent->ties[TIE_INPUT]);
	else if (!agent->input.size)
		tell(agent, (struct message){ MESSAGE_INPUT_TAKEN });
}

static void wait_for_work(struct agent *agent, struct pollfd *watched)
{
	bool has_room = agent->outbox.size < FULL_OUTBOX;
	u64 due = agent->last_heartbeat + agent->timeout / HEARTBEATS_PER_TIMEOUT;
	struct timespec left =
		time_until(has_room && agent->fetched_fd >= 0 ? 0 : agent->end_by ?: due);

	for (size_t i = 0; i < TIE_INPUT; i++)
		watched[i] = (struct pollfd){ has_room ? agent->ties[i] : -1, POLLIN };
	watched[TIE_INPUT] =
		(struct pollfd){ agent->input.size ? agent->ties[TIE_INPUT] : -1, POLLOUT };
	watched[WATCH_SIGNALS] = (struct pollfd){ agent->signals.fd, POLLIN };
	watched[WATCH_FROM_DESK] = (struct pollfd){ agent->end_by ? -1 : STDIN_FILENO, POLLIN };
	watched[WATCH_TO_DESK] =
		(struct pollfd){ agent->outbox.size ? STDOUT_FILENO : -1, POLLOUT };
	ppoll(watched, WATCH_COUNT, &left, NULL);
}

/* A pulled cable closes nothing, so only silence tells of it. */
static void keep_time(struct agent *agent)
{
	u64 now = monotonic_now();

	if (now - agent->last_heartbeat >= agent->timeout / HEARTBEATS_PER_TIMEOUT) {
		agent->last_heartbeat = now;
		tell(agent, (struct message){ MESSAGE_HEARTBEAT });
	}
	if (now - agent->last_heard > agent->timeout)
		lose_link(agent);
	if (agent->end_by && now >= agent->end_by && agent->command.pid) {
		kill(-agent->command.pid, SIGKILL);
		workload_reap(&agent->command, true);
	}
}

static struct error *serve_a_while(struct agent *agent)
{
	struct pollfd watched[WATCH_COUNT];

	wait_for_work(agent, watched);
	for (unsigned tie = 0; tie < TIE_INPUT; tie++)
		if (watched[tie].revents)
			relay(agent, tie);
	if (watched[TIE_INPUT].revents)
		feed_input(agent);
	if (agent->fetched_fd >= 0 && agent->outbox.size < 2 * FULL_OUTBOX)
		continue_fetch(agent);
	if (agent->outbox.size && !outbox_drain(&agent->outbox, STDOUT_FILENO))
		lose_link(agent);

	int number = watched[WATCH_SIGNALS].revents ? signals_wait(&agent->signals, NULL, 0, 0) : 0;

	if (number == SIGTERM || number == SIGHUP)
		lose_link(agent);
	if (watched[WATCH_FROM_DESK].revents)
		TRY(hear_desk(agent));
	keep_time(agent);
	if (workload_reap(&agent->command, false))
		finish_command(agent);
	return NULL;
}

struct error *agent_serve(command_runner *run)
{
	struct agent agent = { run, .timeout = FIRST_TIMEOUT, .fetched_fd = -1 };
	struct error *error = NULL;

	for (size_t i = 0; i < TIE_COUNT; i++)
		agent.ties[i] = -1;
	agent.last_heard = agent.last_heartbeat = monotonic_now();
	prctl(PR_SET_NAME, "afar");
	signal(SIGCHLD, SIG_DFL);
	TRY(signals_hold(&agent.signals));
	fcntl(STDOUT_FILENO, F_SETFL, fcntl(STDOUT_FILENO, F_GETFL) | O_NONBLOCK);
	buffer_string(&agent.outbox, "\n" GREETING "\n");
	while (!agent.end_by || agent.command.pid) {
		error = error_first(error, serve_a_while(&agent));
		if (error)
			lose_link(&agent);
	}
	signals_release(&agent.signals);
	inbox_free(&agent.inbox);
	buffer_free(&agent.outbox);
	buffer_free(&agent.input);
	free(agent.fetched_path);
	return error;
}
