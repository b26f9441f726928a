/* The input is tried as a whole TRACING_DATA section and as one format file, and is the sample. */
#include <stdlib.h>

#include "support/tracing.h"

#define IDS_TRIED 10

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void print_formats(struct tracing_data *data, struct bytes raw)
{
	CLEANUP(buffer_free) struct buffer out = { 0 };

	for (u64 id = 0; id < IDS_TRIED; id++) {
		const struct trace_format *format = tracing_data_format(data, id);

		if (format)
			trace_format_print(format, raw, NULL, &out);
	}
	for (size_t i = 0; i < out.size; i++)
		if ((u8)out.data[i] < ' ')
			abort();
	tracing_data_free(data);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct bytes input = { data, size };
	struct test_kernel kernel = { size & 1, size & 2 ? 4 : 8 };
	struct tracing_data *parsed;
	struct error *error = tracing_data_parse(input, &parsed);

	if (error) {
		error_free(error);
		error = parse_format_file(kernel, input, &parsed);
	}
	if (!error)
		print_formats(parsed, input);
	error_free(error);
	return 0;
}
