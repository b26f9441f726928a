/* All that the desk parses of what a board sends, and the user's prefix. */
#include "base/text.h"
#include "remote/desk/rounds.h"
#include "remote/desk/shell_words.h"
#include "remote/desk/survey.h"
#include "remote/message.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_messages(struct bytes input)
{
	CLEANUP(inbox_free) struct inbox inbox = { 0 };
	CLEANUP(buffer_free) struct buffer again = { 0 };
	struct message message;

	buffer_add(&inbox.bytes, input.data, input.size);
	while (succeeded(inbox_take(&inbox, &message)) && message.type) {
		again.size = 0;
		message_encode(&again, &message);
		if (memcmp(again.data, input.data + inbox.taken - again.size, again.size))
			abort();
	}
}

static void check_rounds(struct bytes input)
{
	CLEANUP(rounds_free) struct rounds rounds = { 0 };
	size_t half = input.size / 2;

	buffer_add(&rounds.unsorted, input.data, half);
	if (!succeeded(rounds_sort(&rounds, false)))
		return;
	buffer_add(&rounds.unsorted, input.data + half, input.size - half);
	if (succeeded(rounds_sort(&rounds, true)) &&
	    rounds.ready.size + rounds.unsorted.size != input.size)
		abort();
}

static void check_words(const char *text, struct arena *arena)
{
	CLEANUP(buffer_free) struct buffer quoted = { 0 };
	AUTO_FREE string_list words = { 0 };

	shell_word_quote(&quoted, text);
	if (!succeeded(shell_words_split(buffer_text(&quoted), arena, &words)) ||
	    words.count != 1 || strcmp(words.items[0], text))
		abort();
	error_free(shell_words_split(text, arena, &words));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct bytes input = { data, size };
	struct survey survey;

	check_messages(input);
	check_rounds(input);
	check_words(arena_text(&arena, (const char *)data, size), &arena);
	error_free(survey_parse(input, &arena, &survey));
	return 0;
}
