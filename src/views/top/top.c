#include "views/top/top.h"

#define RULE_WIDTH 79

/* The recorder may add a dummy event, to follow tasks. */
static bool is_sampled(const struct event *event)
{
	return event->attr.type != EVENT_SOFTWARE || event->attr.config != SOFTWARE_DUMMY;
}

static void describe_events(const struct profile *profile, struct buffer *out)
{
	const struct recording *recording = profile->recording;
	const char *separator = "";
	const struct event_attr *first = &recording->events.items[0]->attr;

	buffer_printf(out, "[%" PRIu64 "%s ", first->sample_period,
		      first->flags & ATTR_FREQ ? "Hz" : "");
	vec_for_each(event, &recording->events) {
		if (!is_sampled(*event) ||
		    core_events_hide(filter_cores(profile->filter), (*event)->index))
			continue;
		buffer_string(out, separator);
		separator = "/";
		buffer_name(out, (*event)->name, 0);
	}
	buffer_char(out, ']');
}

static void describe_target(const struct target_options *chosen, const struct target *target,
			    const struct recording *recording, struct buffer *out)
{
	const char *tasks = chosen->pids ?: chosen->tids ?: chosen->user;
	/* The target of another machine is empty. */
	size_t cpus = target->cpus.count ?: recording->cpus_online;

	buffer_string(out, chosen->pids   ? "(target_pid: "
			   : chosen->tids ? "(target_tid: "
			   : chosen->user ? "(uid: "
					  : "(all");
	buffer_name(out, tasks ?: "", 0);
	if (chosen->cpus && strcmp(chosen->cpus, "all"))
		buffer_printf(out, ", CPU%s: %s", strpbrk(chosen->cpus, ",-") ? "s" : "",
			      chosen->cpus);
	else if (!tasks)
		buffer_printf(out, ", %zu CPU%s", cpus, cpus > 1 ? "s" : "");
	buffer_char(out, ')');
}

void top_describe(const struct monitor_view *view, const struct target_options *chosen,
		  const struct target *target, struct buffer *out)
{
	buffer_printf(out,
		      "%8.0f irqs/sec  kernel:%4.1f%%  exact: %4.1f%% lost: %" PRIu64 "/%" PRIu64
		      " ",
		      (double)view->samples * NS_PER_SECOND / (double)MAX(view->nanoseconds, 1),
		      percent_of(view->kernel_samples, view->samples),
		      percent_of(view->exact_samples, view->samples), view->lost, view->lost_ever);
	describe_events(view->tables->query->profile, out);
	buffer_string(out, ",  ");
	describe_target(chosen, target, view->tables->query->profile->recording, out);
}

struct error *top_print(const struct monitor_view *view, const char *description,
			const struct report_style *style, text_writer *write)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	size_t sampled = 0;

	vec_for_each(table, &view->tables->all)
		sampled += is_sampled(table->events[0]);
	buffer_printf(&text, "\n   PerfTop:%s\n", description);
	buffer_repeat(&text, '-', RULE_WIDTH);
	buffer_string(&text, "\n\n");
	vec_for_each(table, &view->tables->all) {
		struct tables just_one = *view->tables;

		if (!table_total(table).samples)
			continue;
		for (u32 i = 0; sampled > 1 && i < table->event_count; i++) {
			buffer_string(&text, i ? ", " : "# ");
			buffer_name(&text, table->events[i]->name, 0);
			buffer_string(&text, i + 1 == table->event_count ? "\n" : "");
		}
		TRY(write(&text));
		just_one.all.items = table;
		just_one.all.count = 1;
		TRY(report_print(&just_one, style, write));
	}
	return write(&text);
}
