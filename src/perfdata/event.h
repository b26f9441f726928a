/* An event of a recording, and its perf_event_attr. */
#pragma once

#include "base/buffer.h"
#include "perfdata/abi.h"

#define ATTR_SMALLEST_SIZE 64
#define ATTR_LARGEST_KNOWN_SIZE 144

/* In this machine's byte order, with zero in the fields that the recorded attr was too old for. */
struct event_attr {
	u32 type, size;
	u64 config;
	u64 sample_period; /* a frequency, with ATTR_FREQ */
	u64 sample_type, read_format;
	u64 flags; /* ATTR_* */
	u32 wakeup_events, bp_type;
	u64 config1, config2; /* a breakpoint's address and length */
	u64 branch_sample_type, sample_regs_user;
	u32 sample_stack_user;
	s32 clockid;
	u64 sample_regs_intr;
	u32 aux_watermark;
	u16 sample_max_stack;
	u32 aux_sample_size, aux_action;
	u64 sig_data, config3, config4;
};

struct event_attr attr_decode(struct bytes bytes, bool big_endian);
/* Appends `attr->size` bytes. In this machine's byte order they suit perf_event_open(). */
void attr_encode(const struct event_attr *attr, bool big_endian, struct buffer *out);
/* The name that the attr alone implies, such as "cycles:u" or "raw 0x1a8". The caller frees it. */
char *attr_name(const struct event_attr *attr);

/* Counters and clocks do. Other events are sampled in the code that causes them. */
static inline bool attr_samples_by_interrupt(const struct event_attr *attr)
{
	return attr->type != EVENT_TRACEPOINT && attr->type != EVENT_BREAKPOINT &&
	       (attr->type != EVENT_SOFTWARE || attr->config <= SOFTWARE_TASK_CLOCK);
}

static inline unsigned attr_precise_ip(const struct event_attr *attr)
{
	return attr->flags >> ATTR_PRECISE_IP_SHIFT & 3;
}

/* Where the fields that ordering needs lie in an event's records; 0 for one that is absent. */
struct event_layout {
	u8 sample_tid, sample_time, sample_id; /* bytes from the start of a sample */
	u8 trailer_time, trailer_id;           /* bytes before the end of another kernel record */
	u8 trailer_size;
	u8 sample_fixed_size; /* up to the first field whose size varies */
};

struct event_layout attr_layout(const struct event_attr *attr);

struct event {
	u32 index; /* in the recording */
	const char *name;
	struct event_attr attr;
	struct event_layout layout;
	bool big_endian;
	bool named_by_recording;  /* else `name` was made from the attr */
	bool is_derived;          /* added by analysis, and not in the file */
	bool is_summed;           /* each of its samples stands for many; see profile/summed.h */
	bool has_branch_counters; /* true for the whole group if one member asks for them */
	VEC(u64) ids;

	const struct event *leader; /* itself, outside a group */
	u32 group_size; /* in a leader, counting itself; members follow it. 1 outside a group */
	const char *group_name; /* in a leader; NULL if anonymous */
};

/* How well what a user typed fits an event's name. For "cycles:Pu": "cyc", "cycles", all of it. */
enum name_fit {
	FITS_NOT,
	FITS_PART,
	FITS_STEM,
	FITS_WHOLE
};

/* Counts the events that `name` fits at least so well, and gives one. A whole name counts alone. */
size_t events_find(struct event *const *events, size_t count, const char *name, enum name_fit least,
		   const struct event **found);
/* Whether they count the same thing, whatever their modifiers and terms. */
bool events_match(const struct event *left, const struct event *right);
