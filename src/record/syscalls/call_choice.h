/* The system calls that -e names, among the events that it may name too. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

/* Zeroed, it takes all calls. */
struct call_choice {
	string_list wanted, unwanted; /* shell patterns */
	struct arena arena;
};

/*
 * Takes the parts of an -e that fit a name in one of `lists` (see arch/syscalls/numbers.h), and
 * gives the others, with commas between them. A ! at the start makes the calls unwanted.
 */
const char *call_choice_add(struct call_choice *choice, const char *text, const char *const *lists);
bool call_choice_takes(const struct call_choice *choice, const char *name);
void call_choice_free(struct call_choice *choice);

static inline bool call_choice_is_made(const struct call_choice *choice)
{
	return choice->wanted.count || choice->unwanted.count;
}
