#include "support/source_reader.h"

#include <err.h>
#include <stdio.h>

#include "base/text.h"

static const struct elf_file *open_companion(void *context, const struct elf_file *referrer,
					     const char *path,
					     const struct build_id *build_id UNUSED)
{
	struct source_reader *reader = context;
	int folder_length = *path == '/' ? 0 : path_base_name(referrer->path) - referrer->path;
	AUTO_FREE char *whole = xasprintf("%.*s%s", folder_length, referrer->path, path);
	struct elf_file *elf = NULL;
	struct error *error = elf_open(whole, &elf);

	if (error) {
		error_free(error);
		return NULL;
	}
	pthread_mutex_lock(&reader->lock);
	vec_push(&reader->companions, elf);
	pthread_mutex_unlock(&reader->lock);
	return elf;
}

struct source_reader *source_reader_open(const char *path)
{
	struct source_reader *reader = NEW(struct source_reader);
	struct error *error = elf_open(path, &reader->elf);

	if (error)
		errx(EXIT_FAILURE, "%s", error->message);
	reader->index = source_index_new(reader->elf, open_companion, reader, &reader->warnings);
	if (!reader->index)
		errx(EXIT_FAILURE, "%s has no DWARF", path);
	return reader;
}

void source_reader_close(struct source_reader *reader)
{
	string_list warnings = warnings_take(&reader->warnings);

	vec_for_each(note, &warnings)
		fprintf(stderr, "%s\n", *note);
	vec_free(&warnings);
	warnings_free(&reader->warnings);
	source_index_free(reader->index);
	vec_for_each(companion, &reader->companions)
		elf_close(*companion);
	vec_free(&reader->companions);
	elf_close(reader->elf);
	free(reader);
}
