/* The options of `afar record`, and their values. */
#include <ctype.h>
#include <unistd.h>

#include "base/built_with.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/control.h"
#include "cli/remote_options.h"
#include "cmd/record_settings.h"
#include "compression/packer.h"
#include "record/ring_size.h"
#include "text/quantity.h"

struct error *parse_positive_option(void *field, const char *value)
{
	if (!text_to_u64(value, field) || !*(u64 *)field)
		return error_new("'%s' is not a whole number above 0", value);
	return NULL;
}

struct error *parse_frequency_option(void *field, const char *value)
{
	*(u64 *)field = HIGHEST_FREQUENCY;
	return strcmp(value, "max") ? parse_positive_option(field, value) : NULL;
}

struct error *parse_call_graph_option(void *field, const char *value)
{
	return call_graph_parse(value, field);
}

struct error *parse_ring_size_option(void *field, const char *value)
{
	size_t page = (size_t)sysconf(_SC_PAGESIZE), *ring_size = field;
	u64 size;

	if (text_to_u64(value, &size) && size)
		size = MIN(size, LARGEST_RING) * page;
	else if (!text_to_size(value, &size))
		return error_new("'%s' is neither a number of pages nor a size such as 8M", value);
	if (size > LARGEST_RING)
		return error_new("%s is above the limit of %zu MiB", value, LARGEST_RING / MIB);
	for (*ring_size = page; *ring_size < size;)
		*ring_size *= 2;
	return NULL;
}

struct error *parse_size_option(void *field, const char *value)
{
	if (!text_to_size(value, field))
		return error_new("'%s' is not a size such as 500K, 20M or 1G", value);
	return NULL;
}

static struct error *parse_duration(void *field, const char *value)
{
	if (!text_to_duration(value, field))
		return error_new("'%s' is not a time such as 500ms, 10s or 2m", value);
	return NULL;
}

static struct error *parse_switch_conditions(void *field, const char *value)
{
	struct switch_conditions *conditions = field;

	conditions->is_on = true;
	if (value && strcmp(value, "signal") && !text_to_size(value, &conditions->size) &&
	    !text_to_duration(value, &conditions->interval_ns))
		return error_new("'%s' is not signal, a size such as 20M or a time such as 30s",
				 value);
	return NULL;
}

/* "500", "10-20,50-80" or "-1" */
static struct error *parse_delay(void *field, const char *value)
{
	toggle_list *toggles = field;
	const char *at = value;

	toggles->count = 0;
	if (!strcmp(value, "-1")) {
		vec_push(toggles, NEVER_TOGGLES);
		return NULL;
	}
	for (; isdigit((u8)*at); at++) {
		char *end;
		u64 ms = strtoull(at, &end, 10), ns = ms * NS_PER_MILLISECOND;

		if (ms > UINT32_MAX || (toggles->count && ns <= vec_last(toggles)))
			break;
		vec_push(toggles, ns);
		at = end;
		if (!*at && (toggles->count == 1 || toggles->count % 2 == 0))
			return NULL;
		if (*at != (toggles->count % 2 ? '-' : ','))
			break;
	}
	return error_new(
		"'%s' is neither milliseconds nor rising ranges of them such as 10-20,50-80",
		value);
}

static struct error *parse_compression(void *field, const char *value)
{
	u64 level = 1;

	if (value && (!text_to_u64(value, &level) || level > HIGHEST_COMPRESSION_LEVEL))
		return error_new("'%s' is not a level from 0 to %d", value,
				 HIGHEST_COMPRESSION_LEVEL);
	*(unsigned *)field = (unsigned)level;
	if (level && !BUILT_WITH(compression))
		return error_new(
			"the board build has no libzstd, so it cannot compress; for smaller "
			"recordings of stacks, use --call-graph unwind");
	return NULL;
}

struct error *parse_events_option(void *field, const char *value)
{
	return event_list_add(field, value);
}

struct error *parse_filter_option(void *field, const char *value)
{
	return event_list_add_filter(field, value);
}

static struct error *exclude_own_events(void *field, const char *value UNUSED)
{
	AUTO_FREE char *filter = xasprintf("common_pid != %d", (int)getpid());

