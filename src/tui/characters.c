#include "tui/characters.h"

/* Where the locale cannot show a character. */
static wchar_t stand_in(u32 character)
{
	static const wchar_t drawn[] = L"←→↑↓│─┌┐└┘▶", plain[] = L"<>^v|-++++>";
	const wchar_t *found = wcschr(drawn, (wchar_t)character);

	return found && character ? plain[found - drawn] : L'?';
}

wchar_t character_take(struct bytes *text)
{
	u32 character = text->data[0];
	size_t size = character < 0xc2 ? 1 : character < 0xe0 ? 2 : character < 0xf0 ? 3 : 4;
	size_t taken = 1;

	if (size > 1)
		character &= 0x7fU >> size;
	for (; taken < MIN(size, text->size) && (text->data[taken] & 0xc0) == 0x80; taken++)
		character = character << 6 | (text->data[taken] & 0x3f);

	bool is_valid = taken == size && (size == 1) == (character < 0x80);

	*text = (struct bytes){ text->data + taken, text->size - taken };
	if (!is_valid)
		return L'?';
	if (character < STYLE_END || wcwidth((wchar_t)character) >= 0)
		return (wchar_t)character;
	return stand_in(character);
}

int text_width(const char *text, size_t size)
{
	int width = 0;

	for (struct bytes rest = { (const u8 *)text, size }; rest.size;) {
		wchar_t character = character_take(&rest);

		width += character < STYLE_END ? 0 : wcwidth(character);
	}
	return width;
}

void text_pad(struct buffer *text, size_t start, int width)
{
	int missing = width - text_width(buffer_text(text) + start, text->size - start);

	buffer_repeat(text, ' ', (size_t)MAX(missing, 0));
}

void text_add_character(struct buffer *text, u32 character)
{
	unsigned more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	buffer_char(text, (char)(more ? 0xff80 >> more | character >> 6 * more : character));
	while (more--)
		buffer_char(text, (char)(0x80 | (character >> 6 * more & 0x3f)));
}

void text_make_plain(struct buffer *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < text->size; i++)
		if ((u8)text->data[i] >= STYLE_END)
			text->data[kept++] = text->data[i];
	text->size = kept;
}
