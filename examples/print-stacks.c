/*
 * Prints each sample of a recording with its stack.
 *   cc print-stacks.c $(pkg-config --cflags --libs afar) -o print-stacks
 *   ./print-stacks RECORDING [SYMFS [KALLSYMS]]
 */
#include <afar/afar.h>
#include <stdio.h>

static void print_sample(const struct afar_sample *sample)
{
	printf("%s %d %s\n", sample->comm, sample->tid, sample->event);
	for (size_t i = 0; i < sample->frame_count; i++) {
		const struct afar_frame *frame = sample->frames[i];

		printf("\t%s", frame->symbol ? frame->symbol : "[unknown]");
		if (frame->file)
			printf(" %s:%u", frame->file, frame->line);
		putchar('\n');
	}
}

int main(int argc, char **argv)
{
	struct afar_options options = { .size = sizeof(options),
					.symfs = argc > 2 ? argv[2] : NULL,
					.kallsyms = argc > 3 ? argv[3] : NULL };
	struct afar_profile *profile;
	const struct afar_sample *sample;
	struct afar_error *error = afar_open(argc > 1 ? argv[1] : "perf.data", &options, &profile);

	if (!error)
		error = afar_start(profile, AFAR_STACKS | AFAR_LINES);
	while (!error && !(error = afar_next(profile, &sample)) && sample)
		print_sample(sample);
	for (const char *warning; profile && (warning = afar_next_warning(profile));)
		fprintf(stderr, "%s\n", warning);
	afar_close(profile);
	if (!error)
		return 0;
	fprintf(stderr, "%s\n", afar_error_message(error));
	afar_error_free(error);
	return 1;
}
