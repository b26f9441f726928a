/* Whatever can be read can also be edited, and then gives the new value and the old others. */
#include <strings.h>

#include "base/config.h"

#define KEY "a.b"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_edit(const struct config *old, struct bytes text, const char *value)
{
	CLEANUP(config_free) struct config edited = { 0 };
	CLEANUP(buffer_free) struct buffer out = { 0 };

	if (config_edit("old", text, KEY, value, &out) ||
	    config_parse(&edited, "new", (struct bytes){ (const u8 *)out.data, out.size }) ||
	    strcmp(config_find(&edited, KEY)->value, value))
		abort();
	vec_for_each(entry, &old->entries)
		if (strcasecmp(entry->key, KEY) && strcmp(config_find(old, entry->key)->value,
							  config_find(&edited, entry->key)->value))
			abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(config_free) struct config config = { 0 };
	struct bytes text = { data, size };
	struct error *error = config_parse(&config, "old", text);

	if (!error)
		check_edit(&config, text,
			   config.entries.count ? config.entries.items[0].value : "");
	error_free(error);
	return 0;
}
