#include "cli/view_options.h"

#include "cli/terminal.h"

struct error *parse_percent(void *field, const char *value)
{
	char *end;
	double percent = strtod(value, &end);

	if (end == value || *end || !(percent >= 0 && percent <= 100))
		return error_new("'%s' is not a number from 0 to 100", value);
	*(double *)field = percent;
	return NULL;
}

struct error *parse_colour(void *field, const char *value)
{
	enum choice *colour = field;

	if (!value || !strcmp(value, "always"))
		*colour = CHOICE_YES;
	else if (!strcmp(value, "never"))
		*colour = CHOICE_NO;
	else if (!strcmp(value, "auto"))
		*colour = CHOICE_DEFAULT;
	else
		return error_new("'%s' is none of always, never and auto", value);
	return NULL;
}

bool wants_colour(enum choice colour)
{
	return colour == CHOICE_DEFAULT ? terminal_wants_colour() : colour == CHOICE_YES;
}
