#include "perfdata/trigger_marks.h"

void encode_trigger_mark(struct encoder *section, const struct trigger_mark *mark)
{
	CLEANUP(encoder_free) struct encoder content = { .big_endian = section->big_endian };

	encode_u64(&content, mark->start);
	encode_u32(&content, (u32)mark->tid);
	encode_text(&content, mark->detail, 1);
	encode_attachment(section, &(struct attachment){ ATTACHMENT_TRIGGER, mark->time,
							 .name = mark->trigger,
							 .content = encoder_bytes(&content) });
}

bool trigger_marks_next(const struct attachments *attachments, struct attachment_walk *walk,
			struct trigger_mark *mark)
{
	for (const struct attachment *part; (part = attachments_next(attachments, walk));) {
		struct cursor in = cursor_over(part->content, attachments->big_endian);

		if (part->kind != ATTACHMENT_TRIGGER)
			continue;
		mark->trigger = part->name;
		mark->time = part->key;
		mark->start = cursor_u64(&in);
		mark->tid = (s32)cursor_u32(&in);
		mark->detail = cursor_string(&in);
		if (!in.failed && mark->start <= mark->time)
			return true;
	}
	return false;
}
