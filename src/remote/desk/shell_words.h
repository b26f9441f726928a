/* Between a shell's quoting and plain words. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

/* Appends the words of `text`, which may have quotes and backslashes. Nothing is expanded. */
struct error *shell_words_split(const char *text, struct arena *arena, string_list *words);
/* Appends what any POSIX shell takes for that one word. */
void shell_word_quote(struct buffer *out, const char *word);
