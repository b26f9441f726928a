#include "perfdata/attachments.h"

struct late_attachment {
	struct attachment attachment;
	_Atomic(struct late_attachment *) next;
};

bool attached_symbol_next(struct cursor *content, struct attached_symbol *symbol)
{
	if (!cursor_left(content))
		return false;
	symbol->start = cursor_u64(content);
	symbol->size = cursor_u32(content);
	symbol->name = cursor_string(content);
	if (symbol->size > UINT64_MAX - symbol->start)
		cursor_fail(content);
	return !content->failed;
}

static bool symbols_are_sound(struct bytes content, bool big_endian)
{
	struct cursor in = cursor_over(content, big_endian);

	for (struct attached_symbol symbol; attached_symbol_next(&in, &symbol);)
		;
	return !in.failed;
}

static bool take_attachment(struct cursor *in, struct attachment *attachment)
{
	attachment->kind = cursor_u32(in);
	attachment->key = cursor_u64(in);
	attachment->build_id = build_id_from(cursor_bytes(in, cursor_u8(in)));
	attachment->name = cursor_string(in);
	attachment->content = cursor_bytes(in, cursor_u64(in));
	if (attachment->kind == ATTACHMENT_KERNEL_SYMBOLS &&
	    !symbols_are_sound(attachment->content, in->big_endian))
		cursor_fail(in);
	return !in->failed;
}

void attachments_parse(struct cursor *section, struct attachments *attachments)
{
	struct attachment attachment;

	attachments->big_endian = section->big_endian;
	attachments->version = cursor_u32(section);
	while (attachments->version == ATTACHMENTS_VERSION && cursor_left(section) &&
	       take_attachment(section, &attachment))
		vec_push(&attachments->all, attachment);
}

void attachments_free(struct attachments *attachments)
{
	vec_free(&attachments->all);
	arena_free(&attachments->late_arena);
}

void attachments_add_late(struct attachments *attachments, const struct attachment *part)
{
	struct arena *arena = &attachments->late_arena;
	struct late_attachment *late = ARENA_NEW(arena, struct late_attachment);

	late->attachment = *part;
	late->attachment.name = arena_strdup(arena, part->name);
	late->attachment.content.data = arena_copy(arena, part->content.data, part->content.size);
	if (attachments->last_late)
		attachments->last_late->next = late;
	else
		attachments->first_late = late;
	attachments->last_late = late;
}

const struct attachment *attachments_next(const struct attachments *attachments,
					  struct attachment_walk *walk)
{
	if (!attachments)
		return NULL;
	if (walk->index < attachments->all.count)
		return &attachments->all.items[walk->index++];

	const struct late_attachment *next =
		walk->last ? walk->last->next : attachments->first_late;

	if (!next)
		return NULL;
	walk->last = next;
	return &next->attachment;
}

bool attachments_are_coming(const struct attachments *attachments, enum attachment_kind kind)
{
	const struct attachment *promise = attachments_find(attachments, ATTACHMENT_PROMISE, NULL);

	return promise && attachments->is_live && promise->key & BIT(kind);
}

const struct attachment *attachments_find(const struct attachments *attachments,
					  enum attachment_kind kind, const u64 *key)
{
	if (!attachments)
		return NULL;
	vec_for_each(attachment, &attachments->all)
		if (attachment->kind == kind && (!key || attachment->key == *key))
			return attachment;
	return NULL;
}

bool attachments_find_earlier_map(const struct attachments *attachments, s32 pid, u64 born,
				  struct bytes *text)
{
	u64 soonest = UINT64_MAX;

	for (size_t i = 0; attachments && i < attachments->all.count; i++) {
		const struct attachment *map = &attachments->all.items[i];

		if (map->kind != ATTACHMENT_EARLIER_JIT_MAP || map->key != (u32)pid)
			continue;

		struct cursor content = cursor_over(map->content, attachments->big_endian);
		u64 end = cursor_u64(&content);

		if (born < end && end < soonest) {
			soonest = end;
			*text = cursor_bytes(&content, cursor_left(&content));
		}
	}
	return soonest != UINT64_MAX;
}

void encode_attachment_head(struct encoder *section, const struct attachment *attachment)
{
	if (!section->out.size)
		encode_u32(section, ATTACHMENTS_VERSION);
	encode_u32(section, attachment->kind);
	encode_u64(section, attachment->key);
	buffer_char(&section->out, (char)attachment->build_id.size);
	buffer_add(&section->out, attachment->build_id.bytes, attachment->build_id.size);
	encode_text(section, attachment->name ?: "", 1);
	encode_u64(section, attachment->content.size);
}

void encode_attachment(struct encoder *section, const struct attachment *attachment)
{
	encode_attachment_head(section, attachment);
	encode_bytes(section, attachment->content);
}

void encode_attached_symbol(struct encoder *content, u64 start, u32 size, struct bytes name)
{
	encode_u64(content, start);
	encode_u32(content, size);
	encode_bytes(content, name);
	buffer_char(&content->out, '\0');
}
