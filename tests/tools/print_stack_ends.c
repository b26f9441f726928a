/*
 * print_stack_ends RECORDING [SYMFS]
 *
 * Prints a line for each sample with a stack copy: why its stack ends, a tab, and its user frames
 * from the leaf up, each as SYMBOL@FILE+OFFSET.
 */
#include <stdio.h>

#include "base/text.h"
#include "perfdata/opening.h"
#include "profile/profile.h"

static void print_frame(struct buffer *text, const struct location *location)
{
	buffer_printf(text, " %s@%s+%" PRIx64, location->symbol ? location->symbol->name : "?",
		      location->dso ? path_base_name(location->dso->path) : "?", location->offset);
}

static struct error *print_samples(void *context UNUSED, struct batch *batch)
{
	for (const struct sample *sample = batch->samples; sample < batch->samples + batch->count;
	     sample++) {
		if (sample->stack_end == STACK_NOT_UNWOUND)
			continue;
		buffer_printf(&batch->text, "%s\t", stack_end_name(sample->stack_end));
		for (u32 i = 0; i < sample->frame_count; i++) {
			if (!address_space_find(sample->kernel_space, sample->frames[i].address))
				print_frame(&batch->text, sample->frames[i].location);
		}
		buffer_char(&batch->text, '\n');
	}
	return NULL;
}

static struct error *write_text(void *context UNUSED, struct batch *batch)
{
	fputs(buffer_text(&batch->text), stdout);
	return NULL;
}

static struct error *print_recording(const char *path, const char *symfs)
{
	struct profile_options options = { .paths.symfs = symfs };
	struct pass pass = { .needs = NEED_STACKS | NEED_SYMBOLS,
			     .max_stack = LARGEST_MAX_STACK,
			     .work = print_samples,
			     .finish = write_text };
	struct recording *recording;
	struct profile *profile;

	TRY(recording_open(path, NULL, &recording));
	TRY(profile_new(recording, &options, &profile));

	struct error *error = profile_run(profile, &pass);

	profile_free(profile);
	return error;
}

int main(int count, char **arguments)
{
	if (count < 2)
		return 2;

	struct error *error = print_recording(arguments[1], arguments[2]);

	if (!error)
		return 0;
	fprintf(stderr, "%s\n", error->message);
	error_free(error);
	return 1;
}
