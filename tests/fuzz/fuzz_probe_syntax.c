#include "base/alloc.h"
#include "probe/filter.h"
#include "probe/syntax.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_request(const struct probe_request *request)
{
	for (size_t i = 0; i < request->argument_count; i++) {
		const struct probe_argument *argument = &request->arguments[i];

		if (argument->kind == ARGUMENT_VARIABLE &&
		    check_probe_name(argument->name, "an argument", LONGEST_ARGUMENT_NAME))
			abort();
	}
	if (request->point.kind != POINT_ADDRESS && !request->point.function &&
	    !request->point.file)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	struct probe_request request;
	struct line_request lines;
	const struct name_filter *filter;
	struct error *error = probe_request_parse(text, &arena, &request);

	if (!error)
		check_request(&request);
	error_free(error);

	error = line_request_parse(text, &arena, &lines);
	if (!error && lines.first > lines.last)
		abort();
	error_free(error);

	error = name_filter_parse(text, &arena, &filter);
	if (!error)
		name_filter_passes_event(filter, "probe", "open");
	error_free(error);
	return 0;
}
