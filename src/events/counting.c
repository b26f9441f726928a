#include "events/counting.h"

#include "base/text.h"
#include "events/merging.h"
#include "sys/clock.h"
#include "sys/proc.h"
#include "sys/topology.h"

/* One open counter. They are in the order of the events, and then of each event's counters, with
 * the core clocks last. */
struct counted {
	u32 place;
	struct counter_reading last;
};

static void name_part_of_socket(const struct counting_options *options, s32 cpu,
				struct buffer *name)
{
	unsigned level = options->cache_level;
	s64 id;

	buffer_printf(name, "-D%" PRId64, topology_id(cpu, "die_id"));
	if (options->split == SPLIT_CORE)
		buffer_printf(name, "-C%" PRId64, topology_id(cpu, "core_id"));
	else if (options->split == SPLIT_CLUSTER)
		buffer_printf(name, "-CLS%" PRId64, topology_id(cpu, "cluster_id"));
	else if (options->split == SPLIT_CACHE && topology_cache(cpu, &level, &id))
		buffer_printf(name, "-L%u-ID%" PRId64, level, id);
}

static void name_place(const struct counting_options *options, const struct counter *counter,
		       struct buffer *name)
{
	enum count_split split = options->split;
	struct task_status status;

	if (split == SPLIT_THREAD && options->command_path &&
	    counter->tid == options->command_pid) {
		buffer_printf(name, "%.*s-%d", TASK_NAME_SIZE - 1,
			      path_base_name(options->command_path), counter->tid);
	} else if (split == SPLIT_THREAD) {
		buffer_printf(name, "%s-%d",
			      proc_status(counter->tid, &status) ? status.name : "unknown",
			      counter->tid);
	} else if (split == SPLIT_CPU) {
		buffer_printf(name, "CPU%d", counter->cpu);
	} else if (split == SPLIT_NODE) {
		buffer_printf(name, "N%" PRId64, topology_node(counter->cpu));
	} else if (split != SPLIT_NONE) {
		buffer_printf(name, "S%" PRId64, topology_id(counter->cpu, "physical_package_id"));
		if (split != SPLIT_SOCKET)
			name_part_of_socket(options, counter->cpu, name);
	}
}

static void assign_places(struct counting *counting, const struct counting_options *options)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };
	/* By CPU or thread, so that a thread which is renamed meanwhile keeps one place. */
	CLEANUP(interner_free) struct interner owners = { 0 };
	AUTO_FREE VEC(u32) place_of_owner = { 0 };
	const struct event_list *lists[] = { counting->event_list, &counting->core_clocks };

	array_for_each(list, lists, ARRAY_SIZE(lists))
		vec_for_each(event, &(*list)->events) {
			vec_for_each(counter, &event->counters) {
				s32 key = options->split == SPLIT_THREAD ? counter->tid
									 : counter->cpu;
				u32 owner = interner_add(&owners, &key, sizeof(key));

				if (owner == place_of_owner.count) {
					name.size = 0;
					name_place(options, counter, &name);
					vec_push(&place_of_owner,
						 interner_add(&counting->places, buffer_text(&name),
							      name.size));
				}
				vec_add(&counting->counted)->place =
					*vec_slot(&place_of_owner, owner);
			}
		}
	if (!counting->places.keys.count)
		interner_string(&counting->places, "");
}

/* Else the CPUs would come in the order of their kinds of core. */
static void add_places_of_cpus(struct counting *counting, const struct target *target,
			       const struct counting_options *options)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };

	vec_for_each(cpu, &target->cpus) {
		name.size = 0;
		name_place(options, &(struct counter){ .cpu = *cpu }, &name);
		interner_string(&counting->places, buffer_text(&name));
	}
}

static struct error *check_cache(const struct target *target, unsigned level)
{
	s64 id;

	vec_for_each(cpu, &target->cpus)
		if (topology_cache(*cpu, &level, &id))
			return NULL;
	return error_new("--per-cache: " CPU_FOLDER " describes no such cache");
}

static struct error *check_request(const struct event_list *event_list, const struct target *target,
				   enum count_split split)
{
	bool is_whole_cpus = target->kind == TARGET_CPUS;

	/* The time that a task spends on other CPUs would look like time without a counter. */
	if (target->cpus_chosen && !is_whole_cpus)
		return error_new("tasks are counted on all CPUs: -C excludes -p, -t and -u");
	if (split == SPLIT_THREAD && is_whole_cpus)
		return error_new("counts for each thread need -p, -t or -a, and exclude -C");
	if (split != SPLIT_NONE && split != SPLIT_THREAD && !is_whole_cpus)
		return error_new("counts for each CPU, core, die or socket need -a or -C");
	vec_for_each(event, &event_list->events) {
		const struct sampling_terms *terms = &event->terms;

		if (split == SPLIT_THREAD && event_is_uncore(event))
			return error_new("%s counts for the machine, and not for each thread",
					 event->name);
		if (terms->period || terms->frequency || terms->stack_size || terms->max_stack ||
		    terms->call_graph || terms->branch_filter)
			return error_new("%s has terms for sampling, which counting cannot use",
					 event->name);
	}
	return NULL;
}

