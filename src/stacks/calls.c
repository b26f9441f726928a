#include "stacks/calls.h"

#include "base/text.h"

struct pass calls_pass(const struct call_options *options, bool lines)
{
	return (struct pass){ .needs = NEED_SYMBOLS | (options->max_stack ? NEED_STACKS : 0) |
				       (options->inlines ? NEED_INLINES : 0) |
				       (lines || options->lines ? NEED_LINES : 0),
			      .max_stack = MIN(options->max_stack, LARGEST_MAX_STACK) };
}

/* A precise event's chain starts where the interrupt came, a little after the sampled address. */
static bool stands_for_sampled(const struct frame *first, const struct frame *sampled)
{
	return first->address == sampled->address ||
	       (first->location->dso == sampled->location->dso &&
		first->location->symbol == sampled->location->symbol);
}

bool sample_kept_frames(const struct sample *sample, const struct call_options *options,
			frame_list *frames)
{
	if (options->hide_unresolved && !sample->ip.location->symbol)
		return false;

	u32 next = sample->frame_count && stands_for_sampled(sample->frames, &sample->ip);
	size_t count = 0;

	frames->count = 0;
	vec_reserve(frames, sample->frame_count + 1);
	frames->items[count++] = sample->ip;
	for (; next < sample->frame_count; next++)
		if (!options->hide_unresolved || sample->frames[next].location->symbol)
			frames->items[count++] = sample->frames[next];
	frames->count = count;
	return true;
}

char *unnamed_code_name(const char *dso)
{
	return xasprintf(dso && *dso == '[' ? "%s" : "[%s]", dso ?: "unknown");
}

char *name_with_line(const char *function, const char *file, u32 line)
{
	return xasprintf("%s (%s:%" PRIu32 ")", function, path_base_name(file), line);
}

bool event_counts_cpu_time(const struct event *event)
{
	const struct event_attr *attr = &event->attr;

	return attr->type == EVENT_SOFTWARE && !event->is_derived &&
	       (attr->config == SOFTWARE_CPU_CLOCK || attr->config == SOFTWARE_TASK_CLOCK);
}

bool event_counts_time(const struct event *event)
{
	return event_counts_cpu_time(event) || event->is_derived;
}

/* A recorder may have encoded them by their name in sysfs. */
static bool counts_cycles(const struct event *event)
{
	static const char *const names[] = { "cycles", "cpu-cycles", "cpu_cycles", "ref-cycles" };

	if (event->attr.type == EVENT_HARDWARE && (u32)event->attr.config == HARDWARE_CYCLES)
		return true;

	const char *slash = strchr(event->name, '/');
	const char *stems[] = { event->name, slash ? slash + 1 : "" };

	array_for_each(stem, stems, ARRAY_SIZE(stems))
		array_for_each(name, names, ARRAY_SIZE(names))
			if (starts_with(*stem, *name) && strchr(":/,", (*stem)[strlen(*name)]))
				return event->attr.type != EVENT_TRACEPOINT;
	return false;
}

u64 event_nanoseconds_per_sample(const struct event *event)
{
	u64 frequency = event->attr.flags & ATTR_FREQ ? event->attr.sample_period : 0;

	return frequency && counts_cycles(event) ? NS_PER_SECOND / frequency : 0;
}
