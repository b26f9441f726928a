#include "record/flight/trigger_syntax.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"
#include "text/quantity.h"

#define KERNEL_PREFIX "kernel:"

static char *trimmed(struct arena *arena, const char *start, const char *end)
{
	while (start < end && isspace((u8)*start))
		start++;
	while (start < end && isspace((u8)end[-1]))
		end--;
	return arena_text(arena, start, (size_t)(end - start));
}

/* "f", "ns::f", "./program:f" or "group:event" */
static struct error *parse_subject(char *subject, struct trigger *trigger)
{
	char *slash = strrchr(subject, '/'), *colon = strchr(slash ?: subject, ':');

	trigger->kind = TRIGGER_FUNCTION;
	trigger->subject = subject;
	if (slash && colon) {
		*colon = 0;
		trigger->file = subject;
		trigger->subject = colon + 1;
	} else if (colon && colon[1] != ':') {
		trigger->kind = TRIGGER_PROBES;
	} else if (!strcmp(subject, "delay")) {
		trigger->kind = TRIGGER_DELAY;
	}
	if (!*trigger->subject || (slash && !colon))
		return error_new("'%s' names no function: write FUNCTION > TIME, or "
				 "PATH:FUNCTION > TIME",
				 trigger->text);
	return NULL;
}

struct error *trigger_parse(const char *text, struct arena *arena, struct trigger *trigger)
{
	const char *whole = trimmed(arena, text, text + strlen(text));
	const char *sign = strrchr(whole, '>');

	*trigger = (struct trigger){ TRIGGER_EVENT, whole, whole };
	if (sign) {
		const char *limit = trimmed(arena, sign + 1, sign + strlen(sign));

		if (!text_to_duration(limit, &trigger->limit))
			return error_new("'%s' is not a time such as 500us, 30ms or 2s", limit);
		return parse_subject(trimmed(arena, whole, sign), trigger);
	}
	if (!*whole || !strcmp(whole, "delay"))
		return error_new(
			"give SIGUSR2, crash, 'delay > TIME', 'FUNCTION > TIME' or an event");
	if (!strcmp(whole, "crash"))
		trigger->kind = TRIGGER_CRASH;
	if (!strcasecmp(whole, "SIGUSR2") || !strcmp(whole, "signal"))
		trigger->kind = TRIGGER_SIGNAL;
	return NULL;
}

struct error *trigger_parse_timed(const char *text, struct arena *arena, struct trigger *trigger)
{
	*trigger = (struct trigger){ .text = text, .limit = UINT64_MAX, .is_only_timed = true };
	if (!succeeded(parse_subject(arena_strdup(arena, text), trigger)))
		return error_new("give FUNCTION, PATH:FUNCTION, kernel:FUNCTION or GROUP:EVENT");
	trigger->is_in_kernel = trigger->kind == TRIGGER_PROBES && starts_with(text, KERNEL_PREFIX);
	if (trigger->is_in_kernel)
		trigger->subject += strlen(KERNEL_PREFIX);
	if (trigger->is_in_kernel || trigger->kind == TRIGGER_DELAY)
		trigger->kind = TRIGGER_FUNCTION;
	return NULL;
}
