#include "record/sampling.h"

#include <strings.h>
#include <time.h>

#include "arch/abi.h"
#include "base/text.h"
#include "events/counters.h"
#include "events/event_names.h"
#include "events/event_terms.h"
#include "events/refusal.h"
#include "record/machine.h"
#include "unwind/skipped_caller.h"

#define DWARF_STACK_SIZE 8192
#define LARGEST_STACK_SIZE 65528
/* The kernel fits a copy into its record without counting the registers that come after it. */
#define LARGEST_STACK_BEFORE_REGISTERS (56 * KIB)
#define BRANCHES_FOR_CALL_STACK (BIT(0) | BRANCH_CALL_STACK | BIT(14) | BIT(15))
#define TRACKING_FLAGS                                                                    \
	(ATTR_MMAP | ATTR_COMM | ATTR_TASK | ATTR_MMAP2 | ATTR_COMM_EXEC | ATTR_KSYMBOL | \
	 ATTR_BUILD_ID)

struct setup {
	struct event_list *event_list;
	const struct target *target;
	const struct sampling_options *options;
	struct warnings *warnings;
	const struct arch *arch;
	struct event_attr known; /* the flags and the read format that this kernel has */
};

static struct event_attr plain_attr(u64 config)
{
	return (struct event_attr){ .type = EVENT_SOFTWARE,
				    .size = ATTR_LARGEST_KNOWN_SIZE,
				    .config = config,
				    .flags = ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };
}

/* If nothing at all can be opened, all is assumed, and opening the real events tells why. */
static struct event_attr probe_kernel(void)
{
	static const u64 newest_first[] = { ATTR_BUILD_ID, ATTR_KSYMBOL, ATTR_CONTEXT_SWITCH,
					    ATTR_USE_CLOCKID, ATTR_MMAP2 | ATTR_COMM_EXEC };
	struct event_attr all = plain_attr(SOFTWARE_CPU_CLOCK);

	all.flags |= TRACKING_FLAGS | ATTR_CONTEXT_SWITCH | ATTR_USE_CLOCKID;
	all.clockid = CLOCK_MONOTONIC;
	all.read_format = READ_LOST;

	struct event_attr attr = all;

	if (attr_can_be_opened(&attr))
		return attr;
	attr.read_format = 0;
	for (size_t i = 0; !attr_can_be_opened(&attr); attr.flags &= ~newest_first[i++])
		if (i == ARRAY_SIZE(newest_first))
			return all;
	return attr;
}

static struct error *set_frequency(const struct setup *setup, struct event_attr *attr, u64 wanted)
{
	u64 highest = (u64)kernel_setting("perf_event_max_sample_rate", INT32_MAX);

	attr->flags |= ATTR_FREQ;
	attr->sample_period = MIN(wanted, highest);
	if (wanted <= highest || wanted == HIGHEST_FREQUENCY)
		return NULL;

	struct error *error =
		error_new("kernel.perf_event_max_sample_rate allows %" PRIu64 " Hz, not %" PRIu64
			  ": raise it with `sysctl kernel.perf_event_max_sample_rate=%" PRIu64 "`",
			  highest, wanted, wanted);

	if (setup->options->strict_frequency)
		return error;
	warnings_add_error(setup->warnings, error);
	return NULL;
}

static struct error *set_rate(const struct setup *setup, struct selected_event *event)
{
	const struct sampling_options *options = setup->options;
	struct event_attr *attr = &event->attr;
	bool has_own = event->terms.period || event->terms.frequency;
	u64 period = has_own ? event->terms.period : options->period;
	u64 frequency = has_own ? event->terms.frequency : options->frequency;
	bool is_occurrence = attr->type == EVENT_TRACEPOINT || attr->type == EVENT_BREAKPOINT;

	if (period > INT64_MAX)
		return error_new("the period is above the limit of %" PRId64, INT64_MAX);
	if (options->no_samples)
		return NULL;
	attr->sample_period = period ?: 1;
	if (!period && (frequency || !is_occurrence))
		TRY(set_frequency(setup, attr, frequency ?: DEFAULT_FREQUENCY));
	/* A software event that is asked for its period ignores a fixed one, and samples always. */
	if (attr->flags & ATTR_FREQ || (attr->type == EVENT_TRACEPOINT && period <= 1) ||
	    options->with_period)
		attr->sample_type |= SAMPLE_PERIOD;
	return NULL;
}

static struct error *register_mask(const struct arch *arch, const char *names, u64 *mask)
{
	AUTO_FREE char *copy = xstrdup(names);