	return parse_record_filter_option(field, filter);
}

static struct error *parse_branches(void *field, const char *value)
{
	return branch_filter_parse(value ?: "any", field);
}

static struct error *parse_clock(void *field, const char *value)
{
	struct sampling_options *sampling = field;

	sampling->has_clock = true;
	return clock_parse(value, &sampling->clock);
}

/* For options that ask for what afar cannot be talked out of. Unlike flags, they have no --no-. */
static struct error *confirm_default(void *field UNUSED, const char *value UNUSED)
{
	return NULL;
}

static struct error *confirm_number(void *field UNUSED, const char *value)
{
	u64 number;

	if (!value || text_to_u64(value, &number) || text_to_size(value, &number))
		return NULL;
	return error_new("'%s' is not a number", value);
}

static struct error *parse_synthesis(void *field, const char *value)
{
	static const char *const names[] = { "no", "task", "mmap", "cgroup", "all", NULL };
	static const unsigned described[] = { 0, EXISTING_TASKS, EXISTING_TASKS | EXISTING_MAPPINGS,
					      EXISTING_CGROUPS, ~0U };
	AUTO_FREE char *copy = xstrdup(value);
	unsigned *undescribed = field;

	*undescribed = ~0U;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		int index = name_index(word, names);

		if (index < 0)
			return error_new("'%s' is none of no, all, task, mmap and cgroup", word);
		*undescribed &= ~described[index];
	}
	return NULL;
}

#define NOT_NEEDED(reason) "Not needed: " reason
#define FIELD(name) offsetof(struct record_settings, name)
#define SAMPLING(name) FIELD(recorder.sampling.name)

