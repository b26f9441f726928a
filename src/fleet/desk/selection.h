/* Which rows of a store a command asks for, and what of them. */
#pragma once

#include "fleet/sums.h"

#define MOST_CONDITIONS 256

/* Each is "NAME=VALUE" or "NAME!=VALUE". Of several with = and one name, any may hold. */
struct conditions {
	const char *items[MOST_CONDITIONS];
	size_t count;
};

/* As the user gave it. Zeroed for all rows, without labels. */
struct store_question {
	struct conditions where;
	const char *since, *until;
	bool utc;                  /* for times of day in those */
	const char *kept_names[2]; /* lists with commas, of labels that tell rows apart; or NULL */
	bool keeps_all_labels;
};

static inline bool store_question_selects(const struct store_question *question)
{
	return question->where.count || question->since || question->until;
}

/* One name's conditions, each as the label "NAME=VALUE". */
struct label_test {
	string_list wanted, unwanted;
	/* The name, if it tells processes apart, or NULL. A loss without it may be of any. */
	const char *process_label;
};

struct selection {
	VEC(struct label_test) tests;
	u64 since, until; /* in seconds since 1970; `until` is not included */
	u64 future;       /* the undated rows from here on are selected too; END_OF_TIME for none */
	string_list kept_names;
	bool keeps_all_labels;
	/* Rows then have the stack 0, and each series has two: at its first and its last time. */
	bool omits_stacks;
	struct arena arena;
};

#define END_OF_TIME BIT(32)

/* A clock that showed this time or a later one was wrong, so its rows are undated. */
u64 first_future_time(void);

/* Free it also on failure. */
struct error *selection_init(struct selection *selection, const struct store_question *question);
void selection_free(struct selection *selection);

/* "1h" for so long ago, or a date with or without a time, or a time of the last 24 hours. */
struct error *parse_moment(const char *text, bool utc, u64 *seconds);
struct error *conditions_add(struct conditions *conditions, const char *text);
/* Those of `where` give way to those of `instead` that have their name. */
struct error *conditions_replace(struct conditions *where, const struct conditions *instead);

bool selection_admits(const struct selection *selection, const char *event,
		      const string_list *labels);
/* Whether any time from `first` to `last` is selected. */
bool selection_overlaps(const struct selection *selection, u32 first, u32 last);
bool selection_keeps(const struct selection *selection, const char *label);
