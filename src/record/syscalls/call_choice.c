#include "record/syscalls/call_choice.h"

#include "arch/syscalls/named_numbers.h"
#include "base/wildcard.h"

static bool fits_a_call(const char *pattern, const char *const *lists)
{
	for (; *lists; lists++) {
		const char *list = *lists;

		for (struct named_number call = { 0 }; named_number_next(&list, &call);)
			if (wildcard_matches(pattern, call.name))
				return true;
	}
	return false;
}

/* Commas in an event's terms or in a group do not end it. */
static size_t length_of_part(const char *text)
{
	bool in_terms = false, in_group = false;
	size_t length = 0;

	for (; text[length] && (text[length] != ',' || in_terms || in_group); length++) {
		in_terms ^= text[length] == '/';
		in_group = text[length] == '{' || (in_group && text[length] != '}');
	}
	return length;
}

const char *call_choice_add(struct call_choice *choice, const char *text, const char *const *lists)
{
	string_list *calls = *text == '!' ? &choice->unwanted : &choice->wanted;
	const char *others = "";

	for (text += *text == '!'; *text; text += *text == ',') {
		size_t length = length_of_part(text);
		const char *part = arena_text(&choice->arena, text, length);

		if (fits_a_call(part, lists))
			vec_push(calls, part);
		else
			others = arena_printf(&choice->arena, "%s%s%s", others,
					      *others                      ? ","
					      : calls == &choice->unwanted ? "!"
									   : "",
					      part);
		text += length;
	}
	return others;
}

static bool any_fits(const string_list *patterns, const char *name)
{
	vec_for_each(pattern, patterns)
		if (wildcard_matches(*pattern, name))
			return true;
	return false;
}

bool call_choice_takes(const struct call_choice *choice, const char *name)
{
	return (!choice->wanted.count || any_fits(&choice->wanted, name)) &&
	       !any_fits(&choice->unwanted, name);
}

void call_choice_free(struct call_choice *choice)
{
	vec_free(&choice->wanted);
	vec_free(&choice->unwanted);
	arena_free(&choice->arena);
}