	if (!arch)
		return error_new("afar does not know the registers of this processor");
	*mask |= *names ? 0 : arch->unwind_register_mask;
	for (char *rest = *names ? copy : NULL, *name; (name = strsep(&rest, ","));) {
		unsigned index = 0;

		while (index < arch->register_count &&
		       strcasecmp(name, arch->register_names[index] ?: ","))
			index++;
		if (index == arch->register_count)
			return error_new("%s has no register '%s'", arch->name, name);
		*mask |= BIT(index);
	}
	return NULL;
}

/* Of the default event, whose name ends with its one modifier. */
static const char *without_precision(const struct setup *setup, const char *name)
{
	if (!name)
		return NULL;
	return arena_text(&setup->event_list->arena, name,
			  strlen(name) - (ends_with(name, ":P") ? 2 : 1));
}

/* A walk that sleeps where the event fires, as in the scheduler, stops the whole machine. */
static bool is_pointer_walk_safe(const struct arch *arch, const struct event_attr *attr)
{
	return !arch || !arch->abi || !arch->abi->kernel_walk_may_sleep ||
	       attr_samples_by_interrupt(attr);
}

static struct error *set_stack_copy(const struct setup *setup, struct selected_event *event,
				    struct call_graph graph)
{
	struct event_attr *attr = &event->attr;
	u64 size = event->terms.stack_size ?: graph.size;

	if (!setup->arch || !setup->arch->abi)
		return error_new(
			"afar cannot unwind stacks of this processor: use --call-graph fp");
	if (size > 64 * KIB)
		return error_new("a stack copy cannot have %" PRIu64 " bytes: the limit is %zu",
				 size, 64 * KIB);
	event->is_unwound = graph.mode == CALL_GRAPH_UNWIND;
	if (!size)
		size = event->is_unwound ? LARGEST_STACK_SIZE : DWARF_STACK_SIZE;
	attr->sample_stack_user =
		(u32)MIN(ROUND_UP(size, 8), attr->sample_type & SAMPLE_REGS_INTR
						    ? LARGEST_STACK_BEFORE_REGISTERS
						    : LARGEST_STACK_SIZE);
	/* PEBS and IBS move the address back to the event, but the stack is copied later. */
	if (event->is_default) {
		attr->flags &= ~ATTR_PRECISE_IP_MASK;
		event->name = without_precision(setup, event->name);
		event->merged_name = without_precision(setup, event->merged_name);
	}
	attr->sample_type |= SAMPLE_REGS_USER | SAMPLE_STACK_USER;
	attr->sample_regs_user |= setup->arch->unwind_register_mask;
	attr->flags |= ATTR_EXCLUDE_CALLCHAIN_USER;
	event->has_pointer_chain =
		setup->arch->abi->frame_record && is_pointer_walk_safe(setup->arch, attr);
	return NULL;
}

/* Some architectures gained registers in samples long after call chains. */
static bool can_sample_link_register(const struct arch *arch)
{
	struct event_attr attr = plain_attr(SOFTWARE_CPU_CLOCK);

	attr.sample_type = SAMPLE_REGS_USER;
	attr.sample_regs_user = BIT(arch->abi->link_register);
	return attr_can_be_opened(&attr);
}

static struct error *set_call_graph(const struct setup *setup, struct selected_event *event)
{
	const struct sampling_options *options = setup->options;
	struct call_graph graph = options->call_graph;
	struct event_attr *attr = &event->attr;

	if (event->terms.call_graph)
		TRY(call_graph_parse(event->terms.call_graph, &graph));
	else if (event->terms.max_stack && graph.mode == CALL_GRAPH_NONE)
		graph.mode = CALL_GRAPH_FP;
	if (event->terms.stack_size && graph.mode != CALL_GRAPH_DWARF &&
	    graph.mode != CALL_GRAPH_UNWIND)
		return error_new("stack-size needs call-graph=dwarf or call-graph=unwind");
	if (graph.mode == CALL_GRAPH_NONE)
		return event->terms.max_stack ? error_new("max-stack needs a call graph") : NULL;

	u64 depth = event->terms.max_stack ?: graph.mode == CALL_GRAPH_FP ? graph.size : 0;

