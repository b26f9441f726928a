#include "cli/perf_flags.h"

#include "base/text.h"
#include "profile/event_switch.h"

#define SWITCH(name) offsetof(struct event_switch_options, name)
#define NOT_NEEDED "Not needed: "

const struct option event_switch_option_group[] = {
	{ OPTION_STRING, 0, "switch-on", SWITCH(on), "EVENT",
	  "Only the samples after one of this event" },
	{ OPTION_STRING, 0, "switch-off", SWITCH(off), "EVENT",
	  "No samples after one of this event, until the next of --switch-on" },
	{ OPTION_FLAG, 0, "show-on-off-events", SWITCH(shows_switches), NULL,
	  "Keep the samples that switch" },
	{ 0 },
};

static struct error *take_anything(void *field UNUSED, const char *value UNUSED)
{
	return NULL;
}

static struct error *take_number(void *field UNUSED, const char *value)
{
	return text_to_u64(value, &(u64){ 0 })
		       ? NULL
		       : error_new("'%s' is not a whole number of 0 or more", value);
}

const struct option naming_tuning_options[] = {
	{ OPTION_CALL, 0, "addr2line", 0, "PATH", NOT_NEEDED "afar reads source lines itself",
	  .call = take_anything },
	{ OPTION_CALL, 0, "addr2line-style", 0, "STYLE",
	  NOT_NEEDED "afar reads source lines itself", .call = take_anything },
	{ OPTION_CALL, 0, "unwind-style", 0, "STYLE", NOT_NEEDED "afar unwinds stacks itself",
	  .call = take_anything },
	{ OPTION_CALL, 'm', "modules", 0, NULL, NOT_NEEDED "kernel modules always get their names",
	  .call = take_anything },
	{ 0 },
};

const struct option live_tuning_options[] = {
	{ OPTION_CALL, 0, "proc-map-timeout", 0, "MS", NOT_NEEDED "all mappings are always read",
	  .call = take_number },
	{ OPTION_CALL, 0, "num-thread-synthesize", 0, "N",
	  NOT_NEEDED "one thread describes the running tasks", .call = take_number },
	{ OPTION_CALL, 0, "overwrite", 0, NULL,
	  NOT_NEEDED "under load, samples are dropped and counted", .call = take_anything },
	{ 0 },
};

struct error *needs_full_build(const char *flag)
{
	return error_new("%s is not in the board build; use the full build", flag);
}
