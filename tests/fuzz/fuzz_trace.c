/* A recording of system calls, through the listing and the summary. */
#include <sys/mman.h>

#include "base/file.h"
#include "perfdata/opening.h"
#include "views/trace/trace.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct error *refuse_escapes(void *context UNUSED, struct bytes text)
{
	if (text.size && memchr(text.data, '\033', text.size))
		abort();
	return NULL;
}

static struct error *show(int fd, struct warnings *warnings)
{
	/* Not a folder, so nothing is ever found in it. */
	const struct profile_options options = { .paths = { .symfs = "/dev/null",
							    .build_id_dir = "/dev/null" },
						 .off_cpu = OFF_CPU_NEVER,
						 .jobs = 1 };
	const struct trace_options view = { .lists = true, .summarises = true, .by_error = true };
	struct recording *recording;
	struct profile *profile;
	bool was_cut;

	TRY(recording_open_fd(fd, "input", warnings, &recording));
	TRY(profile_new(recording, &options, &profile));

	struct error *error = trace_show(profile, &view, refuse_escapes, NULL, &was_cut);

	profile_free(profile);
	return error;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	int fd = memfd_create("input", MFD_CLOEXEC);

	error_free(write_all(fd, data, size, "input") ?: show(fd, &warnings));
	return 0;
}
