#include "cli/view_options.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "views/report/report.h"

#define WIDEST_COLUMN 4096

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

struct error *parse_percent_limit(void *field, const char *value)
{
	struct query_options *query = field;

	TRY(parse_percent(&query->percent_limit, value));
	query->graph.threshold = query->percent_limit;
	return NULL;
}

struct error *parse_percentage(void *field, const char *value)
{
	if (strcmp(value, "relative") && strcmp(value, "absolute"))
		return error_new("'%s' is neither relative nor absolute", value);
	*(bool *)field = !strcmp(value, "relative");
	return NULL;
}

struct error *parse_widths(void *field, const char *value)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	struct report_style *style = field;
	AUTO_FREE string_list words = { 0 };
	bool is_valid = true;

	text_split(value, ',', &arena, &words);
	style->widths.count = 0;
	vec_for_each(word, &words) {
		u64 width = 0;

		is_valid &= text_to_u64(*word, &width) && width <= WIDEST_COLUMN;
		vec_push(&style->widths, (u32)width);
	}
	return is_valid ? NULL
			: error_new("'%s' is not a list of widths up to %d", value, WIDEST_COLUMN);
}
