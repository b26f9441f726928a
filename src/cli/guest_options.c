#include "cli/guest_options.h"

#include "finder/guest_files.h"

#define FIELD(name) offsetof(struct guest_options, name)

const struct option guest_side_options[] = {
	{ OPTION_FLAG, 0, "guest", FIELD(guest), NULL,
	  "Take the guests (the default). The file is perf.data.guest" },
	{ OPTION_FLAG, 0, "host", FIELD(host), NULL,
	  "Take the host too. The file is perf.data.kvm, or with --no-guest perf.data.host" },
	{ 0 },
};

const struct option guest_file_options[] = {
	{ OPTION_STRING, 0, "guestkallsyms", FIELD(files.kallsyms), "FILE",
	  "A copy of the guest's /proc/kallsyms" },
	{ OPTION_STRING, 0, "guestmodules", FIELD(files.modules), "FILE",
	  "A copy of the guest's /proc/modules" },
	{ OPTION_STRING, 0, "guestvmlinux", FIELD(files.vmlinux), "FILE",
	  "The guest's kernel, with symbols" },
	{ OPTION_STRING, 0, "guestmount", FIELD(files.mount), "DIR",
	  "DIR/PID is the root of the guest that process PID runs" },
	{ OPTION_MISSING, 0, "guest-code" },
	{ 0 },
};

const struct option guest_option_group[] = {
	{ OPTION_GROUP, .group = guest_side_options },
	{ OPTION_GROUP, .group = guest_file_options },
	{ 0 },
};

struct error *guest_options_check(const struct guest_options *options)
{
	if (!options->guest && !options->host)
		return error_new("--no-guest leaves nothing without --host");
	return guest_files_check(&options->files);
}

const char *guest_options_file_name(const struct guest_options *options)
{
	if (options->guest && options->host)
		return DEFAULT_INPUT ".kvm";
	return options->host ? DEFAULT_INPUT ".host" : DEFAULT_INPUT ".guest";
}

struct error *guest_options_settle(struct reading_settings *settings)
{
	settings->input = settings->input ?: guest_options_file_name(&settings->profile.guests);
	return guest_options_check(&settings->profile.guests);
}

struct error *guest_options_choose_events(const struct guest_options *options,
					  struct event_list *event_list)
{
	/* Not precise: on x86 such a counter is switched off in guests. */
	if (!event_list->events.count)
		TRY(event_list_add(event_list, "cycles"));
	vec_for_each(event, &event_list->events) {
		if (!(event->attr.flags & (ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST)))
			event->attr.flags |= (options->host ? 0 : ATTR_EXCLUDE_HOST) |
					     (options->guest ? 0 : ATTR_EXCLUDE_GUEST);
	}
	return NULL;
}