const struct option record_options[] = {
	{ OPTION_CALL, 'e', "event", FIELD(event_list), "EVENTS",
	  "What to sample (default: cycles, or else cpu-clock); see 'afar list'",
	  .call = parse_events_option },
	{ OPTION_CALL, 0, "filter", 0, "FILTER",
	  "For the tracepoints of the -e or --when before it, such as 'prev_pid != 0'",
	  .call = parse_record_filter_option },
	{ OPTION_CALL, 0, "exclude-perf", 0, NULL,
	  "Leave the recorder out of the tracepoints of the -e before it",
	  .call = exclude_own_events },
	{ OPTION_CALL, 'F', "freq", SAMPLING(frequency), "HZ",
	  "Samples per second, or max (default: 4000)", .call = parse_frequency_option },
	{ OPTION_FLAG, 0, "strict-freq", SAMPLING(strict_frequency), NULL,
	  "Fail, and do not lower the frequency, if the kernel's limit is below it" },
	{ OPTION_CALL, 'c', "count", SAMPLING(period), "N", "One sample for every N events",
	  .call = parse_positive_option },
	{ OPTION_FLAG, 'g', NULL, FIELD(wants_call_graph), NULL,
	  "Record stacks: by frame pointers, unless --call-graph says how" },
	{ OPTION_CALL, 0, "call-graph", SAMPLING(call_graph), "MODE",
	  "unwind[,BYTES] unwinds while recording; dwarf[,BYTES] stores stack copies; fp[,DEPTH] "
	  "follows frame pointers; lbr uses the processor's branch records",
	  .call = parse_call_graph_option },
	{ OPTION_FLAG, 0, "user-callchains", SAMPLING(user_chains_only), NULL,
	  "Leave the kernel out of stacks" },
	{ OPTION_FLAG, 0, "kernel-callchains", SAMPLING(kernel_chains_only), NULL,
	  "Leave user space out of stacks" },
	{ OPTION_FLAG, 0, "no-runtimes", SAMPLING(no_runtimes), NULL,
	  "With --call-graph unwind, leave Python and Java functions out of stacks" },
	{ OPTION_FLAG, 0, "off-cpu", SAMPLING(off_cpu), NULL,
	  "Also record where and for how long threads wait" },

	{ OPTION_STRING, 'p', "pid", FIELD(target.pids), "LIST",
	  "Attach to these processes, by pid or name" },
	{ OPTION_STRING, 't', "tid", FIELD(target.tids), "LIST", "Attach to these threads" },
	{ OPTION_STRING, 'u', "uid", FIELD(target.user), "USER", "Attach to a user's processes" },
	{ OPTION_FLAG, 'a', "all-cpus", FIELD(target.all_cpus), NULL,
	  "Record the whole machine (the default without a command)" },
	{ OPTION_STRING, 'C', "cpu", FIELD(target.cpus), "LIST", "Only these CPUs, such as 0,2-3" },
	{ OPTION_STRING, 'G', "cgroup", FIELD(cgroups), "LIST",
	  "With -a or -C: only this cgroup, or one for each event" },
	{ OPTION_FLAG, 'i', "no-inherit", SAMPLING(no_inherit), NULL,
	  "Do not follow new threads and children" },
	{ OPTION_FLAG, 0, "per-thread", FIELD(is_per_thread), NULL,
	  "As -i, for tasks and not for whole CPUs" },
	{ OPTION_FLAG, 0, "all-user", SAMPLING(user_only), NULL, "Sample only in user space" },
	{ OPTION_FLAG, 0, "all-kernel", SAMPLING(kernel_only), NULL, "Sample only in the kernel" },
	{ OPTION_CALL, 'D', "delay", FIELD(toggles), "MS",
	  "Start after this many milliseconds, or sample only in ranges such as 10-20,50-80; "
	  "-1 waits for --control",
	  .call = parse_delay },
	{ OPTION_STRING, 0, "control", FIELD(control), "CHANNEL", CONTROL_HELP },

	{ OPTION_CALL, 0, "last", FIELD(flight.last), "TIME",
	  "Keep this much, such as 10s, in memory, and write it when a trigger fires",
	  .call = parse_duration },
	{ OPTION_CALL, 0, "when", 0, "TRIGGER",
	  "With --last: SIGUSR2, 'FUNCTION > 30ms', 'delay > 5ms', crash or an event. Can be "
	  "repeated",
	  .call = parse_when_option },
	{ OPTION_CALL, 0, "after", FIELD(flight.after), "TIME",
	  "With --last: let each dump go on this long past its trigger", .call = parse_duration },
	{ OPTION_CALL, 0, "dumps", FIELD(flight.most_dumps), "N",
	  "With --last: stop after N dumps (default: 100, unless --switch-max-files is given)",
	  .call = parse_positive_option },
	{ OPTION_FLAG, 0, "overwrite", FIELD(flight.overwrites), NULL,
	  "Keep only the newest records, as many as -m would hold, and write them at the end or "
	  "at --switch-output" },
	{ OPTION_FLAG, 0, "tail-synthesize", FIELD(recorder.describes_tasks_at_end), NULL,
	  "Also end each file with the threads and mappings that /proc then shows" },

	{ OPTION_CALL, 'b', "branch-any", SAMPLING(branches), NULL,
	  "Record the last taken branches", .call = parse_branches },
	{ OPTION_CALL, 'j', "branch-filter", SAMPLING(branches), "KINDS",
	  "Record the last branches of these kinds, such as any_call,u", .call = parse_branches },
	{ OPTION_FLAG, 'd', "data", SAMPLING(address), NULL, "Record data addresses" },
	{ OPTION_FLAG, 0, "sample-mem-info", SAMPLING(data_source), NULL,
	  "Record where data came from, without its address" },
	{ OPTION_FLAG, 0, "data-mmap", SAMPLING(data_mappings), NULL,
	  "Record the mappings that are not code too" },
	{ OPTION_FLAG, 0, "phys-data", SAMPLING(physical_address), NULL,
	  "Record physical data addresses" },
	{ OPTION_FLAG, 0, "data-page-size", SAMPLING(data_page_size), NULL,
	  "Record the page size at the data address" },
	{ OPTION_FLAG, 0, "code-page-size", SAMPLING(code_page_size), NULL,
	  "Record the page size at the instruction" },
	{ OPTION_FLAG, 'W', "weight", SAMPLING(weight), NULL, "Record weights, such as latencies" },
	{ OPTION_FLAG, 0, "transaction", SAMPLING(transaction), NULL, "Record transaction flags" },
	{ OPTION_FLAG, 'R', "raw-samples", SAMPLING(raw), NULL,
	  "Record raw data and the CPU for every event, as for tracepoints" },
	{ OPTION_FLAG, 'P', "period", SAMPLING(with_period), NULL,
	  "Record the period in each sample, even a fixed one" },
	{ OPTION_FLAG, 0, "sample-cpu", SAMPLING(cpu), NULL, "Record the CPU" },
	{ OPTION_FLAG, 0, "sample-identifier", SAMPLING(identifier), NULL,
	  "Record the event's id, even if there is just one event" },
	{ OPTION_FLAG, 0, "running-time", SAMPLING(running_time), NULL,
	  "With :S, record for how long the events were enabled and running" },
	{ OPTION_STRING, 'I', "intr-regs", SAMPLING(interrupt_registers), "NAMES",
	  "Record the registers at the interrupt", .value_is_attached = true },
	{ OPTION_STRING, 0, "user-regs", SAMPLING(user_registers), "NAMES",
	  "Record the registers of user space", .value_is_attached = true },
	{ OPTION_FLAG, 0, "switch-events", SAMPLING(switches), NULL, "Record context switches" },
	{ OPTION_FLAG, 0, "latency", SAMPLING(switches), NULL,
	  "The same, for 'afar report --latency'" },
	{ OPTION_FLAG, 0, "all-cgroups", SAMPLING(cgroups), NULL,
	  "Record each sample's cgroup, and so its container" },
	{ OPTION_FLAG, 0, "namespaces", SAMPLING(namespaces), NULL,
	  "Record each thread's namespaces" },
	{ OPTION_FLAG, 's', "stat", SAMPLING(counts_threads), NULL,
	  "Record the counts of each new thread as it ends, for 'afar report -T'" },
	{ OPTION_FLAG, 'n', "no-samples", SAMPLING(no_samples), NULL,
	  "Take no samples: record only tasks, mappings and the counts of -s" },
	{ OPTION_FLAG, 0, "kcore", FIELD(recorder.copies_kernel_code), NULL,
	  "Keep the code of the sampled kernel functions, to annotate without a vmlinux" },
	{ OPTION_CALL, 0, "synth", FIELD(recorder.undescribed), "WHAT",
	  "What to describe of all that exists at the start: no, task, mmap, cgroup or all",
	  .call = parse_synthesis },
	{ OPTION_FLAG, 0, "no-bpf-event", SAMPLING(no_bpf_symbols), NULL,
	  "Do not record BPF programs that are loaded meanwhile" },
	{ OPTION_CALL, 'k', "clockid", FIELD(recorder.sampling), "CLOCK",
	  "The samples' clock: monotonic (the default), monotonic_raw, realtime, boottime or tai",
	  .call = parse_clock },

	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE",
	  "Where to write, or - for standard output (default: perf.data, unless that is "
	  "a pipe)" },
	{ OPTION_CALL, 'z', "compression-level", FIELD(recorder.compression_level), "LEVEL",
	  "Compress with zstd (default: level 1)", .value_is_attached = true,
	  .call = parse_compression },
	{ OPTION_CALL, 0, "max-size", FIELD(max_size), "SIZE",
	  "Stop once this much is written, such as 20M", .call = parse_size_option },
	{ OPTION_CALL, 0, "switch-output", FIELD(switching), "WHEN",
	  "Start a new file on SIGUSR2, and also at a size (20M) or after a time (30s)",
	  .value_is_attached = true, .call = parse_switch_conditions },
	{ OPTION_CALL, 0, "switch-output-event", 0, "EVENTS",
	  "Start a new file at each of these events, which are not recorded",
	  .call = parse_switch_event_option },
	{ OPTION_UNSIGNED, 0, "switch-max-files", FIELD(most_files), "N",
	  "With --switch-output or --last, keep only the last N files" },
	{ OPTION_FLAG, 0, "timestamp-filename", FIELD(timestamp_in_name), NULL,
	  "Add the time at which the file was finished to its name" },
	{ OPTION_CALL, 'm', "mmap-pages", FIELD(recorder.ring_size), "SIZE",
	  "The kernel's buffer for each CPU, in pages or as a size such as 8M",
	  .call = parse_ring_size_option },
	{ OPTION_CALL, 0, "max-memory", FIELD(recorder.max_memory), "SIZE",
	  "The most memory for buffers and tables (default: half of what is free)",
	  .call = parse_size_option },
	{ OPTION_FLAG, 0, "no-buffering", FIELD(recorder.hurries), NULL,
	  "Write records as soon as they come" },
	{ OPTION_FLAG, 'N', "no-buildid-cache", FIELD(no_cache), NULL,
	  "Do not copy the sampled files to ~/.debug" },
	{ OPTION_FLAG, 0, "buildid-all", FIELD(recorder.keeps_all_files), NULL,
	  "List and cache all mapped files, and not only the sampled ones" },
	{ OPTION_FLAG, 'B', "no-buildid", FIELD(recorder.lists_no_files), NULL,
	  "As -N, and leave those files out of the header's list of build ids" },
	{ OPTION_CHOICE, 0, "buildid-mmap", FIELD(build_ids_in_mappings), NULL,
	  "Put build ids in mapping records, and not inodes (the default)" },
	{ OPTION_UNSIGNED, 'r', "realtime", FIELD(priority), "N",
	  "Run the recorder, but not the command, at this SCHED_FIFO priority" },
	{ OPTION_CALL, 'T', "timestamp", 0, NULL, "Record the time of each sample, as always",
	  .call = confirm_default },
	{ OPTION_CALL, 0, "timestamp-boundary", 0, NULL,
	  "Record the times of the first and last sample, as always", .call = confirm_default },
	{ OPTION_FLAG, 'q', "quiet", FIELD(quiet), NULL, "Say nothing but errors" },
	{ OPTION_COUNT, 'v', "verbose", FIELD(verbose), NULL,
	  "Say which events were opened, and how large the buffers are" },
	{ OPTION_FLAG, 0, "dry-run", FIELD(dry_run), NULL, "Check the options and stop" },
	{ OPTION_GROUP, .group = remote_options },

	{ OPTION_CALL, 0, "aio", 0, "N", NOT_NEEDED("a slow write holds up no buffer"),
	  .value_is_attached = true, .call = confirm_number },
	{ OPTION_CALL, 0, "threads", 0, "SPEC",
	  NOT_NEEDED("a thread of its own empties the buffers"), .value_is_attached = true,
	  .call = confirm_default },
	{ OPTION_CALL, 0, "affinity", 0, "MODE", NOT_NEEDED("buffers are emptied in large batches"),
	  .call = confirm_default },
	{ OPTION_CALL, 0, "mmap-flush", 0, "SIZE",
	  NOT_NEEDED("buffers are emptied in large batches"), .call = confirm_number },
	{ OPTION_CALL, 0, "num-thread-synthesize", 0, "N",
	  NOT_NEEDED("sampling goes on while /proc is read"), .call = confirm_number },
	{ OPTION_CALL, 0, "proc-map-timeout", 0, "MS", NOT_NEEDED("mappings are always read whole"),
	  .call = confirm_number },
	{ OPTION_CALL, 0, "off-cpu-thresh", 0, "MS", NOT_NEEDED("--off-cpu records every wait"),
	  .call = confirm_number },
	{ OPTION_LIST, 0, "debug-dir", FIELD(debug_dirs), "DIR",
	  "With --host or --via: where the board's files and the symbols for --when are here. Can "
	  "be repeated" },

	{ OPTION_MISSING, 'S', "snapshot" },
	{ OPTION_MISSING, 0, "aux-sample" },
	{ OPTION_MISSING, 0, "debuginfod" },
	{ OPTION_MISSING, 0, "group", .help = "write -e '{A,B}'" },
	{ OPTION_MISSING, 0, "setup-filter" },
	{ OPTION_MISSING, 0, "vmlinux" },
	{ 0 },
};
