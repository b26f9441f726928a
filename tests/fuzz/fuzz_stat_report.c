/* The counts of `stat record`, in each split. */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/file.h"
#include "perfdata/opening.h"
#include "views/stat/count_reader.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct error *report(const u8 *data, size_t size, enum count_split split)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	CLEANUP(close_variable) int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	int fd = memfd_create("input", MFD_CLOEXEC);
	struct recording *recording;

	TRY(write_all(fd, data, size, "input"));
	TRY(recording_open_fd(fd, "input", &warnings, &recording));

	struct error *error =
		stat_report(recording, (struct stat_style){ .split = split }, nowhere);

	recording_close(recording);
	return error;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	error_free(report(data, size, SPLIT_NONE));
	error_free(report(data, size, SPLIT_CPU));
	error_free(report(data, size, SPLIT_CORE));
	error_free(report(data, size, SPLIT_THREAD));
	return 0;
}
