#include "finder/zip.h"

#include "base/cursor.h"

#define SIGNATURE_ENTRY 0x02014b50
#define SIGNATURE_MEMBER 0x04034b50
#define SIGNATURE_END 0x06054b50
#define SIGNATURE_END_64 0x06064b50
#define END_SIZE 22
#define END_64_SIZE 76 /* with the locator that follows it */
#define EXTRA_ZIP64 1
#define FLAG_ENCRYPTED 1
#define METHOD_STORED 0

struct central_directory {
	struct cursor entries;
	u64 shift; /* the size of what was put before the archive, such as a script */
};

/* The record at the end says how long the comment after it is. */
static bool find_end(struct bytes file, size_t *end)
{
	for (size_t comment = 0; comment <= UINT16_MAX && comment + END_SIZE <= file.size;
	     comment++) {
		*end = file.size - comment - END_SIZE;
		if (load_u32(file.data + *end, false) == SIGNATURE_END &&
		    load_u16(file.data + *end + END_SIZE - sizeof(u16), false) == comment)
			return true;
	}
	return false;
}

static struct central_directory find_directory(struct bytes file)
{
	struct cursor in = cursor_over(file, false);
	size_t end;

	if (!find_end(file, &end))
		return (struct central_directory){ cursor_part(&in, 0) };

	bool is_64 = end >= END_64_SIZE &&
		     load_u32(file.data + end - END_64_SIZE, false) == SIGNATURE_END_64;

	end -= is_64 ? END_64_SIZE : 0;
	cursor_seek(&in, end + (is_64 ? 40 : 12)); /* past the numbers of disks and entries */

	u64 size = cursor_uint(&in, is_64 ? 8 : 4), offset = cursor_uint(&in, is_64 ? 8 : 4);

	cursor_seek(&in, end - size);
	return (struct central_directory){ cursor_part(&in, size), end - size - offset };
}

/* The values that did not fit their fields, in the order of those. */
static struct cursor wide_values(struct cursor extras)
{
	while (cursor_left(&extras)) {
		u16 kind = cursor_u16(&extras);
		struct cursor content = cursor_part(&extras, cursor_u16(&extras));

		if (kind == EXTRA_ZIP64)
			return content;
	}
	return extras;
}

static u64 widened(u32 value, struct cursor *wide)
{
	return value == UINT32_MAX ? cursor_u64(wide) : value;
}

/* A member's own header can have other extra fields than its entry: alignment is done with them. */
static bool find_content(struct bytes file, u64 header, struct zip_member *member)
{
	struct cursor in = cursor_over(file, false);

	cursor_seek(&in, header);
	if (cursor_u32(&in) != SIGNATURE_MEMBER)
		return false;
	cursor_skip(&in, 22); /* what its entry says too */

	u64 name_size = cursor_u16(&in);

	cursor_skip(&in, name_size + cursor_u16(&in));
	member->offset = cursor_offset(&in);
	return !in.failed && member->size <= cursor_left(&in);
}

void zip_list_stored(struct bytes file, zip_members *members)
{
	struct central_directory directory = find_directory(file);
	struct cursor *in = &directory.entries;

	while (cursor_u32(in) == SIGNATURE_ENTRY) {
		cursor_skip(in, 4); /* versions */

		u16 flags = cursor_u16(in), method = cursor_u16(in);

		cursor_skip(in, 8); /* time and checksum */

		u32 packed_size = cursor_u32(in), size = cursor_u32(in);
		u16 name_size = cursor_u16(in), extras_size = cursor_u16(in);
		u16 comment_size = cursor_u16(in);

		cursor_skip(in, 8); /* disk and attributes */

		u32 header = cursor_u32(in);
		struct zip_member member = { .name = cursor_bytes(in, name_size) };
		struct cursor wide = wide_values(cursor_part(in, extras_size));

		cursor_skip(in, comment_size);
		member.size = widened(size, &wide);
		if (!in->failed && method == METHOD_STORED && !(flags & FLAG_ENCRYPTED) &&
		    widened(packed_size, &wide) == member.size &&
		    find_content(file, directory.shift + widened(header, &wide), &member))
			vec_push(members, member);
	}
}
