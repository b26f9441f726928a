/* afar agent: samples this machine all the time, for the store of a fleet. */
#include "cli/options.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "cmd/record_settings.h"
#include "events/trial.h"
#include "fleet/sampler.h"
#include "sys/uname.h"
#include "text/quantity.h"

#define FIELD(name) offsetof(struct agent_settings, name)
#define SAMPLING(name) FIELD(sampler.live.recorder.sampling.name)
#define DISPATCH(name) FIELD(sampler.dispatch.name)

/* Every machine has it, so a fleet has one event. */
#define AGENT_EVENT "cpu-clock"
/* A prime, so that samples do not keep step with timers. */
#define AGENT_FREQUENCY 19
#define DEFAULT_INTERVAL (60 * NS_PER_SECOND)
#define SHORTEST_INTERVAL (10 * NS_PER_MILLISECOND)
#define LONGEST_INTERVAL (SECONDS_PER_HOUR * NS_PER_SECOND)
#define AGENT_RING_SIZE MIB
/* A fifteenth of this is for the samples that wait while the agent is busy. */
#define MEMORY_BESIDE_RINGS (6 * MIB)
#define MEMORY_FOR_EACH_CPU (2 * MIB)

struct agent_settings {
	struct event_list event_list;
	struct target_options target_options;
	struct sampler_options sampler;
	const char *cgroups;

	string_list operands;
	struct target target;
	struct warnings warnings;
	char host_label[sizeof("host=") + sizeof(((struct utsname *)0)->nodename)];
};

static struct error *parse_interval(void *field, const char *value)
{
	u64 *interval = field;

	if (!text_to_duration(value, interval) || *interval < SHORTEST_INTERVAL ||
	    *interval > LONGEST_INTERVAL)
		return error_new("'%s' is not a time from 10ms to 1h", value);
	return NULL;
}

static const struct option options[] = {
	{ OPTION_CALL, 0, "label", DISPATCH(labels), "NAME=VALUE",
	  "Label all samples, beside host, program and container. Can be repeated",
	  .call = parse_label_option },
	{ OPTION_CALL, 0, "every", FIELD(sampler.interval), "TIME",
	  "The time that a batch sums up (default: 60s)", .call = parse_interval },
	{ OPTION_CALL, 0, "batches", FIELD(sampler.most_batches), "N", "Stop after N intervals",
	  .call = parse_positive_option },
	{ OPTION_STRING, 'p', "pid", FIELD(target_options.pids), "LIST",
	  "Sample these processes, by pid or name, and not the whole machine" },
	{ OPTION_STRING, 'G', "cgroup", FIELD(cgroups), "LIST",
	  "Only this cgroup, or one for each event" },
	{ OPTION_CALL, 'F', "freq", SAMPLING(frequency), "HZ", "Samples per second (default: 19)",
	  .call = parse_frequency_option },
	{ OPTION_CALL, 'e', "event", FIELD(event_list), "EVENTS",
	  "What to sample (default: cpu-clock, but for idle CPUs)", .call = parse_events_option },
	{ OPTION_CALL, 0, "call-graph", SAMPLING(call_graph), "MODE",
	  "How stacks are taken, as for record (default: unwind)",
	  .call = parse_call_graph_option },
	{ OPTION_FLAG, 0, "no-runtimes", SAMPLING(no_runtimes), NULL,
	  "With --call-graph unwind, leave Python and Java functions out of stacks" },
	{ OPTION_CALL, 'm', "mmap-pages", FIELD(sampler.live.recorder.ring_size), "SIZE",
	  "The kernel's buffer for each CPU (default: 1M)", .call = parse_ring_size_option },
	{ OPTION_STRING, 0, "spool", DISPATCH(spool), "DIR",
	  "Where batches wait while the store is away (default: under ~/.local/state/afar)" },
	{ OPTION_CALL, 0, "spool-size", DISPATCH(spool_size), "SIZE",
	  "Beyond this the oldest are dropped, and counted (default: 32M)",
	  .call = parse_size_option },
	{ OPTION_FLAG, 0, "outbox", DISPATCH(is_outbox), NULL,
	  "Keep the folder STORE itself within --spool-size, for a gateway to empty" },
	{ OPTION_STRING, 0, "raw", FIELD(sampler.raw_folder), "DIR",
	  "Also keep each sample, in recordings that grow without bound, to check a store by" },
	{ 0 },
};

