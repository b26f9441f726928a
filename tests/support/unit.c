#include "support/unit.h"

#include <string.h>

#include "base/hash.h"

void assert_no_error(struct error *error)
{
	if (error)
		fail_msg("unexpected error: %s", error->message);
}

void assert_error_mentions(struct error *error, const char *words)
{
	if (!error || !strstr(error->message, words))
		fail_msg("wanted an error with \"%s\", got: %s", words,
			 error ? error->message : "none");
	error_free(error);
}

u64 random_next(u64 *seed)
{
	return hash_u64(++*seed);
}
