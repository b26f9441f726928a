#include "remote/message.h"

#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/cursor.h"
#include "base/retry.h"

/* The type, the subject, the number and the size of the bytes, all little-endian. */
#define HEAD_SIZE (1 + 4 + 8 + 4)
#define READ_SIZE (128 * KIB)

const int relayed_signals[] = { SIGINT, SIGTERM, SIGHUP, SIGUSR2, 0 };

int relayed_signal_index(int number)
{
	for (int i = 0; relayed_signals[i]; i++)
		if (relayed_signals[i] == number)
			return i;
	return -1;
}

int relayed_signal_at(u64 index)
{
	return index < ARRAY_SIZE(relayed_signals) ? relayed_signals[index] : 0;
}

void message_encode(struct buffer *out, const struct message *message)
{
	u8 head[HEAD_SIZE] = { message->type };

	store_u32(head + 1, message->subject, false);
	store_u64(head + 5, message->number, false);
	store_u32(head + 13, (u32)message->bytes.size, false);
	buffer_add(out, head, sizeof(head));
	buffer_add(out, message->bytes.data, message->bytes.size);
	buffer_char(out, 0);
}

static void drop_front(struct buffer *buffer, size_t size)
{
	if (size)
		memmove(buffer->data, buffer->data + size, buffer->size -= size);
}

bool inbox_fill(struct inbox *inbox, int fd)
{
	drop_front(&inbox->bytes, inbox->taken);
	inbox->taken = 0;

	ssize_t size = RETRY_ON_EINTR(read(fd, buffer_room(&inbox->bytes, READ_SIZE), READ_SIZE));

	inbox->bytes.size += (size_t)MAX(size, 0);
	return size > 0 || (size && errno == EAGAIN);
}

struct error *inbox_take(struct inbox *inbox, struct message *message)
{
	struct cursor in = cursor_over(buffer_bytes(&inbox->bytes), false);

	*message = (struct message){ 0 };
	while (inbox->taken < inbox->bytes.size && inbox->bytes.data[inbox->taken] == FILLER)
		inbox->taken++;
	cursor_skip(&in, inbox->taken);
	if (cursor_left(&in) < HEAD_SIZE)
		return NULL;

	struct message next = { cursor_u8(&in) };

	next.subject = cursor_u32(&in);
	next.number = cursor_u64(&in);

	u32 size = cursor_u32(&in);
	bool is_sound = next.type >= MESSAGE_HEARTBEAT && size <= LARGEST_MESSAGE &&
			next.type < MESSAGE_OPERATION + FILE_OPERATION_COUNT;

	if (is_sound && cursor_left(&in) <= size)
		return NULL;
	next.bytes = cursor_bytes(&in, size);
	if (!is_sound || cursor_u8(&in))
		return error_new("it has changed the bytes that it carries, or added some");
	inbox->taken = cursor_offset(&in);
	*message = next;
	return NULL;
}

void inbox_free(struct inbox *inbox)
{
	buffer_free(&inbox->bytes);
	*inbox = (struct inbox){ 0 };
}

bool outbox_drain(struct buffer *outbox, int fd)
{
	ssize_t size = RETRY_ON_EINTR(write(fd, outbox->data, outbox->size));

	drop_front(outbox, (size_t)MAX(size, 0));
	return size >= 0 || errno == EAGAIN;
}

bool outbox_send(struct buffer *outbox, int socket)
{
	ssize_t size = 0;

	for (size_t done = 0; done < outbox->size && size >= 0; done += (size_t)size)
		size = RETRY_ON_EINTR(
			send(socket, outbox->data + done, outbox->size - done, MSG_NOSIGNAL));
	outbox->size = 0;
	return size >= 0;
}