static void prepare_attrs(struct event_list *event_list, const struct target *target,
			  const struct counting_options *options)
{
	for (u32 i = 0; i < event_list->events.count; i++) {
		struct selected_event *event = &event_list->events.items[i];
		bool inherits =
			event->terms.inherit || (!options->no_inherit && !event->terms.no_inherit);

		event->attr.read_format = READ_TIME_ENABLED | READ_TIME_RUNNING;
		/* The kernel counts only enabled members when it checks that a group fits. */
		if (event->leader == i)
			event->attr.flags |= ATTR_DISABLED;
		if (event_is_uncore(event))
			continue;
		if (options->starts_on_exec)
			event->attr.flags |= ATTR_ENABLE_ON_EXEC;
		if (inherits && target->kind != TARGET_CPUS)
			event->attr.flags |= ATTR_INHERIT;
	}
}

static struct error *open_core_clocks(struct counting *counting, const struct target *target,
				      const struct counting_options *options)
{
	struct event_list *clocks = &counting->core_clocks;

	clocks->keeps_file_limit = counting->event_list->keeps_file_limit;
	TRY(event_list_add(clocks, "dummy:u"));
	prepare_attrs(clocks, target, options);
	return counters_open(clocks, target, &(struct open_options){ .per_cpu = true });
}

struct error *counting_open(struct counting *counting, struct event_list *event_list,
			    const struct target *target, const struct counting_options *options)
{
	const struct open_options opening = { .keep_unsupported = true,
					      .counts_uncore = true,
					      .warnings = options->warnings };

	TRY(check_request(event_list, target, options->split));
	if (options->split == SPLIT_CACHE)
		TRY(check_cache(target, options->cache_level));
	prepare_attrs(event_list, target, options);
	if (event_list->events.count)
		TRY(counters_open(event_list, target, &opening));
	counting->event_list = event_list;
	counting->is_of_tasks = target->kind != TARGET_CPUS;
	counting->warnings = options->warnings;
	if (counting->is_of_tasks && events_need_core_clocks(event_list))
		TRY(open_core_clocks(counting, target, options));
	events_plan_merging(event_list, options->no_merge);
	if (!counting->is_of_tasks && event_list->pmus.has_mixed_cores)
		add_places_of_cpus(counting, target, options);
	assign_places(counting, options);
	counting->counts = xcalloc(counting_size(counting), sizeof(*counting->counts));
	if (options->keeps_cpus && !counting->is_of_tasks) {
		counting->cpu_limit = (size_t)vec_last(&target->online) + 1;
		counting->by_cpu = xcalloc(event_list->events.count * counting->cpu_limit,
					   sizeof(*counting->by_cpu));
	}

	/* Members whose leader is unsupported have been counting since they were opened. */
	counting_stop(counting);
	counting->since = counting->stopped;
	return counting_take(counting);
}

void counting_close(struct counting *counting)
{
	if (counting->event_list)
		event_list_close_counters(counting->event_list);
	event_list_free(&counting->core_clocks);
	interner_free(&counting->places);
	vec_free(&counting->counted);
	free(counting->counts);
	free(counting->by_cpu);
	*counting = (struct counting){ 0 };
}

void counting_start_clock(struct counting *counting)
{
	/* The clock stood still while it was stopped. */
	if (counting->stopped)
		counting->since += monotonic_now() - counting->stopped;
	counting->stopped = 0;
	counters_start_uncore(counting->event_list);
}

void counting_start(struct counting *counting)
{
	counting_start_clock(counting);
	counters_set_enabled(counting->event_list, true);
	counters_set_enabled(&counting->core_clocks, true);
}

void counting_stop(struct counting *counting)
{
	counters_set_enabled(&counting->core_clocks, false);
	counters_set_enabled(counting->event_list, false);
	if (!counting->stopped)
		counting->stopped = monotonic_now();
}

