/* Styled UTF-8 text, and how wide the terminal shows it. */
#pragma once

#include <wchar.h>

#include "base/buffer.h"

/*
 * A style is one byte within the text, and holds until the next. Text from a recording cannot hold
 * one, as it has been through buffer_name().
 */
enum text_style {
	STYLE_PLAIN = 1,
	STYLE_HOT,
	STYLE_WARM,
	STYLE_SOURCE,
	STYLE_FAINT,
	STYLE_STRONG,
	STYLE_END
};

/* Takes one character off `text`, which is not empty, and gives what can be shown for it. */
wchar_t character_take(struct bytes *text);

/* In cells. */
int text_width(const char *text, size_t size);
/* Adds blanks until what was added since `start` is that wide. */
void text_pad(struct buffer *text, size_t start, int width);
void text_add_character(struct buffer *text, u32 character);
/* Takes the styles out. */
void text_make_plain(struct buffer *text);
