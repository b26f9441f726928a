#include "archive/tar_writer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "archive/tar_format.h"
#include "base/atomic_file.h"
#include "base/built_with.h"
#include "base/file.h"
#include "base/interner.h"
#include "base/text.h"
#include "compression/packing.h"

#define COPY_SIZE (256 * KIB)
/* As private as the archive, also once tar has unpacked it. */
#define MEMBER_MODE 0600
#define GNU_MAGIC TAR_MAGIC "  "

struct tar_writer {
	struct atomic_file output;
	struct packed_stream *packed; /* NULL for a plain tar */
	struct interner names;
	time_t now;
};

struct member {
	enum tar_type type;
	const char *name, *target;
	u64 size;
	time_t modified;
};

static enum packing packing_of_name(const char *path)
{
	static const struct {
		const char *ending;
		enum packing packing;
	} endings[] = {
		{ ".bz2", PACKING_BZIP2 }, { ".tbz2", PACKING_BZIP2 }, { ".gz", PACKING_GZIP },
		{ ".tgz", PACKING_GZIP },  { ".xz", PACKING_XZ },      { ".txz", PACKING_XZ },
		{ ".zst", PACKING_ZSTD },  { ".tzst", PACKING_ZSTD },
	};

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (ends_with(path, endings[i].ending))
			return endings[i].packing;
	return PACKING_NONE;
}

struct error *tar_writer_open(const char *path, struct tar_writer **result)
{
	struct tar_writer *writer = NEW(struct tar_writer);
	enum packing packing = packing_of_name(path);

	writer->now = time(NULL);

	/* Like a recording, the file is its owner's alone: it holds stacks and kernel addresses. */
	struct error *error = atomic_file_open_private(&writer->output, path);

	if (!error && packing)
		error = BUILT_WITH(compression) ? packed_open_writing(writer->output.fd, path,
								      packing, &writer->packed)
						: error_new("%s: the board build cannot compress; "
							    "give -o a name that ends in .tar",
							    path);
	if (error)
		return tar_writer_finish(writer, error);
	*result = writer;
	return NULL;
}

static struct error *put(struct tar_writer *writer, const void *data, size_t size)
{
	return BUILT_WITH(compression) && writer->packed
		       ? packed_write(writer->packed, data, size)
		       : write_all(writer->output.fd, data, size, writer->output.name);
}

static struct error *put_zeros(struct tar_writer *writer, size_t size)
{
	static const u8 zeros[2 * TAR_BLOCK];

	return put(writer, zeros, size);
}

static void set_number(char *field, size_t size, u64 value)
{
	bool fits = !(value >> 3 * (size - 1));
	unsigned bits = fits ? 3 : 8;

	for (size_t i = size - fits; i--; value >>= bits)
		field[i] = (char)(fits ? '0' + (value & 7) : value);
	if (!fits)
		field[0] = (char)TAR_BINARY_NUMBER;
}

static struct error *put_block(struct tar_writer *writer, const struct member *member)
{
	struct tar_header header = { .type = (char)member->type };

	memcpy(header.name, member->name, strnlen(member->name, sizeof(header.name)));
	if (member->target)
		memcpy(header.target, member->target,
		       strnlen(member->target, sizeof(header.target)));
	memcpy((u8 *)&header + offsetof(struct tar_header, magic), GNU_MAGIC, sizeof(GNU_MAGIC));
	set_number(header.mode, sizeof(header.mode),
		   member->type == TAR_SYMLINK ? 0777 : MEMBER_MODE);
	set_number(header.uid, sizeof(header.uid), 0);
	set_number(header.gid, sizeof(header.gid), 0);
	set_number(header.size, sizeof(header.size), member->size);
	set_number(header.modified, sizeof(header.modified), (u64)MAX(member->modified, 0));
	set_number(header.checksum, sizeof(header.checksum), tar_checksum(header));
	return put(writer, &header, sizeof(header));
}

static struct error *put_if_long(struct tar_writer *writer, enum tar_type type, const char *text)
{
	size_t size = text ? strlen(text) + 1 : 0;

	if (size <= sizeof((struct tar_header){ 0 }.name))
		return NULL;
	TRY(put_block(writer, &(struct member){ type, "././@LongLink", .size = size }));
	TRY(put(writer, text, size));
	return put_zeros(writer, tar_padding(size));
}

static struct error *put_header(struct tar_writer *writer, const struct member *member)
{
	TRY(put_if_long(writer, TAR_LONG_TARGET, member->target));
	TRY(put_if_long(writer, TAR_LONG_NAME, member->name));
	return put_block(writer, member);
}

struct error *tar_add_bytes(struct tar_writer *writer, const char *name, struct bytes content)
{
	if (!interner_add_new(&writer->names, name))
		return NULL;
	TRY(put_header(writer,
		       &(struct member){ TAR_FILE, name, NULL, content.size, writer->now }));
	TRY(put(writer, content.data, content.size));
	return put_zeros(writer, tar_padding(content.size));
}

/* Read, not mapped: a recording can be larger than a board's address space. */
struct error *tar_add_file(struct tar_writer *writer, const char *name, const char *path)
{
	if (!interner_add_new(&writer->names, name))
		return NULL;

	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	AUTO_FREE u8 *piece = xmalloc(COPY_SIZE);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return error_system("%s", path);
	if (!S_ISREG(status.st_mode))
		return error_new("%s: not a regular file", path);

	struct member member = { TAR_FILE, name, NULL, (u64)status.st_size, status.st_mtime };

	TRY(put_header(writer, &member));
	for (u64 left = member.size; left;) {
		ssize_t got = read(fd, piece, (size_t)MIN(left, COPY_SIZE));

		if (got <= 0)
			return got ? error_system("%s", path)
				   : error_new("%s: shrank while it was packed", path);
		TRY(put(writer, piece, (size_t)got));
		left -= (u64)got;
	}
	return put_zeros(writer, tar_padding(member.size));
}

struct error *tar_add_symlink(struct tar_writer *writer, const char *name, const char *target)
{
	if (!interner_add_new(&writer->names, name))
		return NULL;
	return put_header(writer, &(struct member){ TAR_SYMLINK, name, target, 0, writer->now });
}

struct error *tar_writer_finish(struct tar_writer *writer, struct error *error)
{
	if (!error)
		error = put_zeros(writer, 2 * TAR_BLOCK);

	if (BUILT_WITH(compression))
		error = error_first(error, packed_close(writer->packed));
	if (!error)
		error = atomic_file_publish(&writer->output);
	interner_free(&writer->names);
	atomic_file_free(&writer->output);
	free(writer);
	return error;
}
