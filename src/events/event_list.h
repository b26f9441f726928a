/* The events that a user asked for, in perf's syntax. */
#pragma once

#include "events/processor.h"
#include "perfdata/event.h"
#include "sys/tracefs.h"

/* What an event's own terms say about sampling. They win over the command's options. */
struct sampling_terms {
	u64 period, frequency, stack_size, max_stack; /* 0 if not given */
	const char *call_graph, *branch_filter;       /* NULL if not given */
	bool inherit, no_inherit;
};

/* Times that the tool measures itself. The kernel sees a dummy event. */
enum tool_event {
	TOOL_NONE,
	TOOL_DURATION,
	TOOL_USER_TIME,
	TOOL_SYSTEM_TIME,
	TOOL_EVENT_LIMIT
};

extern const char *const tool_event_names[TOOL_EVENT_LIMIT];

/* An event opened for one thread, one CPU or one pair of them. */
struct counter {
	int fd;
	s32 tid, cpu; /* ANY_TASK, ANY_CPU */
	u64 id;
};

enum merge_role {
	NOT_MERGED,
	MERGED_TOTAL, /* its counts are those of its whole family */
	MERGED_AWAY
};

struct selected_event {
	const char *name; /* as typed, or its name= term; opening may change it, as to "cycles:u" */
	struct event_attr attr;
	const struct pmu *pmu;             /* NULL unless it was named through sysfs */
	struct tracepoint_name tracepoint; /* NULLs for other events */
	const char *unit;                  /* from sysfs, or NULL */
	double scale;
	enum tool_event tool;
	bool is_snapshot, is_per_package; /* as in struct pmu_event */

	/* One typed event becomes a family: one for each kind of core, or each PMU that fits. */
	u32 family;
	const char *merged_name; /* as typed; NULL if it named its one PMU, or there is no choice */
	const char *generic_name; /* what it stands for on `pmu`, such as "cycles"; or NULL */
	const struct pmu *core; /* among mixed cores, the only kind on which it counts; else NULL */
	enum merge_role merge_role; /* filled in by counting_open() */

	u32 leader;     /* the index of its group's first event; its own outside a group */
	u32 group_size; /* in a leader, counting itself; members follow it. 1 outside a group */
	const char *group_name; /* in a leader; NULL if anonymous */

	const char *filter, *cgroup; /* or NULL */
	struct sampling_terms terms;
	bool levels_chosen; /* :u, :k or :h */
	bool most_precise;  /* :P */
	bool samples_group; /* :S */
	bool weak_group;    /* :W */
	bool on_every_cpu;  /* whatever -C says */
	bool is_default;    /* the user named no event */
	bool is_unwound;    /* by the recorder: --call-graph unwind */
	/* The kernel is asked for the user frames that `attr` excludes; see perfdata/chain_tail.h.
	 */
	bool has_pointer_chain;

	/* Filled in by counters_open(). */
	VEC(struct counter) counters;
	bool is_unsupported;
};

#define EXTENDED_TYPE_SHIFT 32 /* a generic event's config can name a PMU from this bit on */
#define ATTR_PRECISE_IP_MASK ((u64)3 << ATTR_PRECISE_IP_SHIFT)

static inline bool attr_is_generic(const struct event_attr *attr)
{
	return attr->type == EVENT_HARDWARE || attr->type == EVENT_CACHE;
}

static inline bool event_is_uncore(const struct selected_event *event)
{
	return event->pmu && event->pmu->is_system_wide;
}

/* A zeroed event list is empty. */
struct event_list {
	VEC(struct selected_event) events;
	size_t latest; /* the first event of the last event_list_add() */
	u32 families;
	bool takes_tool_events;
	bool keeps_file_limit; /* a library leaves the limits of its process alone */
	bool leaves_no_mount;  /* of tracefs; see tracefs_borrow() */
	VEC(int) anchors;      /* descriptors that counters_open() holds beside the counters */

	/* Where this machine describes its events. Found on first use, unless a test sets them. */
	const char *pmu_folder, *tracefs;
	DIR *tracefs_holder;
	struct pmus pmus;
	bool has_pmus;
	processor_list processors; /* see vendor_load() */
	struct arena arena;
};

/* Adds the events of one -e: "cycles:u,{cs,faults}:S,sched:*,cpu/event=0x3c,period=1000/". */
struct error *event_list_add(struct event_list *event_list, const char *text);
/* --filter, for the events of the last event_list_add(). Several filters must all hold. */
struct error *event_list_add_filter(struct event_list *event_list, const char *filter);
/* -G: a name for each event in turn, which may be empty, or one name for all. */
struct error *event_list_set_cgroups(struct event_list *event_list, const char *names);
void event_list_close_counters(struct event_list *event_list);
/* Also closes the counters. */
void event_list_free(struct event_list *event_list);

struct pmus *event_list_pmus(struct event_list *event_list);
struct error *event_list_find_tracefs(struct event_list *event_list);
