/* `afar evlist`: lists the events of a recording. */
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "views/dump/attr_text.h"

struct evlist_settings {
	struct reading_settings reading;
	bool frequency, verbose, groups, trace_fields;
};

#define FIELD(name) offsetof(struct evlist_settings, name)

static const struct option evlist_options[] = {
	{ OPTION_FLAG, 'F', "freq", FIELD(frequency), NULL,
	  "Show each event's frequency or period" },
	{ OPTION_FLAG, 'v', "verbose", FIELD(verbose), NULL,
	  "Show every field that is set in each event's perf_event_attr" },
	{ OPTION_FLAG, 'g', "group", FIELD(groups), NULL, "Show each group on one line" },
	{ OPTION_FLAG, 0, "trace-fields", FIELD(trace_fields), NULL,
	  "Show the fields of each tracepoint" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = input_options },
	{ 0 },
};

static void print_trace_fields(const struct profile *profile, const struct event *event,
			       struct buffer *out)
{
	const struct trace_format *format = profile_trace_format(profile, event);
	bool has_fields = false;

	for (size_t i = 0; format && i < format->field_count; i++) {
		if (format->fields[i].is_common)
			continue;
		buffer_string(out, has_fields ? "," : "trace_fields: ");
		buffer_name(out, format->fields[i].name, 0);
		has_fields = true;
	}
	if (!has_fields)
		buffer_string(out, event->attr.type == EVENT_TRACEPOINT ? "(no trace field)"
									: "(not a tracepoint)");
}

static void print_event(const struct evlist_settings *settings, const struct profile *profile,
			const struct event *event, struct buffer *out)
{
	bool shows_attr = settings->verbose || settings->frequency;

	buffer_name(out, event->name, 0);
	buffer_string(out, shows_attr || settings->trace_fields ? ": " : "");
	if (settings->verbose)
		event_describe_attr(profile->recording, event, ": ", out);
	else if (settings->frequency)
		buffer_printf(out, "sample_%s=%" PRIu64,
			      event->attr.flags & ATTR_FREQ ? "freq" : "period",
			      event->attr.sample_period);
	if (settings->trace_fields) {
		buffer_string(out, shows_attr ? ", " : "");
		print_trace_fields(profile, event, out);
	}
	buffer_char(out, '\n');
}

static void print_events(const struct evlist_settings *settings, const struct profile *profile,
			 struct buffer *out)
{
	bool has_tracepoints = false, has_groups = false;

	vec_for_each(each, &profile->recording->events) {
		const struct event *event = *each;

		has_tracepoints |= event->attr.type == EVENT_TRACEPOINT;
		has_groups |= event->leader != event;
		if (!settings->groups) {
			print_event(settings, profile, event, out);
		} else if (event->leader == event) {
			group_describe(profile->recording, event, out);
			buffer_char(out, '\n');
		}
	}
	if (has_tracepoints && !settings->trace_fields)
		buffer_string(
			out,
			"# Tip: 'afar evlist --trace-fields' shows the fields of tracepoints\n");
	if (has_groups && !settings->groups)
		buffer_string(out, "# Tip: 'afar evlist -g' shows the groups\n");
}

static struct error *run_evlist(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct evlist_settings settings = { .reading.profile.off_cpu = OFF_CPU_IF_RECORDED,
					    .reading.profile.filter.cores.no_merge = true };

	TRY(options_parse(&evlist_command, argc, argv, &settings, NULL));
	if (settings.groups && (settings.verbose || settings.frequency || settings.trace_fields))
		return error_new("-g cannot be combined with -v, -F or --trace-fields");
	TRY(reading_open(&reading, &settings.reading));
	print_events(&settings, reading.profile, &text);
	return terminal_write(&text);
}

const struct command evlist_command = {
	.name = "evlist",
	.summary = "List the events of a recording",
	.usage = "[OPTIONS]",
	.options = evlist_options,
	.run = run_evlist,
};
