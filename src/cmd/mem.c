/* afar mem: which loads and stores were slow, and where their data came from. */
#include "cmd/commands.h"
#include "cmd/record.h"
#include "cmd/report.h"

#define DEFAULT_LEAST_LATENCY 30
#define FIELD(name) offsetof(struct mem_settings, name)
#define SAMPLING(name) FIELD(record.recorder.sampling.name)

struct mem_settings {
	struct record_settings record;
	unsigned kinds, least_latency;
};

static const struct command mem_record_command;

static struct error *add_loads(struct mem_settings *settings, const struct pmu *pmu)
{
	struct event_list *events = &settings->record.event_list;
	const char *latency =
		pmu_find_format(pmu, "ldlat")
			? arena_printf(&events->arena, ",ldlat=%u",
				       settings->least_latency ?: DEFAULT_LEAST_LATENCY)
			: "";

	if (settings->least_latency && !*latency)
		return error_new("--ldlat: %s has no threshold for the latency", pmu->name);
	/* From Sapphire Rapids on, the loads have a data source only behind this leader. */
	if (pmu_find_event(pmu, "mem-loads-aux"))
		return event_list_add(events, arena_printf(&events->arena,
							   "{%s/mem-loads-aux/,%s/mem-loads%s/}:P",
							   pmu->name, pmu->name, latency));
	return event_list_add(events,
			      arena_printf(&events->arena, "%s/mem-loads%s/P", pmu->name, latency));
}

/* AMD's IBS samples operations of every kind. */
static struct error *add_any_operations(struct mem_settings *settings)
{
	if (settings->kinds != (LOADS | STORES) || settings->least_latency)
		return error_new(
			"-t and --ldlat cannot be met: ibs_op samples all operations alike");
	return event_list_add(&settings->record.event_list, "ibs_op//");
}

static struct error *add_memory_events(struct mem_settings *settings)
{
	struct event_list *events = &settings->record.event_list;
	struct pmus *pmus = event_list_pmus(events);

	vec_for_each(pmu, &pmus->all) {
		if (!strcmp(pmu->name, "ibs_op"))
			return add_any_operations(settings);
		if (!pmu->is_core || pmu->has_no_cpus)
			continue;
		pmu_load_details(pmus, pmu);
		if (settings->kinds & LOADS && pmu_find_event(pmu, "mem-loads"))
			TRY(add_loads(settings, pmu));
		if (settings->kinds & STORES && pmu_find_event(pmu, "mem-stores"))
			TRY(event_list_add(events, arena_printf(&events->arena, "%s/mem-stores/P",
								pmu->name)));
	}
	if (events->events.count)
		return NULL;
	return error_new("no PMU of this machine samples loads or stores (afar cannot read Arm's "
			 "SPE); 'mem record -e page-faults -c 1' gives the addresses of faults");
}

static struct error *prepare(struct record_settings *record)
{
	struct mem_settings *settings = (struct mem_settings *)record;

	record->recorder.sampling.address = record->recorder.sampling.weight = true;
	if (!record->event_list.events.count)
		return add_memory_events(settings);
	if (settings->kinds != (LOADS | STORES) || settings->least_latency)
		return error_new("-t and --ldlat choose events, so they cannot go with -e");
	return NULL;
}

static struct error *run_record(int argc, char **argv, int *status)
{
	struct mem_settings settings = { .kinds = LOADS | STORES };

	return record_as(&mem_record_command, &settings.record, prepare, argc, argv, status);
}

static const struct option shared_options[] = {
	{ OPTION_CALL, 't', "type", FIELD(kinds), "KINDS",
	  "load, store, or load,store (the default)", .call = parse_access_kinds },
	{ OPTION_FLAG, 'p', "phys-data", SAMPLING(physical_address), NULL,
	  "With physical addresses" },
	{ OPTION_FLAG, 0, "data-page-size", SAMPLING(data_page_size), NULL,
	  "With the sizes of the data's pages" },
	{ 0 },
};

static const struct option mem_record_options[] = {
	{ OPTION_UNSIGNED, 0, "ldlat", FIELD(least_latency), "CYCLES",
	  "Sample only loads that take this long (default: 30)" },
	{ OPTION_FLAG, 'U', "all-user", SAMPLING(user_only), NULL, "Sample only in user space" },
	{ OPTION_FLAG, 'K', "all-kernel", SAMPLING(kernel_only), NULL,
	  "Sample only in the kernel" },
	{ OPTION_GROUP, .group = shared_options },
	{ OPTION_GROUP, .group = record_options },
	{ 0 },
};

static const struct command mem_record_command = {
	.name = "record",
	.title = "mem record",
	.summary = "Sample loads and stores, with their addresses, latencies and sources",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = mem_record_options,
	.options_come_first = true,
	.run = run_record,
};

static struct error *run_mem(int argc, char **argv, int *status)
{
	return command_run_subcommand(&mem_command, &(struct mem_settings){ 0 }, argc, argv,
				      status);
}

const struct command mem_command = {
	.name = "mem",
	.summary = "Show which loads and stores were slow, and where their data came from",
	.usage = "[OPTIONS] COMMAND [ARGUMENTS]",
	.options = shared_options,
	.options_come_first = true,
	.run = run_mem,
	.subcommands =
		(const struct command *const[]){ &mem_record_command, &mem_report_command, NULL },
};
