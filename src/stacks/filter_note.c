#include "stacks/filter_note.h"

#include "base/text.h"

#define LONGEST_VALUE 60 /* bytes */

static void add_value(struct buffer *out, const char *value)
{
	size_t length = MIN(strlen(value), LONGEST_VALUE);

	while (length && ((u8)value[length] & 0xc0) == 0x80) /* inside a letter */
		length--;
	buffer_printf(out, "%s%.*s%s", *value ? " " : "", (int)length, value,
		      value[length] ? "…" : "");
}

char *filter_note(const struct stack_set *set, u32 event)
{
	const struct filter_options *options = &set->profile->options.filter;
	const struct {
		const char *option, *value;
	} filters[FILTER_KINDS] = {
		[FILTER_TIME] = { "--time", options->time },
		[FILTER_CPU] = { "--cpu", options->cpus },
		[FILTER_PID] = { "--pid", options->pids },
		[FILTER_TID] = { "--tid", options->tids },
		[FILTER_COMM] = { "--comms", options->comms },
		[FILTER_CORES] = { "--cputype", options->cores.kind },
		[FILTER_DSO] = { "--dsos", options->dsos },
		[FILTER_SYMBOL] = { "--symbols", options->symbols },
		[FILTER_UNRESOLVED] = { "--hide-unresolved",
					set->options.calls.hide_unresolved ? "" : NULL },
	};
	CLEANUP(buffer_free) struct buffer note = { 0 };
	u64 whole = set->totals[event].period;
	unsigned count = 0;

	for (int kind = 0; kind < FILTER_KINDS; kind++)
		whole += filter_dropped(set->profile->filter, event, kind);

	u64 left = whole;

	for (int kind = 0; kind < FILTER_KINDS; kind++) {
		if (!filters[kind].value)
			continue;

		u64 kept = left - filter_dropped(set->profile->filter, event, kind);

		buffer_printf(&note, "%s%s", count ? ", then " : "", filters[kind].option);
		add_value(&note, filters[kind].value);
		buffer_printf(&note, "%s %.2f%%%s", count ? "" : " kept", percent_of(kept, left),
			      count ? " of that" : "");
		left = kept;
		count++;
	}
	if (count > 1)
		buffer_printf(&note, ": %.2f%%", percent_of(left, whole));
	return count ? xasprintf("%s of all %s", buffer_text(&note),
				 stack_set_event(set, event)->name)
		     : NULL;
}
