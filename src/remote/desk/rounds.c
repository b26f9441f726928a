#include "remote/desk/rounds.h"

#include "perfdata/record.h"

static void move_all(struct buffer *from, struct buffer *to)
{
	buffer_add(to, from->data, from->size);
	from->size = 0;
}

static void end_round(struct rounds *rounds)
{
	move_all(&rounds->last, &rounds->ready);
	move_all(&rounds->present, &rounds->last);
}

/* `record` stays empty until a whole one has come. */
static struct error *next_record(struct cursor *in, u32 *type, struct bytes *record)
{
	struct cursor head = *in;

	*type = cursor_u32(&head);
	cursor_u16(&head);

	u64 size = cursor_u16(&head);

	if (!head.failed && size < RECORD_HEADER_SIZE)
		return error_new("the board sent a record of %" PRIu64 " bytes", size);
	if (*type == RECORD_HEADER_TRACING_DATA)
		size += cursor_u32(&head);
	*record = head.failed || size > cursor_left(in) ? (struct bytes){ 0 }
							: cursor_bytes(in, size);
	return NULL;
}

struct error *rounds_sort(struct rounds *rounds, bool is_last)
{
	struct cursor in = cursor_over(buffer_bytes(&rounds->unsorted), rounds->big_endian);
	struct bytes record = { 0 };
	u32 type;

	if (!rounds->has_header) {
		if (cursor_left(&in) < PIPE_HEADER_SIZE)
			return NULL;
		rounds->has_header = true;
		rounds->big_endian = in.big_endian = load_u64(in.at, true) == FILE_MAGIC;
		buffer_add(&rounds->ready, cursor_take(&in, PIPE_HEADER_SIZE), PIPE_HEADER_SIZE);
	}
	for (;;) {
		TRY(next_record(&in, &type, &record));
		if (!record.size)
			break;

		bool goes_ahead = !rounds->has_begun || type == RECORD_HEADER_EVENT_TYPE;

		buffer_add(goes_ahead ? &rounds->ready : &rounds->present, record.data,
			   record.size);
		rounds->has_begun |= type == RECORD_FINISHED_INIT;
		if (type == RECORD_FINISHED_ROUND)
			end_round(rounds);
	}
	rounds->unsorted.size = cursor_left(&in);
	if (rounds->unsorted.size)
		memmove(rounds->unsorted.data, in.at, rounds->unsorted.size);
	for (int i = 0; is_last && i < 2; i++)
		end_round(rounds);
	return NULL;
}

void rounds_free(struct rounds *rounds)
{
	buffer_free(&rounds->unsorted);
	buffer_free(&rounds->ready);
	buffer_free(&rounds->last);
	buffer_free(&rounds->present);
	*rounds = (struct rounds){ 0 };
}
