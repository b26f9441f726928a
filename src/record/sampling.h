/* From the options of a command that samples to the attrs of its events. */
#pragma once

#include "base/warnings.h"
#include "events/event_list.h"
#include "events/target.h"

#define DEFAULT_FREQUENCY 4000
#define HIGHEST_FREQUENCY UINT64_MAX /* whatever the kernel allows */
#define OFF_CPU_EVENT "context-switches"

enum call_graph_mode {
	CALL_GRAPH_NONE,
	CALL_GRAPH_FP,
	CALL_GRAPH_DWARF,
	CALL_GRAPH_LBR,
	CALL_GRAPH_UNWIND
};

struct call_graph {
	enum call_graph_mode mode;
	u64 size; /* frames for fp, bytes of stack for dwarf and unwind; 0 for the default */
};

/* Zeroed for the defaults. */
struct sampling_options {
	u64 frequency, period; /* -F -c */
	bool strict_frequency;
	struct call_graph call_graph;
	bool user_chains_only, kernel_chains_only;
	bool no_runtimes;
	u64 branches;                                     /* attr.branch_sample_type */
	const char *user_registers, *interrupt_registers; /* lists of names; "" for all */
	bool has_clock;
	s32 clock;

	/* What each sample has beside the usual. */
	bool address, physical_address, data_page_size, code_page_size, weight, transaction;
	bool cpu, identifier, raw, with_period, running_time, data_source, cgroups;

	bool user_only, kernel_only;
	bool no_inherit, no_bpf_symbols, data_mappings, switches, off_cpu;
	bool namespaces, no_samples, counts_threads; /* --namespaces -n -s */
	bool starts_later;                           /* -D */
};

/* "fp[,DEPTH]", "dwarf[,BYTES]", "unwind[,BYTES]", "lbr" or "no". */
struct error *call_graph_parse(const char *text, struct call_graph *call_graph);
/* "any_call,u" */
struct error *branch_filter_parse(const char *text, u64 *branches);
/* "mono", "CLOCK_BOOTTIME" or a number. */
struct error *clock_parse(const char *text, s32 *clock);

/*
 * Adds the default event to an empty event list and those that the options imply, and fills in
 * every attr. If an event is needed just to follow tasks and mappings, it comes last and is
 * on_every_cpu.
 */
struct error *sampling_configure(struct event_list *event_list, const struct target *target,
				 const struct sampling_options *options, struct warnings *warnings);
/* Adds cycles if there is no event. */
struct error *sampling_add_default_event(struct event_list *event_list);
