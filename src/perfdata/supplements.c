#include "perfdata/supplements.h"

void supplements_join(struct supplements *supplements, const struct attachment *part)
{
	CLEANUP(buffer_free) struct buffer identity = { 0 };

	/* The name is first, with its NUL, so that the identity serves as a copy of it. */
	buffer_add(&identity, part->name, strlen(part->name) + 1);
	buffer_add(&identity, &part->kind, sizeof(part->kind));
	buffer_add(&identity, &part->key, sizeof(part->key));
	buffer_add(&identity, part->build_id.bytes, part->build_id.size);
	if (part->kind != ATTACHMENT_KERNEL_SYMBOLS && part->kind != ATTACHMENT_JIT_MAP &&
	    part->kind != ATTACHMENT_JIT_DUMP)
		buffer_add(&identity, &supplements->all.count, sizeof(supplements->all.count));

	u32 id = interner_add(&supplements->identities, identity.data, identity.size);
	struct joined_attachment *joined = vec_slot(&supplements->all, id);

	joined->attachment = *part;
	joined->attachment.name = (const char *)supplements->identities.keys.items[id].data;
	/* An empty part says that its file was started afresh. */
	if (part->content.size)
		buffer_add(&joined->content, part->content.data, part->content.size);
	else
		joined->content.size = 0;
}

void supplements_add(struct supplements *supplements, struct cursor *section)
{
	struct attachments parts = { 0 };

	attachments_parse(section, &parts);
	vec_for_each(part, &parts.all)
		supplements_join(supplements, part);
	vec_free(&parts.all);
}

void supplements_encode(const struct supplements *supplements, struct encoder *section)
{
	vec_for_each(joined, &supplements->all) {
		struct attachment whole = joined->attachment;

		whole.content = buffer_bytes(&joined->content);
		encode_attachment(section, &whole);
	}
}

void supplements_free(struct supplements *supplements)
{
	vec_for_each(joined, &supplements->all)
		buffer_free(&joined->content);
	vec_free(&supplements->all);
	interner_free(&supplements->identities);
}
