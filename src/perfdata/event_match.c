/* Which events a name stands for. */
#include "base/text.h"
#include "perfdata/event.h"

/* Modifiers follow a colon, and terms a slash. */
#define AFTER_STEM ":/"

static enum name_fit fit_of(const char *name, const struct event *event)
{
	if (!starts_with(event->name, name))
		return strstr(event->name, name) ? FITS_PART : FITS_NOT;

	char next = event->name[strlen(name)];

	return !next ? FITS_WHOLE : strchr(AFTER_STEM, next) ? FITS_STEM : FITS_PART;
}

size_t events_find(struct event *const *events, size_t count, const char *name, enum name_fit least,
		   const struct event **found)
{
	size_t matches = 0;

	for (size_t i = 0; i < count; i++) {
		enum name_fit fit = fit_of(name, events[i]);

		if (fit < least)
			continue;
		*found = events[i];
		if (fit == FITS_WHOLE)
			return 1;
		matches++;
	}
	return matches;
}

/* A tracepoint has a colon in its stem. */
static size_t stem_length(const struct event *event)
{
	return strcspn(event->name, event->attr.type == EVENT_TRACEPOINT ? "/" : AFTER_STEM);
}

bool events_match(const struct event *left, const struct event *right)
{
	size_t length = stem_length(left);

	if (fit_of(left->name, right) == FITS_WHOLE)
		return true;
	if (stem_length(right) != length || memcmp(left->name, right->name, length))
		return false;
	/* Of "cpu/event=0x3c/" the stem is only the PMU, and of "mem:0x1000" the kind. */
	return left->attr.type == EVENT_TRACEPOINT || (left->attr.config == right->attr.config &&
						       left->attr.config1 == right->attr.config1);
}