	attr->sample_type |= SAMPLE_CALLCHAIN;
	attr->sample_max_stack = (u16)MIN(depth, UINT16_MAX);
	attr->flags |= (options->user_chains_only ? ATTR_EXCLUDE_CALLCHAIN_KERNEL : 0) |
		       (options->kernel_chains_only ? ATTR_EXCLUDE_CALLCHAIN_USER : 0);
	if (options->kernel_chains_only)
		return NULL;
	if (graph.mode == CALL_GRAPH_DWARF || graph.mode == CALL_GRAPH_UNWIND)
		return set_stack_copy(setup, event, graph);
	if (!is_pointer_walk_safe(setup->arch, attr))
		return set_stack_copy(
			setup, event,
			(struct call_graph){ .mode = CALL_GRAPH_UNWIND, .size = DWARF_STACK_SIZE });
	/* Only the CPU's own events have branch records; others keep to frame pointers. */
	if (graph.mode == CALL_GRAPH_LBR &&
	    (event->family == setup->event_list->events.items->family ||
	     attr->type < EVENT_SOFTWARE || attr->type > EVENT_TRACEPOINT)) {
		if (attr->branch_sample_type)
			return error_new("--call-graph lbr needs the branch records for itself");
		attr->branch_sample_type = BRANCHES_FOR_CALL_STACK;
	} else if (chain_needs_link_register(setup->arch) &&
		   can_sample_link_register(setup->arch)) {
		attr->sample_type |= SAMPLE_REGS_USER;
		attr->sample_regs_user |= BIT(setup->arch->abi->link_register);
	}
	return NULL;
}

/* Linux 5.12 added the latencies of the instruction to that of its access. */
static u64 weight_field(void)
{
	struct event_attr attr = plain_attr(SOFTWARE_CPU_CLOCK);

	attr.sample_type = SAMPLE_WEIGHT_STRUCT;
	return attr_can_be_opened(&attr) ? SAMPLE_WEIGHT_STRUCT : SAMPLE_WEIGHT;
}

static u64 chosen_fields(const struct sampling_options *options)
{
	return (options->address ? SAMPLE_ADDR | SAMPLE_DATA_SRC : 0) |
	       (options->data_source ? SAMPLE_DATA_SRC : 0) |
	       (options->cgroups ? SAMPLE_CGROUP : 0) |
	       (options->physical_address ? SAMPLE_PHYS_ADDR : 0) |
	       (options->data_page_size ? SAMPLE_DATA_PAGE_SIZE : 0) |
	       (options->code_page_size ? SAMPLE_CODE_PAGE_SIZE : 0) |
	       (options->weight ? weight_field() : 0) |
	       (options->transaction ? SAMPLE_TRANSACTION : 0) |
	       (options->raw ? SAMPLE_RAW | SAMPLE_CPU : 0) |
	       (options->user_registers ? SAMPLE_REGS_USER : 0) |
	       (options->interrupt_registers ? SAMPLE_REGS_INTR : 0);
}

static struct error *set_sample_fields(const struct setup *setup, struct selected_event *event)
{
	const struct sampling_options *options = setup->options;
	struct event_attr *attr = &event->attr;

	attr->sample_type |= chosen_fields(options);
	if (attr->type == EVENT_TRACEPOINT)
		attr->sample_type |= SAMPLE_RAW | SAMPLE_CPU;
	if (options->user_registers)
		TRY(register_mask(setup->arch, options->user_registers, &attr->sample_regs_user));
	if (options->interrupt_registers)
		TRY(register_mask(setup->arch, options->interrupt_registers,
				  &attr->sample_regs_intr));
	attr->branch_sample_type = options->branches;
	if (event->terms.branch_filter && !strcmp(event->terms.branch_filter, "no"))
		attr->branch_sample_type = 0;
	else if (event->terms.branch_filter)
		TRY(branch_filter_parse(event->terms.branch_filter, &attr->branch_sample_type));
	TRY(set_call_graph(setup, event));
	if (attr->branch_sample_type)
		attr->sample_type |= SAMPLE_BRANCH_STACK;
	return NULL;
}

static bool can_inherit_sampled_reads(void)
{
	struct event_attr attr = plain_attr(SOFTWARE_CPU_CLOCK);

	attr.flags |= ATTR_INHERIT;
	attr.sample_type = SAMPLE_READ | SAMPLE_TID;
	attr.read_format = READ_GROUP;
	return attr_can_be_opened(&attr);
}

static bool inherits(const struct setup *setup, const struct selected_event *event)
{
	const struct selected_event *leader = &setup->event_list->events.items[event->leader];
	enum target_kind kind = setup->target->kind;

	if (kind == TARGET_CPUS || event->terms.no_inherit)
		return false;
	if (!event->terms.inherit && (setup->options->no_inherit || kind == TARGET_THREADS))
		return false;
	if (!leader->samples_group || can_inherit_sampled_reads())
		return true;
	warnings_add(setup->warnings,
		     "before Linux 6.12, :S cannot follow new threads and children: use "
		     "-a to include them");
	return false;
}

