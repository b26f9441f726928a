#include "cli/folded_input.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text.h"
#include "perfdata/opening.h"
#include "perfdata/writer.h"

#define LARGEST_FOLDED_FILE ((size_t)2047 * MIB)
#define BYTES_LOOKED_AT 512

bool is_folded_input(const char *path)
{
	char start[BYTES_LOOKED_AT + 1] = { 0 };
	struct stat status;

	if (!path || stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	if (ends_with(path, ".folded") || ends_with(path, ".collapsed"))
		return true;

	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC);
	ssize_t size = fd < 0 ? 0 : read(fd, start, BYTES_LOOKED_AT);

	/* A recording has a NUL soon after its magic number. A compressed archive may have none. */
	return size > 0 && strlen(start) == (size_t)size && strpbrk(start, " \t;") &&
	       succeeded(text_check_form(path, (struct bytes){ (const u8 *)start, (size_t)size }));
}

static bool has_filter(const struct profile_options *options)
{
	const struct filter_options *filter = &options->filter;

	return filter->comms || filter->dsos || filter->symbols || filter->pids || filter->tids ||
	       filter->cpus || filter->time || filter->cores.kind || options->wall ||
	       options->off_cpu == OFF_CPU_ALWAYS;
}

static struct error *write_empty_recording(int fd, const char *name)
{
	struct event event = { .name = "folded-stacks",
			       .attr = { EVENT_RAW, ATTR_SMALLEST_SIZE, .sample_period = 1 },
			       .big_endian = HOST_BIG_ENDIAN,
			       .leader = &event,
			       .group_size = 1 };
	struct writer *writer;

	TRY(writer_new(&(struct writer_options){ .destination = { fd, name },
						 .big_endian = HOST_BIG_ENDIAN,
						 .events = (struct event *[]){ &event },
						 .event_count = 1 },
		       &writer));

	struct error *error = writer_start(writer);

	/* A file without any record counts as unfinished. */
	writer_add_mark(writer, RECORD_FINISHED_ROUND);
	error = error ?: writer_finish(writer);
	writer_free(writer);
	return error ?: lseek(fd, 0, SEEK_SET) ? error_system("%s", name) : NULL;
}

struct error *folded_input_open(struct folded_input *input, struct reading *reading,
				const struct reading_settings *settings)
{
	const char *path = settings->input;
	struct recording *recording;
	struct stat status;

	*reading = (struct reading){ .quiet = settings->quiet };
	if (settings->input_count > 1)
		return error_new("%s: folded stacks cannot be read together with other files; join "
				 "them with cat",
				 path);
	if (has_filter(&settings->profile) || store_question_selects(&settings->question))
		return error_new(
			"%s: folded stacks hold only names and counts, so no filter applies", path);
	TRY(file_read(path, LARGEST_FOLDED_FILE, &input->content));
	TRY(folded_stacks_parse(path, input->content.bytes, &input->stacks));

	CLEANUP(close_variable) int fd = memfd_create("recording", MFD_CLOEXEC);

	if (fd < 0)
		return error_system("memfd_create");
	TRY(write_empty_recording(fd, path));
	TRY(recording_open_fd(fcntl(fd, F_DUPFD_CLOEXEC, 0), path, &reading->warnings, &recording));
	recording->is_public = !stat(path, &status) && status.st_mode & S_IROTH;
	return profile_new(recording, &settings->profile, &reading->profile);
}

void folded_input_close(struct folded_input *input)
{
	folded_stacks_free(&input->stacks);
	file_release(&input->content);
}
