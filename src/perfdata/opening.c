#include "perfdata/opening.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "perfdata/description.h"

#define OLD_FILE_HEADER_SIZE 72 /* without the feature bitmap */
#define SECTION_SIZE 16
#define PIPE_CAPACITY (1024 * 1024)

struct file_section {
	u64 offset, size;
};

struct input {
	struct recording *recording;
	const char *path;
	int fd;
	u64 size;
	bool was_finished, grows;
};

static struct file_section take_section(struct cursor *in)
{
	u64 offset = cursor_u64(in);

	return (struct file_section){ offset, cursor_u64(in) };
}

static bool lies_in_file(const struct input *input, struct file_section section)
{
	return section.offset <= input->size && section.size <= input->size - section.offset;
}

/* Reads up to `*size` bytes, at `offset` unless that is negative. */
static struct error *read_up_to(const struct input *input, off_t offset, void *data, size_t *size)
{
	size_t have = 0;

	while (have < *size) {
		u8 *to = (u8 *)data + have;
		ssize_t got = offset < 0 ? read(input->fd, to, *size - have)
					 : pread(input->fd, to, *size - have, offset + (off_t)have);

		if (got < 0 && errno != EINTR)
			return error_system("%s", input->path);
		if (!got)
			break;
		have += (size_t)MAX(got, 0);
	}
	*size = have;
	return NULL;
}

static struct error *read_section(const struct input *input, struct file_section section,
				  const char *what, struct buffer *content)
{
	if (!lies_in_file(input, section) || section.size > SIZE_MAX / 2)
		return error_at(input->path, section.offset, "the file ends before %s", what);
	content->size = 0;

	size_t size = (size_t)section.size;

	TRY(read_up_to(input, (off_t)section.offset, buffer_room(content, size), &size));
	content->size = size;
	return NULL;
}

static struct error *read_events(const struct input *input, struct file_section table,
				 u64 slot_size)
{
	struct recording *recording = input->recording;
	CLEANUP(buffer_free) struct buffer slots = { 0 }, ids = { 0 };
	u64 id_bytes = 0;

	if (slot_size < ATTR_SMALLEST_SIZE + SECTION_SIZE)
		return error_at(input->path, 16, "an event's attr has the bad size %" PRIu64,
				slot_size);
	TRY(read_section(input, table, "its events are described", &slots));
	for (struct cursor in = cursor_over(buffer_bytes(&slots), recording->big_endian);
	     cursor_left(&in) >= slot_size;) {
		u64 offset = table.offset + cursor_offset(&in);
		struct bytes attr = cursor_bytes(&in, slot_size - SECTION_SIZE);
		struct file_section id_section = take_section(&in);

		ids.size = 0;
		if (id_section.size)
			TRY(read_section(input, id_section, "the ids of an event", &ids));
		if ((id_bytes += ids.size) > input->size)
			return error_at(input->path, offset, "the ids of several events overlap");
		TRY(description_add_event(recording, attr, buffer_bytes(&ids), offset));
	}
	return NULL;
}

/* The bitmap is made of the writer's longs. Big-endian, their size shows in where HOSTNAME is. */
static bool has_feature(const u8 *bitmap, unsigned feature, bool big_endian)
{
	if (!big_endian)
		return bitmap[feature / 8] >> feature % 8 & 1;
	if (load_u64(bitmap, true) & BIT(FEATURE_HOSTNAME) ||
	    !(load_u32(bitmap, true) & BIT(FEATURE_HOSTNAME)))
		return load_u64(bitmap + feature / 64 * 8, true) >> feature % 64 & 1;
	return load_u32(bitmap + feature / 32 * 4, true) >> feature % 32 & 1;
}

/* `entry` is in the feature table. `total` sums the sizes of the sections so far. */
static struct error *read_feature(const struct input *input, unsigned feature,
				  struct file_section entry, u64 *total)
{
	struct recording *recording = input->recording;
	CLEANUP(buffer_free) struct buffer content = { 0 };

	if (!lies_in_file(input, entry)) {
		recording->is_incomplete = true;
		return NULL;
	}
	TRY(read_section(input, entry, "its feature table", &content));

	struct cursor in = cursor_over(buffer_bytes(&content), recording->big_endian);
	struct file_section section = take_section(&in);

	if (!lies_in_file(input, section)) {
		recording->is_incomplete = true;
		return NULL;
	}
	if ((*total += section.size) > input->size)
		return error_at(input->path, entry.offset, "feature sections overlap");
	TRY(read_section(input, section, "a feature", &content));
	return description_add_feature(recording, feature, buffer_bytes(&content), section.offset);
}