/* What every event has, so that the records of all can be told apart and put in order. */
static void set_common(const struct setup *setup, struct selected_event *event)
{
	const struct sampling_options *options = setup->options;
	const struct target *target = setup->target;
	struct event_attr *attr = &event->attr;

	attr->sample_type |= SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME;
	if (options->identifier || setup->event_list->events.count > 1)
		attr->sample_type |= SAMPLE_IDENTIFIER;
	if (options->cpu || options->switches || options->off_cpu || target->cpus_chosen ||
	    target->kind == TARGET_CPUS)
		attr->sample_type |= SAMPLE_CPU;
	attr->read_format = READ_ID | setup->known.read_format;
	attr->flags |= ATTR_SAMPLE_ID_ALL | (inherits(setup, event) ? ATTR_INHERIT : 0);
	if (options->has_clock || setup->known.flags & ATTR_USE_CLOCKID) {
		attr->flags |= ATTR_USE_CLOCKID;
		attr->clockid = options->has_clock ? options->clock : CLOCK_MONOTONIC;
	}
}

static void set_start(const struct setup *setup, struct selected_event *event)
{
	bool is_command = setup->target->kind == TARGET_COMMAND;

	if (event != &setup->event_list->events.items[event->leader] ||
	    (event->on_every_cpu && !is_command))
		return;
	/* A starting task could miss being enabled later. Without a ring, all is dropped. */
	if (target_is_attached(setup->target) && !setup->options->starts_later)
		return;
	event->attr.flags |= ATTR_DISABLED;
	if (is_command && (event->on_every_cpu || !setup->options->starts_later))
		event->attr.flags |= ATTR_ENABLE_ON_EXEC;
}

static struct error *set_sampling(const struct setup *setup, struct selected_event *event)
{
	const struct sampling_options *options = setup->options;
	const struct selected_event *leader = &setup->event_list->events.items[event->leader];
	struct event_attr *attr = &event->attr;

	if (!event->levels_chosen && (options->user_only || options->kernel_only))
		TRY(event_apply_modifiers(event, options->user_only ? "u" : "k"));
	if (event != leader && leader->samples_group) {
		/* It only counts, and is shown with the fields of its leader's samples. */
		attr->sample_type = leader->attr.sample_type;
		attr->read_format = leader->attr.read_format;
		attr->sample_regs_user = leader->attr.sample_regs_user;
		attr->sample_regs_intr = leader->attr.sample_regs_intr;
		attr->sample_type &= ~(u64)SAMPLE_BRANCH_STACK;
		return NULL;
	}
	if (event->samples_group) {
		attr->sample_type |= SAMPLE_READ;
		attr->read_format |=
			(event->group_size > 1 ? READ_GROUP : 0) |
			(options->running_time ? READ_TIME_ENABLED | READ_TIME_RUNNING : 0);
	}
	/* The kernel then writes a thread's counts as it ends. */
	if (options->counts_threads) {
		attr->flags |= ATTR_INHERIT_STAT;
		attr->read_format |= READ_TIME_ENABLED | READ_TIME_RUNNING;
	}
	TRY(set_rate(setup, event));
	return set_sample_fields(setup, event);
}

struct error *sampling_add_default_event(struct event_list *event_list)
{
	if (event_list->events.count)
		return NULL;
	TRY(event_list_add(event_list, "cycles:P"));
	vec_for_each(event, &event_list->events)
		event->is_default = true;
	return NULL;
}

/* A switch happens in the kernel, so an event that is kept to user space never sees one. */
static struct error *add_off_cpu_event(const struct setup *setup)
{
	struct event_list *event_list = setup->event_list;
	struct event_attr in_kernel = plain_attr(SOFTWARE_CPU_CLOCK);

	in_kernel.flags = 0;
	if (!attr_can_be_opened(&in_kernel)) {
		warnings_add(setup->warnings,
			     "kernel.perf_event_paranoid is %" PRId64
			     ", so waits are timed but have no stacks: "
			     "`sysctl kernel.perf_event_paranoid=1` adds them",
			     refusal_paranoia());
		return NULL;
	}
	TRY(event_list_add(event_list, OFF_CPU_EVENT));

	struct selected_event *event = &vec_last(&event_list->events);

	event->terms.period = 1;
	event->terms.branch_filter = "no";
	event->levels_chosen = true;
	event->cgroup = event_list->events.items[0].cgroup;
	return NULL;
}

static bool is_confined(const struct selected_event *event)
{
	return event->core || (event->pmu && event->pmu->cpus.count);
}

