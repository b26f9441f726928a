#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"

struct error *error_new(const char *format, ...)
{
	struct error *error = NEW(struct error);

	error->message = FORMATTED(format);
	return error;
}

struct error *error_system(const char *format, ...)
{
	int code = errno;
	AUTO_FREE char *context = FORMATTED(format);
	struct error *error = error_new("%s: %s", context, strerror(code));
	error->system_code = code;
	return error;
}

struct error *error_at(const char *path, u64 offset, const char *format, ...)
{
	AUTO_FREE char *cause = FORMATTED(format);

	return error_new("%s: offset %#" PRIx64 ": %s", path, offset, cause);
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;

	AUTO_FREE char *cause = error->message;
	AUTO_FREE char *context = FORMATTED(format);

	error->message = xasprintf("%s: %s", context, cause);
	return error;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}

bool succeeded(struct error *error)
{
	bool is_success = !error;

	error_free(error);
	return is_success;
}

struct error *error_first(struct error *first, struct error *second)
{
	error_free(first ? second : NULL);
	return first ?: second;
}
