/* The files that a recording carries. */
#include "finder/search.h"

static bool is_wanted(const struct search *search, const struct attachment *file)
{
	const char *path = search->query.path;
	struct build_id id = search->query.build_id.size ? search->query.build_id
							 : code_id_encode(&search->query.code_id);

	if (file->kind != ATTACHMENT_FILE)
		return false;
	if (file->build_id.size || id.size)
		return build_id_equal(&file->build_id, &id);
	return !strcmp(file->name, path);
}

void offer_attached(struct search *search)
{
	const struct attachments *attachments = search->finder->origin->attachments;
	struct attachment_walk walk = { 0 };

	for (const struct attachment *file; (file = attachments_next(attachments, &walk));) {
		struct elf_file *elf;

		if (!is_wanted(search, file))
			continue;

		const char *name = arena_printf(&search->arena, "%s in the recording", file->name);
		struct error *error = elf_open_bytes(name, file->content, &elf);

		if (error) {
			search_refuse(search, name, "is damaged", "give --symfs a copy");
			error_free(error);
			continue;
		}
		/* Recordings from before code ids have a made-up build id for such a file. */
		if (!elf->build_id.size)
			elf->build_id = search->query.build_id;
		search_try_file(search, elf);
		return;
	}
}
