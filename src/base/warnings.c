#include "base/warnings.h"

#include "base/text.h"

void warnings_add(struct warnings *warnings, const char *format, ...)
{
	if (!warnings)
		return;

	AUTO_FREE char *line = FORMATTED(format);

	GUARD(&warnings->lock);
	interner_string(&warnings->lines, line);
}

void warnings_add_error(struct warnings *warnings, struct error *error)
{
	if (error)
		warnings_add(warnings, "%s", error->message);
	error_free(error);
}

string_list warnings_take(struct warnings *warnings)
{
	string_list lines = { 0 };

	pthread_mutex_lock(&warnings->lock);
	for (; warnings->taken < warnings->lines.keys.count; warnings->taken++)
		vec_push(&lines, (const char *)warnings->lines.keys.items[warnings->taken].data);
	pthread_mutex_unlock(&warnings->lock);
	vec_sort(&lines, compare_strings);
	return lines;
}

void warnings_free(struct warnings *warnings)
{
	interner_free(&warnings->lines);
	warnings->taken = 0;
}