/* Each counter is scaled by its own times: one CPU's share says nothing of another's. */
void count_add_reading(struct count *count, bool is_snapshot, struct counter_reading *last,
		       const struct counter_reading *now)
{
	count->counters++;
	/* A pinned event that has lost its counter reads as zeros. */
	if (now->time_enabled < last->time_enabled)
		return;

	u64 value = now->value - last->value, enabled = now->time_enabled - last->time_enabled;
	u64 running = now->time_running - last->time_running;

	count->is_snapshot = is_snapshot;
	count->value += is_snapshot ? now->value : value;
	count->estimate += is_snapshot ? now->value : count_estimate(value, enabled, running);
	count->enabled += enabled;
	count->running += running;
	*last = *now;
}

/* `counted` is that of the first core clock. */
static struct error *discount_other_cores(struct counting *counting, struct counted *counted)
{
	size_t places = counting->places.keys.count, cpus = 0;

	vec_for_each(clock, &counting->core_clocks.events)
		vec_for_each(counter, &clock->counters)
			cpus = MAX(cpus, (size_t)counter->cpu + 1);

	AUTO_FREE u64 *times = xcalloc(places * cpus + 1, sizeof(*times));

	vec_for_each(clock, &counting->core_clocks.events)
		vec_for_each(counter, &clock->counters) {
			struct counter_reading reading;

			TRY(counter_read(clock, counter, &reading));
			times[counted->place * cpus + (size_t)counter->cpu] +=
				reading.time_running - counted->last.time_running;
			counted++->last = reading;
		}
	for (size_t place = 0; place < places; place++)
		counts_discount_other_cores(counting->event_list, counting->counts + place, places,
					    times + place * cpus, cpus);
	return NULL;
}

static void warn_of_watchdog(const struct counting *counting)
{
	size_t places = counting->places.keys.count;

	for (size_t i = 0; i < counting_size(counting); i++) {
		const struct selected_event *event =
			&counting->event_list->events.items[i / places];
		bool is_on_core =
			event->pmu ? event->pmu->is_core
				   : attr_is_generic(&event->attr) || event->attr.type == EVENT_RAW;

		if (!is_on_core || !counting->counts[i].enabled || counting->counts[i].running)
			continue;
		if (kernel_setting("nmi_watchdog", 0))
			warnings_add(counting->warnings,
				     "some events never got a counter, and the NMI watchdog holds "
				     "one: `sysctl kernel.nmi_watchdog=0` frees it");
		return;
	}
}

struct error *counting_take(struct counting *counting)
{
	struct counted *counted = counting->counted.items;
	struct count *counts = counting->counts, *by_cpu = counting->by_cpu;
	u64 now = counting->stopped ?: monotonic_now();

	counting->elapsed = now - counting->since;
	counting->since = now;
	memset(counts, 0, counting_size(counting) * sizeof(*counts));
	vec_for_each(event, &counting->event_list->events) {
		if (by_cpu)
			memset(by_cpu, 0, counting->cpu_limit * sizeof(*by_cpu));
		for (size_t i = 0; i < event->counters.count; i++, counted++) {
			struct counter_reading reading = { 0 }, last = counted->last;

			if (!event->tool)
				TRY(counter_read(event, &event->counters.items[i], &reading));
			if (by_cpu && !event->tool)
				count_add_reading(&by_cpu[event->counters.items[i].cpu],
						  event->is_snapshot, &last, &reading);
			count_add_reading(&counts[counted->place], event->is_snapshot,
					  &counted->last, &reading);
		}
		counts += counting->places.keys.count;
		if (by_cpu)
			by_cpu += counting->cpu_limit;
	}
	for (size_t cpu = 0; cpu < counting->cpu_limit; cpu++)
		counts_merge(counting->event_list, counting->by_cpu + cpu, counting->cpu_limit);
	if (counting->is_of_tasks)
		TRY(discount_other_cores(counting, counted));
	for (size_t place = 0; place < counting->places.keys.count; place++)
		counts_merge(counting->event_list, counting->counts + place,
			     counting->places.keys.count);
	warn_of_watchdog(counting);
	counting_set_tool_event(counting, TOOL_DURATION, counting->elapsed);
	return NULL;
}

void counting_set_tool_event(struct counting *counting, enum tool_event tool, u64 nanoseconds)
{
	size_t places = counting->places.keys.count;

	for (size_t i = 0; i < counting_size(counting); i++) {
		if (counting->event_list->events.items[i / places].tool != tool)
			continue;
		/* It is one figure for the whole run, so only the first place has it. */
		counting->counts[i] =
			i % places ? (struct count){ 0 }
				   : (struct count){ nanoseconds, nanoseconds, counting->elapsed,
						     counting->elapsed, 1 };

		const struct selected_event *event =
			&counting->event_list->events.items[i / places];

		if (counting->by_cpu && i % places == 0 && event->counters.count)
			counting->by_cpu[i / places * counting->cpu_limit +
					 (size_t)event->counters.items[0].cpu] =
				counting->counts[i];
	}
}
