#include "archive/tar_reader.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/built_with.h"
#include "base/file.h"
#include "base/text.h"
#include "compression/decompress.h"

#define COPY_SIZE (256 * KIB)
#define LARGEST_EXTENSION (64 * KIB)
#define MAX_EXTENSIONS_OF_MEMBER 8
#define BZIP2_MAGIC "BZh"
#define NO_SIZE UINT64_MAX

enum file_form {
	FORM_OTHER,
	FORM_TAR,
	FORM_COMPRESSED
};

static bool has_tar_magic(const struct tar_header *header)
{
	return !memcmp(header->magic, TAR_MAGIC, strlen(TAR_MAGIC));
}

static bool parse_number(const char *field, size_t size, u64 *value)
{
	bool is_binary = (u8)field[0] == TAR_BINARY_NUMBER;
	size_t at = is_binary;

	*value = 0;
	while (!is_binary && at < size && field[at] == ' ')
		at++;
	for (; at < size && (is_binary || (field[at] >= '0' && field[at] <= '7')); at++) {
		if (*value >> 55)
			return false;
		*value = is_binary ? *value << 8 | (u8)field[at]
				   : *value << 3 | (u8)(field[at] - '0');
	}
	return at == size || !field[at] || field[at] == ' ';
}

static bool is_sound(const struct tar_header *header)
{
	u64 checksum;

	return has_tar_magic(header) &&
	       parse_number(header->checksum, sizeof(header->checksum), &checksum) &&
	       checksum == tar_checksum(*header);
}

static enum file_form form_of(int fd)
{
	struct tar_header start = { 0 };

	if (pread(fd, &start, sizeof(start), 0) <= 0)
		return FORM_OTHER;
	if (is_sound(&start))
		return FORM_TAR;
	if (compression_of((struct bytes){ (const u8 *)&start, sizeof(start) }) ||
	    !memcmp(&start, BZIP2_MAGIC, strlen(BZIP2_MAGIC)))
		return FORM_COMPRESSED;
	return FORM_OTHER;
}

bool tar_may_be(int fd)
{
	return form_of(fd) != FORM_OTHER;
}

struct error *tar_reader_open(struct tar_reader *reader, int fd, const char *path, u64 limit)
{
	*reader = (struct tar_reader){ .path = path, .fd = fd, .limit = limit };
	if (form_of(fd) == FORM_COMPRESSED)
		return BUILT_WITH(compression) ? packed_open_reading(fd, path, &reader->packed)
					       : error_new("%s: the board build reads only a plain "
							   "tar; unpack it first",
							   path);
	reader->limit = (u64)MAX(lseek(fd, 0, SEEK_END), 0);
	return NULL;
}

void tar_reader_close(struct tar_reader *reader)
{
	if (BUILT_WITH(compression))
		error_free(packed_close(reader->packed));
	buffer_free(&reader->name);
	buffer_free(&reader->target);
	buffer_free(&reader->extension);
}

static struct error *cut_off(const struct tar_reader *reader)
{
	if (!reader->offset)
		return error_new("%s: not a tar file", reader->path);
	return error_at(reader->path, reader->offset, "the archive is cut off; copy it again");
}

static struct error *check_limit(const struct tar_reader *reader, u64 size)
{
	if (size <= reader->limit - reader->offset)
		return NULL;
	if (!reader->packed)
		return cut_off(reader);
	return error_new("%s: expands to more than the limit of %" PRIu64
			 " MiB; raise it with 'afar config archive.max-mib=N'",
			 reader->path, reader->limit / MIB);
}

static struct error *take(struct tar_reader *reader, void *data, size_t size)
{
	TRY(check_limit(reader, size));
	for (size_t have = 0; have < size;) {
		size_t got = size - have;

		if (BUILT_WITH(compression) && reader->packed) {
			TRY(packed_read(reader->packed, (u8 *)data + have, &got));
		} else {
			ssize_t result = pread(reader->fd, (u8 *)data + have, got,
					       (off_t)(reader->offset + have));

			if (result < 0)
				return error_system("%s", reader->path);
			got = (size_t)result;
		}
		if (!got)
			return cut_off(reader);
		have += got;
	}
	reader->offset += size;
	return NULL;
}

struct error *tar_copy(struct tar_reader *reader, int fd, const char *name)
{
	AUTO_FREE u8 *piece = xmalloc((size_t)MIN(reader->left, COPY_SIZE) + 1);

	while (reader->left) {
		size_t size = (size_t)MIN(reader->left, COPY_SIZE);

		TRY(take(reader, piece, size));
		reader->left -= size;
		if (fd >= 0)
			TRY(write_all(fd, piece, size, name));
	}
	return NULL;
}

