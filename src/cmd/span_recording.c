#include "cmd/span_recording.h"

#include "base/text.h"

static const struct kernel_work_event {
	const char *name;
	enum span_kind kind;
	bool is_queueing;
} kernel_work_events[] = {
	{ "irq:irq_handler_entry", SPAN_IRQ },
	{ "irq:irq_handler_exit/call-graph=no/", SPAN_IRQ },
	{ "irq:softirq_raise/call-graph=no/", SPAN_SOFTIRQ, true },
	{ "irq:softirq_entry", SPAN_SOFTIRQ },
	{ "irq:softirq_exit/call-graph=no/", SPAN_SOFTIRQ },
	{ "workqueue:workqueue_activate_work/call-graph=no/", SPAN_WORKQUEUE, true },
	{ "workqueue:workqueue_execute_start", SPAN_WORKQUEUE },
	{ "workqueue:workqueue_execute_end/call-graph=no/", SPAN_WORKQUEUE },
};

struct error *add_kernel_work_events(struct record_settings *settings, unsigned kinds,
				     bool with_delays)
{
	array_for_each(event, kernel_work_events, ARRAY_SIZE(kernel_work_events))
		if (kinds & 1u << event->kind && (with_delays || !event->is_queueing))
			TRY(event_list_add(&settings->event_list, event->name));
	return NULL;
}

struct error *settle_for_pairing(struct record_settings *settings, bool may_change_cpu)
{
	if (settings->toggles.count > 2 || settings->control)
		return error_new("a pause would hide starts and ends, so --control and a -D with "
				 "several ranges do not apply");
	if (may_change_cpu && settings->target.cpus)
		return error_new(
			"-C: what begins on one CPU may end on another; record all of them, "
			"and give -C to the report");
	vec_for_each(event, &settings->event_list.events)
		if (event->attr.type == EVENT_TRACEPOINT && !event->terms.frequency)
			event->terms.period = event->terms.period ?: 1;
	return NULL;
}

struct error *refuse_view_on_board(const struct command *command, const char *word)
{
	if (!word || *word == '-' || !strcmp(word, "record"))
		return NULL;
	return error_new("a board has only 'afar %s record'; read its file at the desk",
			 command->name);
}

struct error *parse_kwork_option(void *field, const char *value)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };

	text_split(value, ',', &arena, &words);
	vec_for_each(word, &words) {
		enum span_kind kind = SPAN_IRQ;

		while (kind <= SPAN_WORKQUEUE && strcmp(*word, span_kind_name(kind)))
			kind++;
		if (kind > SPAN_WORKQUEUE)
			return error_new("'%s' is none of irq, softirq and workqueue", *word);
		*(unsigned *)field |= 1u << kind;
	}
	return words.count ? NULL : error_new("name some of irq, softirq and workqueue");
}
