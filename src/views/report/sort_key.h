/* The names that --sort and --fields take: what rows are told apart by, and what is summed. */
#pragma once

#include "views/report/key.h"

typedef VEC(struct key *) key_list;

/* Appends the keys that one word of --sort stands for. The caller frees each. */
struct error *keys_parse(const char *word, const struct profile *profile, key_list *keys);
bool keys_are_equal(const struct key *left, const struct key *right);
/* Whether it has one value for samples that repeat one another; see profile/repeats.h. */
bool key_ignores_repeats(const struct key *key);
void key_free(struct key *key);
