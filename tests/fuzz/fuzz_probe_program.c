/* The input is a program: its variables, types, location lists and SDT markers are all read. */
#include <unistd.h>

#include "base/file.h"
#include "probe/points/resolve.h"
#include "views/probe/probe.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void use(struct probe_target *target, struct arena *arena)
{
	static const char *const probes[] = {
		"* $vars",
		"*:2 $params",
		"probed.c:34 shape->corners[1].y shape->high shape->name:string",
		"across point.y",
		"measure+4 shape->large visits",
		"%*",
	};
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct variable_view view = { .shows_globals = true, .shows_ranges = true };

	error_free(name_filter_parse("*", arena, &view.filter));
	for (size_t i = 0; i < ARRAY_SIZE(probes); i++) {
		AUTO_FREE definition_list definitions = { 0 };
		AUTO_FREE site_list sites = { 0 };
		struct probe_request request;

		if (probe_request_parse(probes[i], arena, &request))
			abort();
		error_free(probe_resolve(target, &request, &definitions));
		error_free(probe_find_sites(target, &request.point, true, &sites));
		print_variables(target, &request.point, &sites, &view, &text);
	}
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char path[] = "/tmp/afar-fuzz-XXXXXX";
	CLEANUP(close_variable) int fd = mkstemp(path);
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(probe_target_close) struct probe_target target = { 0 };
	struct probe_settings settings = { .program = path, .most_sites = 32 };

	if (fd < 0 || write_all(fd, data, size, path))
		abort();

	struct error *error = probe_target_open(&target, &settings, NULL);

	unlink(path);
	if (!error)
		use(&target, &arena);
	error_free(error);
	return 0;
}
