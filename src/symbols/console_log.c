#include "symbols/console_log.h"

#include "base/cursor.h"

#define ESCAPE 0x1b

static void skip_while(struct cursor *text, u8 lowest, u8 highest)
{
	while (text->at < text->end && *text->at >= lowest && *text->at <= highest)
		text->at++;
}

/* The forms of ECMA-48, after the escape character. */
static void skip_escape_code(struct cursor *text)
{
	u8 kind = cursor_u8(text);

	if (kind == ']') { /* such as a window's title. It ends with a bell or another code. */
		skip_while(text, ' ', UINT8_MAX);
	} else if (kind == '[' || (kind >= ' ' && kind <= '/')) {
		skip_while(text, ' ', kind == '[' ? '?' : '/');
		cursor_u8(text);
	}
}

static void skip_invisible(struct cursor *text)
{
	while (text->at < text->end && *text->at <= ' ')
		if (cursor_u8(text) == ESCAPE)
			skip_escape_code(text);
}

struct bytes console_line_trim(struct bytes line)
{
	struct cursor text = cursor_over(line, false);

	skip_invisible(&text);

	const u8 *start = text.at, *end = start;

	while (text.at < text.end) {
		end = ++text.at;
		skip_invisible(&text);
	}
	return (struct bytes){ start, (size_t)(end - start) };
}

static bool take_digits_and(struct cursor *text, u8 last)
{
	const u8 *start = text->at;

	skip_while(text, '0', '9');
	return text->at > start && cursor_u8(text) == last;
}

/* After the bracket. */
static bool starts_time_stamp(struct cursor text)
{
	skip_while(&text, ' ', ' ');
	return take_digits_and(&text, '.') && take_digits_and(&text, ']');
}

struct bytes before_kernel_message(struct bytes line)
{
	struct cursor text = cursor_over(line, false);

	for (const u8 *bracket; (bracket = memchr(text.at, '[', cursor_left(&text)));) {
		text.at = bracket + 1;
		if (starts_time_stamp(text))
			return (struct bytes){ line.data, (size_t)(bracket - line.data) };
	}
	return line;
}
