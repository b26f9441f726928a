#include "remote/served.h"

#include <pthread.h>

#include "remote/message.h"

/* A process has one desk, as it has one terminal. */
static struct {
	pthread_mutex_t lock;
	int socket, log_fd;
	struct buffer outbox;
	struct inbox inbox;
} desk = { PTHREAD_MUTEX_INITIALIZER, -1, -1 };

static struct error *link_lost(void)
{
	return error_new("the link to the desk was lost");
}

static struct error *await_answer(struct message *answer)
{
	for (;;) {
		TRY(inbox_take(&desk.inbox, answer));
		if (answer->type)
			return answer->subject ? error_new("%s", message_text(answer)) : NULL;
		if (!inbox_fill(&desk.inbox, desk.socket))
			return link_lost();
	}
}

static struct error *ask_desk(struct file_request *request)
{
	struct message message = { (u8)(MESSAGE_OPERATION + request->operation), (u32)request->file,
				   request->number };

	GUARD(&desk.lock);
	for (size_t i = 0; i < MAX(request->count, 1); i++) {
		if (request->count)
			message.bytes = (struct bytes){ request->pieces[i].iov_base,
							request->pieces[i].iov_len };
		message_encode(&desk.outbox, &message);
	}
	if (!outbox_send(&desk.outbox, desk.socket))
		return link_lost();
	if (file_operation_is_answered(request->operation))
		TRY(await_answer(&message));
	request->number = message.number;
	return NULL;
}

struct error *served_find_returns(const char *program, const char *function, struct buffer *text)
{
	CLEANUP(buffer_free) struct buffer both = { 0 };
	struct message answer;

	buffer_printf(&both, "%s%c%s", program, 0, function);
	GUARD(&desk.lock);
	message_encode(&desk.outbox,
		       &(struct message){ MESSAGE_FIND_RETURNS, .bytes = buffer_bytes(&both) });
	if (!outbox_send(&desk.outbox, desk.socket))
		return link_lost();
	TRY(await_answer(&answer));
	buffer_add(text, answer.bytes.data, answer.bytes.size);
	return NULL;
}

void served_begin(int socket, int log_fd)
{
	desk.socket = socket;
	desk.log_fd = log_fd;
	destinations_use_proxy(ask_desk, socket);
}

int served_log_fd(void)
{
	return desk.log_fd;
}
