#include "compression/gzip_reader.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <zlib.h>

#include "base/alloc.h"
#include "base/file.h"
#include "base/library.h"

#define READ_SIZE (256 * KIB)
#define ZLIB_FUNCTIONS(F) F(gzdopen) F(gzbuffer) F(gzread) F(gzerror) F(gzclose)

struct gzip_reader {
	struct {
		ZLIB_FUNCTIONS(LIBRARY_POINTER)
	} zlib;
	gzFile file;
	const char *name;
};

struct error *gzip_reader_open(int fd, const char *name, struct gzip_reader **result)
{
	struct gzip_reader reader = { .name = name };

	TRY(error_wrap(library_load("libz.so.1", ZLIB_FUNCTIONS(LIBRARY_NAME), &reader.zlib), "%s",
		       name));

	CLEANUP(close_variable) int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);

	if (copy < 0 || !(reader.file = reader.zlib.gzdopen(copy, "r")))
		return error_system("%s", name);
	copy = -1;
	reader.zlib.gzbuffer(reader.file, READ_SIZE);
	*result = NEW(struct gzip_reader);
	**result = reader;
	return NULL;
}

struct error *gzip_read(struct gzip_reader *reader, void *data, size_t *size)
{
	int got = reader->zlib.gzread(reader->file, data, (unsigned)MIN(*size, INT_MAX)), code;
	const char *message = reader->zlib.gzerror(reader->file, &code);
	/* zlib starts a message with "<fd:N>: ". */
	const char *reason = strstr(message, ": ");

	/* A file that ends too early shows only in `code`. */
	if (got < 0 || code != Z_OK)
		return error_new("%s: damaged or cut off (%s)", reader->name,
				 reason ? reason + strlen(": ") : message);
	*size = (size_t)got;
	return NULL;
}

void gzip_reader_close(struct gzip_reader *reader)
{
	reader->zlib.gzclose(reader->file);
	free(reader);
}
