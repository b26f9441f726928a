/* Labels say where samples come from. Each is one text, "NAME=VALUE". */
#pragma once

#include "base/text.h"

#define MOST_LABELS 32
#define LONGEST_LABEL_NAME 64
#define LONGEST_LABEL_VALUE 1024

/* Of a user. The texts are borrowed. */
struct given_labels {
	const char *items[MOST_LABELS];
	size_t count;
};

static inline size_t label_name_length(const char *label)
{
	return strcspn(label, "=");
}

/* Either may be a name alone. */
static inline bool labels_share_name(const char *left, const char *right)
{
	size_t length = label_name_length(left);

	return length == label_name_length(right) && !memcmp(left, right, length);
}

struct error *label_check_name(const char *name, size_t length);
/* For OPTION_CALL over a struct given_labels. */
struct error *parse_label_option(void *field, const char *value);
