/* Files in the form of ~/.perfconfig: "[section]", then "name = value". */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#define LARGEST_CONFIG MIB

struct config_entry {
	const char *key; /* "section.name" */
	const char *value;
	const char *path;
	size_t line;
	size_t start, end; /* in its file, from the name to the end of the value */
};

/* Zeroed when empty. */
struct config {
	VEC(struct config_entry) entries; /* in the order read; the last of a key counts */
	struct arena arena;
};

/* Adds to what is there. `path` is for messages. */
struct error *config_parse(struct config *config, const char *path, struct bytes text);
void config_free(struct config *config);

/* Keys are compared without regard to case. NULL if it is not set. */
const struct config_entry *config_find(const struct config *config, const char *key);
struct error *config_check_key(const char *key);
struct error *config_to_bool(const struct config_entry *entry, bool *value);

/* Appends `text` with one key set, and all else as it was. */
struct error *config_edit(const char *path, struct bytes text, const char *key, const char *value,
			  struct buffer *edited);
