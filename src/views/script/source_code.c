/* The field srccode: the text of the sampled line, whenever a thread has moved to another. */
#include "finder/source_files.h"
#include "views/script/private.h"

#define LINE_NUMBER_WIDTH 8

struct shown_line {
	const struct source_file *file;
	u32 line;
};

struct source_code {
	struct source_paths paths;
	struct source_finder *finder;
	VEC(struct shown_line) last; /* by task */
};

struct error *prepare_source_code(struct script *script, struct event_columns *columns UNUSED)
{
	struct profile *profile = script->profile;

	if (script->source_code)
		return NULL;

	struct source_code *code = script->source_code = NEW(struct source_code);

	code->paths =
		(struct source_paths){ profile->options.paths.symfs,
				       script->options->source_folders, .finder = profile->finder };
	code->finder = source_finder_new(&code->paths, profile->warnings);
	return source_paths_check(&code->paths);
}

static void add_keeping_tabs(struct buffer *out, struct bytes text)
{
	size_t start = 0;

	for (size_t i = 0; i < text.size; i++) {
		if (text.data[i] != '\t')
			continue;
		buffer_untrusted(out, (const char *)text.data + start, i - start);
		buffer_char(out, '\t');
		start = i + 1;
	}
	buffer_untrusted(out, (const char *)text.data + start, text.size - start);
}

void print_source_code(struct printer *printer, const struct sample *sample)
{
	struct source_code *code = printer->script->source_code;
	const struct location *location = sample->ip.location;
	struct buffer *out = printer->out.buffer;
	struct bytes text;

	if (!location->source_count || !location->source->file)
		return;

	const struct source_frame *place = location->source;
	const struct source_query query = { place->file, place->md5,
					    dsos_build_id(&printer->script->profile->dsos,
							  location->dso) };
	const struct source_file *file = source_finder_find(code->finder, &query);
	struct shown_line *last = vec_slot(&code->last, sample->task->index);

	/* In a file that was edited since, that number is some other line's. */
	if (file->has_changed || (last->file == file && last->line == place->line) ||
	    !source_file_line(file, place->line, &text))
		return;
	*last = (struct shown_line){ file, place->line };
	buffer_string(out, "\n|");
	buffer_unsigned(out, place->line, -LINE_NUMBER_WIDTH);
	buffer_char(out, ' ');
	add_keeping_tabs(out, text);
}

void source_code_free(struct source_code *code)
{
	if (!code)
		return;
	source_finder_free(code->finder);
	vec_free(&code->last);
	free(code);
}
