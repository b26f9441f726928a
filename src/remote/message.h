/* What the desk and the agent on a board say to each other. See docs/architecture.md. */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "perfdata/destination.h"

/* The agent's first line. Raise the last number with any change to the messages. */
#define GREETING_START "afar:serving "
#define GREETING GREETING_START AFAR_VERSION "/2"

#define LARGEST_MESSAGE (8 * MIB)
/* Pads the program that is sent ahead of the messages, and so may come before the first. */
#define FILLER '\n'
/* Each side sends something so many times within the time that the other waits. */
#define HEARTBEATS_PER_TIMEOUT 8

enum message_type {
	MESSAGE_HEARTBEAT = 'a',

	/* To the agent. */
	MESSAGE_BEGIN,   /* number: the timeout in nanoseconds. text: the agent's file, to remove */
	MESSAGE_RUN,     /* bytes: afar's arguments, each with a NUL */
	MESSAGE_INPUT,   /* bytes: for the command's standard input; none at its end */
	MESSAGE_SIGNAL,  /* number: an index of relayed_signals */
	MESSAGE_UNHEARD, /* subject: a channel that nothing reads any more */
	MESSAGE_ANSWER,  /* subject: whether it failed. number, or text: the result or why */
	MESSAGE_FETCH,   /* text: the path of a file that the desk wants */

	/* To the desk. */
	MESSAGE_OUTPUT,      /* subject: a channel. bytes */
	MESSAGE_INPUT_TAKEN, /* so more may be sent */
	MESSAGE_ENDED, /* number: as a shell's $?. subject: 1 + a relayed signal's index, or 0 */
	MESSAGE_FILE_PART,    /* bytes */
	MESSAGE_FILE_END,     /* number: whether it failed. text: why, or else its real path */
	MESSAGE_FIND_RETURNS, /* a program's path and a function, with a NUL between them */
	MESSAGE_OPERATION,    /* plus an enum file_operation. subject: the file. number, bytes */
};

/* What a command writes to, besides recordings. */
enum output_channel {
	CHANNEL_OUTPUT,
	CHANNEL_ERROR,
	CHANNEL_LOG, /* stands for a file that was named at the desk, as by `stat -o` */
	CHANNEL_COUNT
};

/* Signals have other numbers on other architectures. The list ends with 0. */
extern const int relayed_signals[];
/* -1 if it is not relayed. */
int relayed_signal_index(int number);
/* 0 if there is none. */
int relayed_signal_at(u64 index);

struct message {
	u8 type;
	u32 subject;
	u64 number;
	struct bytes bytes; /* a NUL follows those of a message that was received */
};

static inline const char *message_text(const struct message *message)
{
	return (const char *)message->bytes.data;
}

/* For reading the texts of a message that was received. */
static inline struct cursor message_texts(const struct message *message)
{
	return cursor_over((struct bytes){ message->bytes.data, message->bytes.size + 1 }, false);
}

void message_encode(struct buffer *out, const struct message *message);

/* Bytes that have come and are not yet used. Zeroed when empty. */
struct inbox {
	struct buffer bytes;
	size_t taken;
};

/* One read(), which ends the life of messages that were taken. False at the end or on a failure. */
bool inbox_fill(struct inbox *inbox, int fd);
/* The type is 0 until a whole one has come. */
struct error *inbox_take(struct inbox *inbox, struct message *message);
void inbox_free(struct inbox *inbox);

/* Writes what a descriptor takes without waiting, and removes that. False on a failure. */
bool outbox_drain(struct buffer *outbox, int fd);
/* Waits until all is sent and removed. A closed socket raises no signal. False on a failure. */
bool outbox_send(struct buffer *outbox, int socket);
