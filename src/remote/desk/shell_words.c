#include "remote/desk/shell_words.h"

#define BLANKS " \t\r\n"

static bool is_escape(const char *at, char quote)
{
	return *at == '\\' && at[1] && quote != '\'' && (!quote || strchr("\"\\$`", at[1]));
}

static struct error *take_word(const char **text, struct buffer *word)
{
	const char *at = *text;
	char quote = 0;

	for (; *at && (quote || !strchr(BLANKS, *at)); at++) {
		if (is_escape(at, quote))
			buffer_char(word, *++at);
		else if (quote ? *at == quote : *at == '\'' || *at == '"')
			quote = (char)(quote ? 0 : *at);
		else
			buffer_char(word, *at);
	}
	*text = at;
	return quote ? error_new("a %c is never closed", quote) : NULL;
}

struct error *shell_words_split(const char *text, struct arena *arena, string_list *words)
{
	CLEANUP(buffer_free) struct buffer word = { 0 };

	while (*(text += strspn(text, BLANKS))) {
		word.size = 0;
		TRY(take_word(&text, &word));
		vec_push(words, arena_strdup(arena, buffer_text(&word)));
	}
	return NULL;
}

void shell_word_quote(struct buffer *out, const char *word)
{
	buffer_char(out, '\'');
	for (; *word; word++) {
		if (*word == '\'')
			buffer_string(out, "'\\'");
		buffer_char(out, *word);
	}
	buffer_char(out, '\'');
}
