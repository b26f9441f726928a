#include "base/notes.h"

#include "base/text.h"

void notes_add(struct notes *notes, const char *format, ...)
{
	va_list arguments;

	if (!notes)
		return;
	va_start(arguments, format);
	AUTO_FREE char *line = xvasprintf(format, arguments);
	va_end(arguments);

	pthread_mutex_lock(&notes->lock);
	interner_string(&notes->lines, line);
	pthread_mutex_unlock(&notes->lock);
}

void notes_add_error(struct notes *notes, struct error *error)
{
	if (error)
		notes_add(notes, "%s", error->message);
	error_free(error);
}

string_list notes_take(struct notes *notes)
{
	string_list lines = { 0 };

	pthread_mutex_lock(&notes->lock);
	for (; notes->taken < notes->lines.keys.count; notes->taken++)
		vec_push(&lines, (const char *)notes->lines.keys.items[notes->taken].data);
	pthread_mutex_unlock(&notes->lock);
	vec_sort(&lines, compare_strings);
	return lines;
}

void notes_free(struct notes *notes)
{
	interner_free(&notes->lines);
	notes->taken = 0;
}
