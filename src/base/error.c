#include "base/error.h"

#include <errno.h>
#include <string.h>

#include "base/alloc.h"

#define FORMAT_INTO(text, format)                       \
	do {                                            \
		va_list arguments;                      \
		va_start(arguments, format);            \
		(text) = xvasprintf(format, arguments); \
		va_end(arguments);                      \
	} while (0)

struct error *error_new(const char *format, ...)
{
	struct error *error = NEW(struct error);

	FORMAT_INTO(error->message, format);
	return error;
}

struct error *error_system(const char *format, ...)
{
	int code = errno;
	AUTO_FREE char *context = NULL;

	FORMAT_INTO(context, format);
	struct error *error = error_new("%s: %s", context, strerror(code));
	error->system_code = code;
	return error;
}

struct error *error_at(const char *path, u64 offset, const char *format, ...)
{
	AUTO_FREE char *cause = NULL;

	FORMAT_INTO(cause, format);
	return error_new("%s: offset %#" PRIx64 ": %s", path, offset, cause);
}

struct error *error_wrap(struct error *error, const char *format, ...)
{
	if (!error)
		return NULL;

	AUTO_FREE char *cause = error->message;
	AUTO_FREE char *context = NULL;

	FORMAT_INTO(context, format);
	error->message = xasprintf("%s: %s", context, cause);
	return error;
}

void error_free(struct error *error)
{
	if (error)
		free(error->message);
	free(error);
}
