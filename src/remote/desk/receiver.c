#include "remote/desk/receiver.h"

#include <unistd.h>

#include "base/text.h"

#define MOST_OPEN_FILES 16
#define DIGITS "0123456789"
/* Once told to stop, afar waits so many interruptions for a reader that takes nothing. */
#define MOST_OUTPUT_CHECKS 8

static bool is_permitted(const struct receiver *receiver, const char *path)
{
	if (!receiver->name)
		return false;
	if (!strcmp(path, STANDARD_OUTPUT) &&
	    (receiver->name_is_default || !strcmp(receiver->name, "/dev/stdout")))
		return true;
	if (!starts_with(path, receiver->name))
		return false;
	path += strlen(receiver->name);
	if (receiver->name_is_default && *path == '.' && !strchr(DIGITS, path[1]) &&
	    !starts_with(path, ".old"))
		path += 1 + strspn(path + 1, "abcdefghijklmnopqrstuvwxyz");
	return !*path || (*path == '.' && path[1] && !path[1 + strspn(path + 1, DIGITS)]);
}

static struct error *check_name(const struct receiver *receiver, const char *path)
{
	return is_permitted(receiver, path)
		       ? NULL
		       : error_new("the board asked for '%s', which is not the recording", path);
}

/* Forgets that the board has written it. */
static struct error *take_back(struct receiver *receiver, const char *path)
{
	vec_for_each(name, &receiver->written) {
		if (strcmp(*name, path))
			continue;
		free(*name);
		*name = vec_last(&receiver->written);
		receiver->written.count--;
		return NULL;
	}
	return error_new("the board asked to move or remove '%s', which it has not written", path);
}

static struct error *move_file(struct receiver *receiver, struct cursor in)
{
	const char *from = cursor_string(&in), *to = cursor_string(&in);

	TRY(check_name(receiver, to));
	if (destination_exists(to))
		return error_new("cannot move %s to %s: there is such a file", from, to);
	TRY(take_back(receiver, from));
	vec_push(&receiver->written, xstrdup(to));
	return destination_move(from, to);
}

static bool gives_up_on_reader(void *context UNUSED, unsigned checks)
{
	return signals_waiting_stop() && checks >= MOST_OUTPUT_CHECKS;
}

static struct error *prepare(struct receiver *receiver, struct message *message)
{
	if (receiver->open.count == MOST_OPEN_FILES)
		return error_new("the board writes more than %d files at once", MOST_OPEN_FILES);
	TRY(check_name(receiver, message_text(message)));

	struct received_file file = { message->subject, xstrdup(message_text(message)),
				      .destination = { -1, .is_stream = true,
						       .gives_up = gives_up_on_reader } };
	struct error *error =
		receiver->stream ? NULL : destination_prepare(file.path, &file.destination);

	vec_push(&receiver->open, file);
	message->number = file.destination.is_stream;
	return error;
}

static struct error *write_out(const struct receiver *receiver, struct received_file *file,
			       struct bytes bytes)
{
	if (receiver->stream) {
		buffer_add(receiver->stream, bytes.data, bytes.size);
		return NULL;
	}
	return destination_write(&file->destination,
				 &(struct iovec){ (void *)bytes.data, bytes.size }, bytes.size > 0);
}

static struct error *write_held(const struct receiver *receiver, struct received_file *file)
{
	struct bytes held = buffer_bytes(&file->held);

	file->held.size = 0;
	return write_out(receiver, file, held);
}

static struct error *finish(struct receiver *receiver, struct received_file *file)
{
	struct error *error =
		error_first(write_held(receiver, file), destination_close(&file->destination));

	free(file->path);
	buffer_free(&file->held);
	*file = vec_last(&receiver->open);
	receiver->open.count--;
	return error;
}

struct error *receiver_flush(struct receiver *receiver)
{
	vec_for_each(file, &receiver->open)
		if (file->held.size && !receiver->fetcher->is_busy)
			TRY(write_held(receiver, file));
	return NULL;
}

static struct error *change_file(struct receiver *receiver, struct received_file *file,
				 const struct message *message)
{
	struct destination *destination = &file->destination;

	switch (message->type - MESSAGE_OPERATION) {
	case FILE_WRITE:
		if (!destination->is_stream)
			return write_out(receiver, file, message->bytes);
		buffer_add(&file->held, message->bytes.data, message->bytes.size);
		return NULL;
	case FILE_COMMIT:
		if (destination->temporary_path)
			vec_push(&receiver->written, xstrdup(file->path));
		return destination_commit(destination);
	case FILE_REWRITE_START:
		return destination->is_stream
			       ? NULL
			       : destination_rewrite_start(destination, message->bytes);
	case FILE_CUT:
		return destination->is_stream ? NULL
					      : destination_cut(destination, message->number);
	case FILE_SYNC:
		return receiver->stream ? NULL : destination_sync(destination, destination->name);
	default:
		fetcher_release(receiver->fetcher);
		/* What is held back waits for its files, and keeps the stream open. */
		return file->held.size ? NULL : finish(receiver, file);
	}
}

static bool writes_stream(const struct receiver *receiver)
{
	return receiver->open.count && receiver->open.items[0].destination.is_stream;
}

static void note_sampled_file(struct receiver *receiver, const struct message *message)
{
	struct cursor in = message_texts(message);
	const char *hex = cursor_string(&in), *path = cursor_string(&in);
	struct build_id id;

	if (build_id_parse(hex, &id) && id.size)
		fetcher_note(receiver->fetcher, path, &id);
	if (writes_stream(receiver))
		fetcher_release(receiver->fetcher);
}

struct error *receiver_take(struct receiver *receiver, struct message *message)
{
	const char *path = message_text(message);

	switch (message->type - MESSAGE_OPERATION) {
	case FILE_OUTPUT_IS_PIPE:
		message->number = destination_output_is_pipe();
		return NULL;
	case FILE_IS_STREAM:
		message->number = is_permitted(receiver, path) && destination_is_stream(path);
		return NULL;
	case FILE_EXISTS:
		message->number = is_permitted(receiver, path) && destination_exists(path);
		return NULL;
	case FILE_PREPARE:
		return prepare(receiver, message);
	case FILE_MOVE:
		return move_file(receiver, message_texts(message));
	case FILE_REMOVE:
		TRY(take_back(receiver, path));
		destination_remove(path);
		return NULL;
	case FILE_SAMPLED:
		note_sampled_file(receiver, message);
		return NULL;
	default:
		break;
	}
	vec_for_each(file, &receiver->open)
		if (file->number == message->subject)
			return change_file(receiver, file, message);
	return error_new("the board wrote to a file that it has not opened");
}

const char *receiver_unfinished(const struct receiver *receiver)
{
	vec_for_each(file, &receiver->open)
		if (!file->destination.is_stream && !file->destination.temporary_path)
			return file->path;
	return NULL;
}

void receiver_free(struct receiver *receiver)
{
	while (receiver->open.count)
		error_free(finish(receiver, &vec_last(&receiver->open)));
	vec_for_each(name, &receiver->written)
		free(*name);
	vec_free(&receiver->open);
	vec_free(&receiver->written);
}