static void set_text(struct buffer *text, const char *data, size_t limit)
{
	text->size = 0;
	buffer_add(text, data, strnlen(data, limit));
}

/* Each record is "LENGTH KEY=VALUE\n", where LENGTH counts all of it. */
static bool parse_pax(struct tar_reader *reader, u64 *size)
{
	char *at = (char *)buffer_text(&reader->extension), *end = at + reader->extension.size;

	while (at < end) {
		char *key;
		unsigned long length = strtoul(at, &key, 10);

		if (*key++ != ' ' || length > (size_t)(end - at) || at + length <= key)
			return false;
		at += length;
		at[-1] = '\0';
		if (starts_with(key, "path="))
			set_text(&reader->name, key + strlen("path="), length);
		else if (starts_with(key, "linkpath="))
			set_text(&reader->target, key + strlen("linkpath="), length);
		else if (starts_with(key, "size=") && !text_to_u64(key + strlen("size="), size))
			return false;
	}
	return true;
}

static struct error *read_extension(struct tar_reader *reader, enum tar_type type, u64 *size)
{
	struct buffer *text = &reader->extension;
	size_t length = (size_t)reader->left;

	if (reader->left > LARGEST_EXTENSION)
		return error_at(reader->path, reader->offset,
				"a member's name or attributes pass the limit of %zu bytes",
				LARGEST_EXTENSION);
	text->size = 0;
	TRY(take(reader, buffer_room(text, length), length));
	text->size = length;
	reader->left = 0;
	if (type == TAR_LONG_NAME || type == TAR_LONG_TARGET)
		set_text(type == TAR_LONG_NAME ? &reader->name : &reader->target, text->data,
			 length);
	if (type == TAR_PAX && !parse_pax(reader, size))
		return error_at(reader->path, reader->offset, "a pax header is malformed");
	return NULL;
}

/* After the last member it gives a zeroed header. */
static struct error *read_header(struct tar_reader *reader, struct tar_header *header)
{
	static const struct tar_header end;

	TRY(tar_copy(reader, -1, NULL));
	TRY(take(reader, header, tar_padding(reader->offset)));

	u64 start = reader->offset;

	TRY(take(reader, header, sizeof(*header)));
	if (!memcmp(header, &end, sizeof(end)) ||
	    (is_sound(header) && parse_number(header->size, sizeof(header->size), &reader->left)))
		return NULL;
	return start ? error_at(reader->path, start, "a member's header is damaged")
		     : error_new("%s: not a tar file", reader->path);
}

/* A compression's checksum comes at the end of its stream. */
static struct error *read_to_end(struct tar_reader *reader)
{
	u8 rest[16 * TAR_BLOCK];

	for (size_t got = sizeof(rest); BUILT_WITH(compression) && reader->packed && got;
	     reader->offset += got) {
		got = sizeof(rest);
		TRY(packed_read(reader->packed, rest, &got));
		TRY(check_limit(reader, got));
	}
	return NULL;
}

static void describe(struct tar_reader *reader, const struct tar_header *header,
		     struct tar_member *member)
{
	bool has_prefix = !header->magic[strlen(TAR_MAGIC)] && header->prefix[0];

	if (!reader->name.size) {
		if (has_prefix)
			buffer_printf(&reader->name, "%.*s/", (int)sizeof(header->prefix),
				      header->prefix);
		buffer_add(&reader->name, header->name,
			   strnlen(header->name, sizeof(header->name)));
	}
	if (!reader->target.size)
		set_text(&reader->target, header->target, sizeof(header->target));
	*member = (struct tar_member){ buffer_text(&reader->name), buffer_text(&reader->target),
				       (u8)header->type ?: TAR_FILE, reader->left };
	if (!parse_number(header->modified, sizeof(header->modified), &member->modified))
		member->modified = 0;
}

struct error *tar_next(struct tar_reader *reader, struct tar_member *member)
{
	u64 size = NO_SIZE;

	*member = (struct tar_member){ 0 };
	reader->name.size = reader->target.size = 0;
	for (unsigned count = 0; count < MAX_EXTENSIONS_OF_MEMBER; count++) {
		struct tar_header header;

		TRY(read_header(reader, &header));
		if (!has_tar_magic(&header))
			return read_to_end(reader);

		enum tar_type type = (u8)header.type;

		if (type == TAR_LONG_NAME || type == TAR_LONG_TARGET || type == TAR_PAX ||
		    type == TAR_PAX_GLOBAL) {
			TRY(read_extension(reader, type, &size));
			continue;
		}
		if (size != NO_SIZE)
			reader->left = size;
		describe(reader, &header, member);
		return check_limit(reader, reader->left);
	}
	return error_at(reader->path, reader->offset, "too many headers come before one member");
}