/* Whether the first event would miss some of what the sampled tasks map. */
static bool needs_tracking_event(const struct setup *setup)
{
	const struct selected_event *first = setup->event_list->events.items;
	bool inherits_less = false;

	vec_for_each(event, &setup->event_list->events)
		inherits_less |= inherits(setup, event) && !inherits(setup, first);
	return setup->options->starts_later || setup->target->cpus_chosen || first->cgroup ||
	       is_confined(first) || inherits_less;
}

static struct error *add_implied_events(const struct setup *setup)
{
	struct event_list *event_list = setup->event_list;

	TRY(sampling_add_default_event(event_list));
	if (setup->options->off_cpu)
		TRY(add_off_cpu_event(setup));
	if (!needs_tracking_event(setup))
		return NULL;

	bool any_inherits = false;

	vec_for_each(event, &event_list->events)
		any_inherits |= inherits(setup, event);
	TRY(event_list_add(event_list, "dummy:u"));
	vec_last(&event_list->events).on_every_cpu = true;
	vec_last(&event_list->events).terms.inherit = any_inherits;
	vec_last(&event_list->events).attr.sample_period = 1;
	return NULL;
}

/* perf 6.1 reads unwind tables through the mappings of data. */
static bool stores_stack_copies(const struct event_list *event_list)
{
	vec_for_each(event, &event_list->events)
		if (event->attr.sample_stack_user && !event->is_unwound)
			return true;
	return false;
}

/* For a flag that the user asked for, since the kernel's refusal would not name it. */
static struct error *add_container_flag(struct event_attr *tracker, u64 flag, const char *needs)
{
	struct event_attr attr = plain_attr(SOFTWARE_CPU_CLOCK), without = attr;

	tracker->flags |= flag;
	attr.flags |= flag;
	attr.sample_type = flag == ATTR_CGROUP ? SAMPLE_CGROUP : 0;
	return attr_can_be_opened(&attr) || !attr_can_be_opened(&without) ? NULL
									  : error_new("%s", needs);
}

static struct error *set_tracking(const struct setup *setup)
{
	const struct sampling_options *options = setup->options;
	struct selected_event *first = setup->event_list->events.items;
	struct selected_event *last = &vec_last(&setup->event_list->events);
	struct event_attr *tracker = last->on_every_cpu ? &last->attr : &first->attr;

	tracker->flags |= setup->known.flags & TRACKING_FLAGS;
	if (options->cgroups)
		TRY(add_container_flag(
			tracker, ATTR_CGROUP,
			"--all-cgroups needs Linux 5.7 or later, with CONFIG_CGROUP_PERF"));
	if (options->namespaces)
		TRY(add_container_flag(
			tracker, ATTR_NAMESPACES,
			"--namespaces needs Linux 4.12 or later, and root or CAP_PERFMON"));
	if (options->no_bpf_symbols)
		tracker->flags &= ~ATTR_KSYMBOL;
	if (options->address || options->data_mappings || stores_stack_copies(setup->event_list))
		tracker->flags |= ATTR_MMAP_DATA;
	if (!options->switches && !options->off_cpu)
		return NULL;
	if (!(setup->known.flags & ATTR_CONTEXT_SWITCH))
		return error_new("--switch-events and --off-cpu need Linux 4.3 or later");
	/* An event of one kind of core sees only the switches there. */
	(is_confined(first) ? tracker : &first->attr)->flags |= ATTR_CONTEXT_SWITCH;
	return NULL;
}

static struct error *check_options(const struct sampling_options *options,
				   const struct event_list *event_list)
{
	bool reads_counts = false;

	vec_for_each(event, &event_list->events)
		reads_counts |= event->samples_group;
	if (options->running_time && !reads_counts)
		return error_new("--running-time needs an event or a group with :S");
	if (options->no_samples && (options->frequency || options->period || options->off_cpu))
		return error_new("-n takes no samples, so it excludes -F, -c and --off-cpu");
	if (options->frequency && options->period)
		return error_new("-F and -c exclude each other");
	if (options->user_only && options->kernel_only)
		return error_new("--all-user and --all-kernel exclude each other");
	if (options->user_chains_only && options->kernel_chains_only)
		return error_new("--user-callchains and --kernel-callchains exclude each other");
	return NULL;
}

struct error *sampling_configure(struct event_list *event_list, const struct target *target,
				 const struct sampling_options *options, struct warnings *warnings)
{
	TRY(check_options(options, event_list));

	struct setup setup = {
		event_list, target, options, warnings, machine_arch(), probe_kernel()
	};

	TRY(add_implied_events(&setup));
	vec_for_each(event, &event_list->events) {
		set_common(&setup, event);
		set_start(&setup, event);
		if (!event->on_every_cpu)
			TRY(error_wrap(set_sampling(&setup, event), "event %s", event->name));
	}
	return set_tracking(&setup);
}