static struct error *read_features(const struct input *input, const u8 *bitmap, u64 table_offset)
{
	const bool big_endian = input->recording->big_endian;
	struct file_section entry = { table_offset, SECTION_SIZE };
	u8 magic[sizeof(u64)] = { 0 };
	u64 total = 0;

	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++) {
		if (!has_feature(bitmap, feature, big_endian))
			continue;
		TRY(read_feature(input, feature, entry, &total));
		entry.offset += SECTION_SIZE;
	}
	TRY(read_up_to(input, (off_t)entry.offset, magic, &(size_t){ sizeof(magic) }));
	if (load_u64(magic, big_endian) != FEATURE_PIECE_MAGIC)
		return NULL;
	entry.offset += sizeof(magic);
	return read_feature(input, FEATURE_AFAR, entry, &total);
}

static struct error *read_file_header(struct input *input, u64 header_size,
				      struct record_source *source)
{
	struct recording *recording = input->recording;
	CLEANUP(buffer_free) struct buffer header = { 0 };

	if (header_size != OLD_FILE_HEADER_SIZE && header_size < FILE_HEADER_SIZE)
		return error_at(input->path, 8, "the header has the bad size %" PRIu64,
				header_size);
	TRY(read_section(input, (struct file_section){ 0, MIN(header_size, FILE_HEADER_SIZE) },
			 "the end of its header", &header));

	struct cursor in = cursor_over(buffer_bytes(&header), recording->big_endian);

	cursor_seek(&in, PIPE_HEADER_SIZE);

	u64 slot_size = cursor_u64(&in);
	struct file_section attrs = take_section(&in), data = take_section(&in);

	cursor_skip(&in, SECTION_SIZE);

	const u8 *bitmap = cursor_take(&in, FEATURE_LIMIT / 8);

	TRY(read_events(input, attrs, slot_size));
	if (data.offset < OLD_FILE_HEADER_SIZE || data.offset > input->size)
		return error_at(input->path, 40,
				"the records are said to start at %#" PRIx64 ", outside the file",
				data.offset);

	input->was_finished = data.size;
	source->may_be_cut = recording->is_incomplete = !data.size || !lies_in_file(input, data);
	source->start = recording->data_offset = data.offset;
	source->end = source->may_be_cut ? input->size : data.offset + data.size;
	recording->data_size = source->end - source->start;
	if (bitmap && !source->may_be_cut)
		TRY(read_features(input, bitmap, source->end));
	return NULL;
}

static struct error *read_magic(const struct input *input, bool is_file, u64 *header_size)
{
	u8 start[PIPE_HEADER_SIZE];
	size_t size = sizeof(start);

	TRY(read_up_to(input, is_file ? 0 : -1, start, &size));
	if (size < sizeof(start))
		return error_at(input->path, size, "%s",
				size ? "too short to be a recording" : "empty");

	bool is_version_1 = !memcmp(start, "PERFFILE", 8) || !memcmp(start, "ELIFFREP", 8);

	/* Version 1 has one magic number for both byte orders, but a header is never 2^32 bytes. */
	if (is_version_1)
		input->recording->big_endian = !load_u32(start + 8, false);
	else if (load_u64(start, true) == FILE_MAGIC)
		input->recording->big_endian = true;
	else if (load_u64(start, false) != FILE_MAGIC)
		return error_at(input->path, 0, "not a perf.data file: its magic number is wrong");
	*header_size = load_u64(start + 8, input->recording->big_endian);
	return NULL;
}

static struct error *read_header(struct input *input, struct record_source *source)
{
	struct recording *recording = input->recording;
	struct stat status;
	u64 header_size = 0;

	if (fstat(input->fd, &status))
		return error_system("%s", input->path);
	source->status = status;
	source->is_file = S_ISREG(status.st_mode) && !input->grows;
	input->size = source->is_file ? (u64)status.st_size : UINT64_MAX;
	recording->modified = source->is_file ? status.st_mtime : 0;
	recording->is_public =
		source->is_file && status.st_mode & S_IRGRP && status.st_mode & S_IROTH;
	if (S_ISFIFO(status.st_mode))
		fcntl(input->fd, F_SETPIPE_SZ, PIPE_CAPACITY);

