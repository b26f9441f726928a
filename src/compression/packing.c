#include "compression/packing.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/library.h"
#include "compression/decompress.h"

#define READ_SIZE (256 * KIB)
#define ZLIB_FUNCTIONS(F) F(gzdopen) F(gzbuffer) F(gzread) F(gzerror) F(gzclose)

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
	struct {
		ZLIB_FUNCTIONS(LIBRARY_POINTER)
	} zlib;
	/* One of these three is set. */
	struct archive *archive;
	gzFile gzip;     /* for reading, since libarchive does not check a gzip file's CRC */
	ZSTD_CCtx *zstd; /* for writing, since libarchive 3.6 cannot be told to add a checksum */
	int fd;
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

static bool start_reading(struct packed_stream *stream)
{
	typeof(stream->library) *library = &stream->library;
	struct archive *archive = stream->archive = library->archive_read_new();
	struct archive_entry *entry;

	/* Not all filters: for some of the others the library would start programs. */
	library->archive_read_support_filter_bzip2(archive);
	library->archive_read_support_filter_xz(archive);
	library->archive_read_support_filter_zstd(archive);
	library->archive_read_support_format_raw(archive);
	return !library->archive_read_open_fd(archive, stream->fd, READ_SIZE) &&
	       !library->archive_read_next_header(archive, &entry);
}

static bool start_writing(struct packed_stream *stream, enum packing packing)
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
		       !library->archive_write_open_fd(archive, stream->fd) &&
		       !library->archive_write_header(archive, entry);

	library->archive_entry_free(entry);
	return is_open;
}

static struct error *open_gzip(struct packed_stream *stream)
{
	TRY(error_wrap(library_load("libz.so.1", ZLIB_FUNCTIONS(LIBRARY_NAME), &stream->zlib), "%s",
		       stream->name));

	CLEANUP(close_variable) int copy = fcntl(stream->fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0 || !(stream->gzip = stream->zlib.gzdopen(copy, "r")))
		return error_system("%s", stream->name);
	copy = -1;
	stream->zlib.gzbuffer(stream->gzip, READ_SIZE);
	return NULL;
}

static struct error *open_stream(struct packed_stream *stream, enum packing packing)
{
	if (packing == PACKING_GZIP && !stream->is_writing)
		return open_gzip(stream);
	if (packing == PACKING_ZSTD) {
		stream->zstd = ZSTD_createCCtx();
		if (!stream->zstd)
			abort(); /* out of memory, as in alloc.h */
		ZSTD_CCtx_setParameter(stream->zstd, ZSTD_c_checksumFlag, 1);
		return NULL;
	}
	TRY(error_wrap(
		library_load("libarchive.so.13", ARCHIVE_FUNCTIONS(LIBRARY_NAME), &stream->library),
		"%s", stream->name));
	if (stream->is_writing ? start_writing(stream, packing) : start_reading(stream))
		return NULL;

	struct error *error = failure(stream);

	stream->library.archive_free(stream->archive);
	return error;
}

struct error *packed_open_reading(int fd, const char *name, struct packed_stream **result)
{
	struct packed_stream stream = { .fd = fd, .name = name };
	u8 magic[8] = { 0 };

	if (pread(fd, magic, sizeof(magic), 0) < 0)
		return error_system("%s", name);

	bool is_gzip = compression_of((struct bytes){ magic, sizeof(magic) }) == COMPRESSION_GZIP;

	TRY(open_stream(&stream, is_gzip ? PACKING_GZIP : PACKING_NONE));
	*result = xmemdup(&stream, sizeof(stream));
	return NULL;
}

struct error *packed_open_writing(int fd, const char *name, enum packing packing,
				  struct packed_stream **result)
{
	struct packed_stream stream = { .fd = fd, .name = name, .is_writing = true };

	TRY(open_stream(&stream, packing));
	*result = xmemdup(&stream, sizeof(stream));
	return NULL;
}

static struct error *read_gzip(struct packed_stream *stream, void *data, size_t *size)
{
	int got = stream->zlib.gzread(stream->gzip, data, (unsigned)MIN(*size, INT_MAX)), code;
	const char *message = stream->zlib.gzerror(stream->gzip, &code);
	/* zlib starts a message with "<fd:N>: ". */
	const char *reason = strstr(message, ": ");

	/* A file that ends too early shows only in `code`. */
	if (got < 0 || code != Z_OK)
		return error_new("%s: damaged or cut off (%s)", stream->name,
				 reason ? reason + strlen(": ") : message);
	*size = (size_t)got;
	return NULL;
}

struct error *packed_read(struct packed_stream *stream, void *data, size_t *size)
{
	if (stream->gzip)
		return read_gzip(stream, data, size);

	la_ssize_t got = stream->library.archive_read_data(stream->archive, data, *size);

	if (got < 0)
		return failure(stream);
	*size = (size_t)got;
	return NULL;
}

static struct error *write_zstd(struct packed_stream *stream, ZSTD_inBuffer input,
				ZSTD_EndDirective directive)
{
	u8 packed[128 * KIB];
	size_t held_back;

	do {
		ZSTD_outBuffer output = { packed, sizeof(packed) };

		held_back = ZSTD_compressStream2(stream->zstd, &output, &input, directive);
		if (ZSTD_isError(held_back))
			return error_new("%s: %s", stream->name, ZSTD_getErrorName(held_back));
		TRY(write_all(stream->fd, packed, output.pos, stream->name));
	} while (input.pos < input.size || (directive == ZSTD_e_end && held_back));
	return NULL;
}

struct error *packed_write(struct packed_stream *stream, const void *data, size_t size)
{
	if (stream->zstd)
		return write_zstd(stream, (ZSTD_inBuffer){ data, size }, ZSTD_e_continue);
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
	if (stream->gzip) {
		stream->zlib.gzclose(stream->gzip);
	} else if (stream->zstd) {
		error = write_zstd(stream, (ZSTD_inBuffer){ 0 }, ZSTD_e_end);
		ZSTD_freeCCtx(stream->zstd);
	} else {
		if (stream->is_writing && stream->library.archive_write_close(stream->archive))
			error = failure(stream);
		stream->library.archive_free(stream->archive);
	}
	free(stream);
	return error;
}
