#include "compression/packing.h"

#include <archive.h>
#include <archive_entry.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/library.h"
#include "compression/decompress.h"
#include "compression/gzip_reader.h"
#include "compression/zstd_writer.h"

#define READ_SIZE (256 * KIB)

#define ARCHIVE_FUNCTIONS(F)                     \
	F(archive_read_new)                      \
	F(archive_read_support_filter_bzip2)     \
	F(archive_read_support_filter_xz)        \
	F(archive_read_support_filter_zstd)      \
	F(archive_read_support_format_raw)       \
	F(archive_read_open_fd)                  \
	F(archive_read_next_header)              \
	F(archive_read_data)                     \
	F(archive_write_new)                     \
	F(archive_write_add_filter)              \
	F(archive_write_set_format_raw)          \
	F(archive_write_set_bytes_in_last_block) \
	F(archive_write_open_fd)                 \
	F(archive_write_header)                  \
	F(archive_write_data)                    \
	F(archive_write_close)                   \
	F(archive_entry_new)                     \
	F(archive_entry_set_filetype)            \
	F(archive_entry_free)                    \
	F(archive_error_string)                  \
	F(archive_errno)                         \
	F(archive_free)

struct packed_stream {
	struct {
		ARCHIVE_FUNCTIONS(LIBRARY_POINTER)
	} library;
	/* One of these three is set. */
	struct archive *archive;
	struct gzip_reader *gzip;
	struct zstd_writer *zstd;
	const char *name;
	bool is_writing;
};

static struct error *failure(const struct packed_stream *stream)
{
	const char *reason = stream->library.archive_error_string(stream->archive);
	int code = stream->library.archive_errno(stream->archive);

	if (!stream->is_writing)
		return error_new("%s: damaged or cut off (%s)", stream->name, reason ?: "no data");
	return error_new("%s: %s", stream->name, code > 0 ? strerror(code) : reason ?: "not written");
}

static bool start_reading(struct packed_stream *stream, int fd)
{
	typeof(stream->library) *library = &stream->library;
	struct archive *archive = stream->archive = library->archive_read_new();
	struct archive_entry *entry;

	/* Not all filters: for some of the others the library would start programs. */
	library->archive_read_support_filter_bzip2(archive);
	library->archive_read_support_filter_xz(archive);
	library->archive_read_support_filter_zstd(archive);
	library->archive_read_support_format_raw(archive);
	return !library->archive_read_open_fd(archive, fd, READ_SIZE) &&
	       !library->archive_read_next_header(archive, &entry);
}

static bool start_writing(struct packed_stream *stream, int fd, enum packing packing)
{
	static const int codes[] = { [PACKING_BZIP2] = ARCHIVE_FILTER_BZIP2,
				     [PACKING_GZIP] = ARCHIVE_FILTER_GZIP,
				     [PACKING_XZ] = ARCHIVE_FILTER_XZ };
	typeof(stream->library) *library = &stream->library;
	struct archive *archive = stream->archive = library->archive_write_new();
	struct archive_entry *entry = library->archive_entry_new();

	library->archive_entry_set_filetype(entry, AE_IFREG);

	bool is_open = !library->archive_write_add_filter(archive, codes[packing]) &&
		       !library->archive_write_set_format_raw(archive) &&
		       !library->archive_write_set_bytes_in_last_block(archive, 1) &&
		       !library->archive_write_open_fd(archive, fd) &&
		       !library->archive_write_header(archive, entry);

	library->archive_entry_free(entry);
	return is_open;
}

static struct error *open_stream(int fd, const char *name, enum packing packing, bool is_writing,
				 struct packed_stream **result)
{
	struct packed_stream *stream = NEW(struct packed_stream);
	struct error *error = error_wrap(
		library_load("libarchive.so.13", ARCHIVE_FUNCTIONS(LIBRARY_NAME), &stream->library),
		"%s", name);

	stream->name = name;
	stream->is_writing = is_writing;
	if (!error &&
	    !(is_writing ? start_writing(stream, fd, packing) : start_reading(stream, fd))) {
		error = failure(stream);
		stream->library.archive_free(stream->archive);
	}
	if (error)
		free(stream);
	else
		*result = stream;
	return error;
}

struct error *packed_open_reading(int fd, const char *name, struct packed_stream **stream)
{
	u8 magic[8] = { 0 };
	struct gzip_reader *gzip;

	if (pread(fd, magic, sizeof(magic), 0) < 0)
		return error_system("%s", name);
	if (compression_of((struct bytes){ magic, sizeof(magic) }) != COMPRESSION_GZIP)
		return open_stream(fd, name, PACKING_NONE, false, stream);
	TRY(gzip_reader_open(fd, name, &gzip));
	*stream = NEW(struct packed_stream);
	(*stream)->gzip = gzip;
	return NULL;
}

struct error *packed_open_writing(int fd, const char *name, enum packing packing,
				  struct packed_stream **stream)
{
	if (packing != PACKING_ZSTD)
		return open_stream(fd, name, packing, true, stream);
	*stream = NEW(struct packed_stream);
	(*stream)->zstd = zstd_writer_new(fd, name);
	return NULL;
}

struct error *packed_read(struct packed_stream *stream, void *data, size_t *size)
{
	if (stream->gzip)
		return gzip_read(stream->gzip, data, size);

	la_ssize_t got = stream->library.archive_read_data(stream->archive, data, *size);

	if (got < 0)
		return failure(stream);
	*size = (size_t)got;
	return NULL;
}

struct error *packed_write(struct packed_stream *stream, const void *data, size_t size)
{
	if (stream->zstd)
		return zstd_write(stream->zstd, data, size);
	for (const u8 *at = data; size;) {
		la_ssize_t written = stream->library.archive_write_data(stream->archive, at, size);

		if (written <= 0)
			return failure(stream);
		at += written;
		size -= (size_t)written;
	}
	return NULL;
}

struct error *packed_close(struct packed_stream *stream)
{
	struct error *error = NULL;

	if (!stream)
		return NULL;
	if (stream->is_writing && stream->library.archive_write_close(stream->archive))
		error = failure(stream);
	if (stream->gzip)
		gzip_reader_close(stream->gzip);
	else if (stream->zstd)
		error = zstd_writer_close(stream->zstd);
	else
		stream->library.archive_free(stream->archive);
	free(stream);
	return error;
}
