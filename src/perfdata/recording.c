#include "perfdata/recording.h"

u64 recording_end_time(const struct recording *recording)
{
	const struct attachment *end =
		attachments_find(&recording->attachments, ATTACHMENT_END_TIME, NULL);

	return MAX(end ? end->key : 0, recording->last_sample_time);
}

const struct event *recording_event_by_id(const struct recording *recording, u64 id)
{
	return map_get(&recording->events_by_id, id);
}

const char *feature_string(struct cursor *cursor)
{
	u32 size = cursor_u32(cursor);
	struct cursor text = cursor_part(cursor, size);
	const char *string = size ? cursor_string(&text) : "";

	if (text.failed)
		cursor_fail(cursor);
	return string;
}
