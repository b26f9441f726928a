#include "base/text.h"

#include <ctype.h>
#include <errno.h>

const char *path_base_name(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

int compare_strings(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool is_blank(u8 c)
{
	return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Removes the first part and its separator from `rest`, and gives that part trimmed. */
static struct bytes take_part(struct bytes *rest, char separator)
{
	const u8 *start = rest->data, *found = memchr(start, separator, rest->size);
	const u8 *end = found ? found : start + rest->size;
	size_t used = (size_t)(end - start) + !!found;

	rest->data += used;
	rest->size -= used;
	while (start < end && is_blank(*start))
		start++;
	while (start < end && is_blank(end[-1]))
		end--;
	return (struct bytes){ start, (size_t)(end - start) };
}

void text_split(const char *text, char separator, struct arena *arena, string_list *parts)
{
	for (struct bytes rest = bytes_of(text); rest.size;) {
		struct bytes part = take_part(&rest, separator);

		if (part.size)
			vec_push(parts, arena_text(arena, (const char *)part.data, part.size));
	}
}

bool text_to_u64(const char *text, u64 *value)
{
	bool hex = starts_with(text, "0x") || starts_with(text, "0X");
	char *end;

	errno = 0;
	*value = strtoull(text, &end, hex ? 16 : 10);
	return isdigit((u8)text[0]) && !*end && !errno;
}

struct error *text_check_form(const char *path, struct bytes text)
{
	static const char wide[] = "is UTF-16 or UTF-32; save it as UTF-8";
	static const struct {
		const char *start, *cause;
	} forms[] = {
		{ "\xff\xfe", wide },
		{ "\xfe\xff", wide },
		{ "\x1f\x8b", "is compressed with gzip; unpack it" },
		{ "\xfd\x37zXZ", "is compressed with xz; unpack it" },
		{ "\x28\xb5\x2f\xfd", "is compressed with zstd; unpack it" },
		{ "\177ELF", "is an ELF file, and not text" },
	};
	const u8 *start = text.data;

	for (size_t i = 0; i < ARRAY_SIZE(forms); i++)
		if (text.size >= strlen(forms[i].start) &&
		    !memcmp(start, forms[i].start, strlen(forms[i].start)))
			return error_new("%s: %s", path, forms[i].cause);
	/* Without a byte-order mark, every other byte is zero. */
	if (text.size >= 4 && (!(start[0] | start[2]) || !(start[1] | start[3])) &&
	    (start[0] | start[1] | start[3]))
		return error_new("%s: %s", path, wide);
	return NULL;
}

struct bytes without_byte_order_mark(struct bytes text)
{
	static const u8 mark[] = { 0xef, 0xbb, 0xbf };

	if (text.size >= sizeof(mark) && !memcmp(text.data, mark, sizeof(mark)))
		return (struct bytes){ text.data + sizeof(mark), text.size - sizeof(mark) };
	return text;
}

struct lines lines_of(struct bytes text)
{
	text = without_byte_order_mark(text);
	return (struct lines){ text, 0,
			       text.size && memchr(text.data, '\n', text.size) ? '\n' : '\r' };
}

bool lines_next(struct lines *lines, struct bytes *line)
{
	while (lines->rest.size) {
		*line = take_part(&lines->rest, lines->ending);
		lines->number++;
		if (line->size)
			return true;
	}
	return false;
}
