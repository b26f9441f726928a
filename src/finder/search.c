#include "finder/search.h"

#include <errno.h>

#include "base/text.h"
#include "finder/jail.h"
#include "finder/richness.h"

#define NOT_FOUND "not found"

bool search_is_complete(const struct search *search)
{
	const struct binary *binary = &search->binary;

	return binary->image && binary->debug && binary_symbol_file(binary) &&
	       elf_find_section(binary->debug, ".debug_info");
}

static void add_attempt(struct search *search, const char *path, const char *refusal)
{
	vec_push(&search->binary.attempts,
		 (struct attempt){ arena_strdup(&search->arena, path), refusal });
}

void search_refuse(struct search *search, const char *path, const char *reason, const char *remedy)
{
	add_attempt(search, path, arena_strdup(&search->arena, reason));
	vec_last(&search->binary.attempts).remedy = remedy;
	if (!search->binary.complaint)
		search->binary.complaint =
			arena_printf(&search->arena, "%s: %s; %s", path, reason, remedy);
}

void search_try_file(struct search *search, struct elf_file *elf)
{
	struct binary *binary = &search->binary;
	struct refusal refusal = check_candidate(search, elf);

	if (refusal.reason) {
		search_refuse(search, elf->path, refusal.reason, refusal.remedy);
		vec_last(&binary->attempts).is_other_build = refusal.is_other_build;
		elf_close(elf);
		return;
	}
	if (elf->build_id.size)
		search->wanted = elf->build_id;
	if (!binary->image && elf_has_code(elf))
		binary->image = elf;
	if (elf_richness(elf) > elf_richness(binary->debug))
		binary->debug = elf;
	if (binary->image != elf && binary->debug != elf) {
		add_attempt(search, elf->path, "adds nothing to the files already found");
		elf_close(elf);
		return;
	}
	add_attempt(search, elf->path, NULL);
	vec_push(&search->files, elf);
}

static bool was_tried(struct search *search, const char *path)
{
	vec_for_each(attempt, &search->binary.attempts)
		if (!strcmp(attempt->path, path))
			return true;
	return false;
}

void search_miss(struct search *search, const char *place, const char *reason)
{
	if (!was_tried(search, place))
		add_attempt(search, place, reason);
}

void search_refuse_unreadable(struct search *search, const char *path, const struct error *error)
{
	size_t length = strlen(path);

	if (error->system_code == ENOENT || error->system_code == ENOTDIR) {
		add_attempt(search, path, NOT_FOUND);
		return;
	}
	/* The message starts with the path, which the complaint has already. */
	search_refuse(search, path,
		      starts_with(error->message, path) ? error->message + length + strlen(": ")
							: error->message,
		      "put a whole and readable copy there");
}

void search_try_in(struct search *search, const char *root, const char *path)
{
	if (search_is_complete(search))
		return;

	AUTO_FREE char *resolved = resolve_in(root, path);
	struct elf_file *elf;

	if (!resolved) {
		AUTO_FREE char *joined = xasprintf("%s%s%s", root, path[0] == '/' ? "" : "/", path);

		search_miss(search, joined, NOT_FOUND);
		return;
	}
	if (was_tried(search, resolved))
		return;

	struct error *error = elf_open(resolved, &elf);

	if (error)
		search_refuse_unreadable(search, resolved, error);
	else
		search_try_file(search, elf);
	error_free(error);
}

void search_try(struct search *search, const char *format, ...)
{
	AUTO_FREE char *path = FORMATTED(format);

	search_try_in(search, search->finder->root, path);
}