	TRY(read_magic(input, source->is_file, &header_size));
	recording->is_pipe = header_size == PIPE_HEADER_SIZE;
	if (recording->is_pipe) {
		source->may_be_cut = true;
		source->start = recording->data_offset = PIPE_HEADER_SIZE;
		source->end = input->size;
		return NULL;
	}
	if (!source->is_file)
		return error_at(input->path, 8,
				"this recording describes itself at its end, so it cannot come "
				"through a pipe; name its file with -i");
	return read_file_header(input, header_size, source);
}

static struct error *add_thread_files(struct recording *recording)
{
	for (unsigned number = 0;; number++) {
		const char *path =
			arena_printf(&recording->arena, "%s/data.%u", recording->path, number);
		CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
		struct stat status;

		if (fd < 0 && errno == ENOENT)
			return NULL;
		if (fd < 0 || fstat(fd, &status))
			return error_system("%s", path);
		if (!S_ISREG(status.st_mode))
			return error_new("%s: not a regular file", path);
		reader_add_source(recording->reader,
				  &(struct record_source){ .path = path,
							   .fd = fd,
							   .is_file = true,
							   .may_be_cut = true,
							   .end = (u64)status.st_size,
							   .status = status });
		fd = -1;
	}
}

/* afar's recorder describes a file as it goes. */
static void warn_of_incomplete(const struct input *input)
{
	const struct recording *recording = input->recording;

	warnings_add(recording->warnings,
		     "%s: %s; every whole sample is shown, but %s may be missing", input->path,
		     input->was_finished ? "the file is cut off"
					 : "the recorder did not finish this file",
		     recording->attachments.version ? "some names of kernel and JIT code"
						    : "build ids and event names");
}

struct recording *recording_without_records(const char *name, struct warnings *warnings)
{
	struct recording *recording = NEW(struct recording);

	recording->path = arena_strdup(&recording->arena, name);
	recording->warnings = warnings;
	recording->reader = reader_new();
	return recording;
}

bool is_recording_file(const char *path)
{
	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct recording scratch = { 0 };

	return fd >= 0 &&
	       succeeded(read_magic(&(struct input){ &scratch, path, fd }, true, &(u64){ 0 }));
}

/* `file` is the one with the header, which `fd` reads. */
static struct error *open_recording(int fd, const char *name, const char *file, bool grows,
				    struct warnings *warnings, struct recording **result)
{
	struct recording *recording = recording_without_records(name, warnings);

	recording->is_directory = file != name;

	struct input input = { recording, arena_strdup(&recording->arena, file), fd,
			       .grows = grows };
	struct record_source source = { .path = input.path, .fd = fd };
	struct error *error = read_header(&input, &source);

	reader_add_source(recording->reader, &source);
	if (!error && recording->is_directory && !recording->is_pipe)
		error = add_thread_files(recording);
	if (!error)
		error = reader_start(recording);
	if (!error && recording->is_incomplete && !recording->is_pipe)
		warn_of_incomplete(&input);
	if (error)
		recording_close(recording);
	*result = error ? NULL : recording;
	return error;
}

struct error *recording_open_fd(int fd, const char *name, struct warnings *warnings,
				struct recording **recording)
{
	return open_recording(fd, name, name, false, warnings, recording);
}

struct error *recording_open_growing(int fd, const char *name, struct warnings *warnings,
				     struct recording **recording)
{
	return open_recording(fd, name, name, true, warnings, recording);
}

struct error *recording_open(const char *path, struct warnings *warnings,
			     struct recording **recording)
{
	bool is_standard_input = !strcmp(path, "-");
	const char *name = is_standard_input ? "standard input" : path;
	AUTO_FREE char *inner = NULL;
	struct stat status;

	*recording = NULL;
	if (!is_standard_input && !stat(path, &status) && S_ISDIR(status.st_mode))
		inner = xasprintf("%s/data", path);

	const char *file = inner ?: name;
	int fd = is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
				   : open(file, O_RDONLY | O_CLOEXEC);

	if (fd < 0)
		return error_system("%s", file);
	return open_recording(fd, name, file, false, warnings, recording);
}

void recording_close(struct recording *recording)
{
	if (!recording)
		return;
	reader_free(recording->reader);
	vec_for_each(event, &recording->events)
		vec_free(&(*event)->ids);
	vec_free(&recording->events);
	map_free(&recording->events_by_id);
	vec_free(&recording->command_line);
	vec_free(&recording->build_ids);
	attachments_free(&recording->attachments);
	buffer_free(&recording->feature_pieces);
	clock_steps_free(&recording->clock_steps);
	arena_free(&recording->arena);
	free(recording);
}
