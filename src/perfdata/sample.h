/* The fields of a sample record. Arrays stay in the record, in the recording's byte order. */
#pragma once

#include "perfdata/record.h"

struct registers {
	u64 abi; /* REGISTERS_*; without any there are no values */
	u64 mask;
	const u8 *values; /* a u64 for each bit of the mask, lowest first */
};

struct counter_values {
	u64 time_enabled, time_running;
	u64 count;
	const u8 *first; /* see sample_counter() */
};

/* Fields that the event lacks are zero, but for pid, tid, cpu and the ids, which are all ones. */
struct sample_fields {
	u16 misc;
	u32 cpu;
	s32 pid, tid;
	u64 ip, time, address, id, stream_id;
	u64 period; /* attr.sample_period if the sample has none */
	struct counter_values counters;
	const u8 *chain;
	u64 chain_length;
	struct bytes raw;
	const u8 *branches; /* see sample_branch() */
	u64 branch_count, branch_hardware_index;
	const u8 *branch_counters; /* a u64 for each branch, or NULL */
	struct registers user_registers, interrupt_registers;
	struct bytes stack;                              /* the valid bytes only */
	u64 stack_capacity;                              /* as stored */
	u64 weight, instruction_latency, retire_latency; /* the last two: SAMPLE_WEIGHT_STRUCT */
	u64 data_source, transaction, physical_address, cgroup, data_page_size, code_page_size;
	struct bytes aux;
};

/* Lets a table name a u64 member, for sample_member(). */
#define SAMPLE_MEMBER(name) offsetof(struct sample_fields, name)

static inline u64 sample_member(const struct sample_fields *sample, size_t member)
{
	return *(const u64 *)((const char *)sample + member);
}

/* False if the fields do not fit in the record. */
bool sample_decode(const struct record *record, const struct event *event,
		   struct sample_fields *sample);

/* Faster, if `sample` holds an earlier one with the same fields: absent ones are not cleared. */
bool sample_decode_over(const struct record *record, const struct event *event,
			struct sample_fields *sample);

struct counter_value {
	u64 value, id, lost;
};

struct counter_value sample_counter(const struct sample_fields *sample, const struct event *event,
				    u64 index);

struct branch {
	u64 from, to;
	bool mispredicted, predicted, in_transaction, aborted;
	u16 cycles;
	u8 type, speculation, new_type, privilege;
};

/* Index 0 is the newest branch. */
struct branch sample_branch(const struct sample_fields *sample, const struct event *event,
			    u64 index);

/* False if the register, by perf's index, was not sampled. */
bool registers_get(const struct registers *registers, unsigned index, bool big_endian, u64 *value);
