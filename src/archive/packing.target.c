#include "archive/packing.h"

struct error *packed_open_reading(int fd UNUSED, const char *name,
				  struct packed_stream **stream UNUSED)
{
	return error_new("%s: the board build reads only a plain tar; unpack it first", name);
}

struct error *packed_open_writing(int fd UNUSED, const char *name, enum packing packing UNUSED,
				  struct packed_stream **stream UNUSED)
{
	return error_new("%s: the board build cannot compress; give -o a name that ends in .tar",
			 name);
}

/* No stream can be opened, so these two are never reached. */
struct error *packed_read(struct packed_stream *stream UNUSED, void *data UNUSED,
			  size_t *size UNUSED)
{
	__builtin_trap();
}

struct error *packed_write(struct packed_stream *stream UNUSED, const void *data UNUSED,
			   size_t size UNUSED)
{
	__builtin_trap();
}

struct error *packed_close(struct packed_stream *stream UNUSED)
{
	return NULL;
}