static void settings_free(struct agent_settings *settings)
{
	terminal_say_warnings(&settings->warnings);
	warnings_free(&settings->warnings);
	target_free(&settings->target);
	event_list_free(&settings->event_list);
	vec_free(&settings->operands);
}

/* Without them in samples, /proc tells the cgroups of the processes that still run. */
static bool samples_can_have_cgroups(void)
{
	const struct event_attr attr = { EVENT_SOFTWARE, ATTR_LARGEST_KNOWN_SIZE,
					 SOFTWARE_CPU_CLOCK, .sample_type = SAMPLE_CGROUP,
					 .flags = ATTR_CGROUP | ATTR_DISABLED |
						  ATTR_EXCLUDE_KERNEL };

	return attr_can_be_opened(&attr);
}

static struct error *choose_events(struct agent_settings *settings)
{
	struct event_list *list = &settings->event_list;

	if (!list->events.count) {
		TRY(event_list_add(list, AGENT_EVENT));
		list->events.items[0].attr.flags |= ATTR_EXCLUDE_IDLE;
	}
	return settings->cgroups ? event_list_set_cgroups(list, settings->cgroups) : NULL;
}

/* The counts of lost samples carry it too. */
static struct error *add_host_label(struct agent_settings *settings)
{
	struct given_labels *labels = &settings->sampler.dispatch.labels;
	struct utsname host;

	array_for_each(label, labels->items, labels->count)
		if (labels_share_name(*label, "host"))
			return NULL;
	kernel_uname(&host);
	stpcpy(stpcpy(settings->host_label, "host="), *host.nodename ? host.nodename : "[unknown]");
	return parse_label_option(labels, settings->host_label);
}

static struct error *settle(struct agent_settings *settings)
{
	struct live_options *live = &settings->sampler.live;
	struct call_graph *graph = &live->recorder.sampling.call_graph;

	if (settings->operands.count != 1)
		return error_new("name one store: a folder, or http://HOST:PORT/DATABASE");
	settings->sampler.dispatch.store = settings->operands.items[0];
	TRY(add_host_label(settings));
	TRY(choose_events(settings));
	TRY(target_resolve(&settings->target_options, 0, &settings->target));
	/* No copy is kept for later, so there is no reason to unwind it twice. */
	if (graph->mode == CALL_GRAPH_DWARF)
		graph->mode = CALL_GRAPH_UNWIND;
	live->recorder.sampling.cgroups = samples_can_have_cgroups();
	live->recorder.warnings = &settings->warnings;
	live->recorder.max_memory =
		MEMORY_BESIDE_RINGS +
		((u64)live->recorder.ring_size + MEMORY_FOR_EACH_CPU) *
			(settings->target.online.count + settings->target.offline.count);
	live->profile = (struct profile_options){ { .ignores_vmlinux = true, .no_servers = true },
						  .off_cpu = OFF_CPU_NEVER,
						  .jobs = 1 };
	return NULL;
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(signals_release) struct held_signals signals = { 0 };
	CLEANUP(settings_free)
	struct agent_settings settings = {
		.sampler = { .live.recorder = { .sampling = { AGENT_FREQUENCY,
							      .call_graph = { CALL_GRAPH_UNWIND } },
						.ring_size = AGENT_RING_SIZE },
			     .dispatch.say = terminal_say,
			     .interval = DEFAULT_INTERVAL }
	};

	TRY(options_parse(&agent_command, argc, argv, &settings, &settings.operands));
	TRY(settle(&settings));
	TRY(signals_hold(&signals));
	return sampler_run(&settings.event_list, &settings.target, &settings.sampler, &signals);
}

const struct command agent_command = {
	.name = "agent",
	.summary = "Sample this machine all the time, for the store of a fleet",
	.usage = "STORE [OPTIONS]",
	.options = options,
	.run = run,
};
