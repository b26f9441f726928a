/* The fields that script prints for each event: the defaults, and what -F makes of them. */
#pragma once

#include "base/error.h"
#include "perfdata/recording.h"

enum {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TIME_OF_DAY = 1 << 5,
	FIELD_TIME = 1 << 6,
	FIELD_PERIOD = 1 << 7,
	FIELD_EVENT = 1 << 8,
	FIELD_TRACE = 1 << 9,
	FIELD_ADDRESS = 1 << 10,
	FIELD_DATA_SOURCE = 1 << 11,
	FIELD_WEIGHT = 1 << 12,
	FIELD_INSTRUCTION_LATENCY = 1 << 13,
	FIELD_RETIRE_LATENCY = 1 << 14,
	FIELD_CGROUP = 1 << 15,
	FIELD_IP = 1 << 16,
	FIELD_SYMBOL = 1 << 17,
	FIELD_SYMBOL_OFFSET = 1 << 18,
	FIELD_DSO = 1 << 19,
	FIELD_DSO_OFFSET = 1 << 20,
	FIELD_SOURCE_LINE = 1 << 21,
	FIELD_INTERRUPT_REGISTERS = 1 << 22,
	FIELD_USER_REGISTERS = 1 << 23,
	FIELD_BRANCHES = 1 << 24,
	FIELD_BRANCH_SYMBOLS = 1 << 25,
	FIELD_BRANCH_OFFSETS = 1 << 26,
	FIELD_BPF_OUTPUT = 1 << 27,
	FIELD_PHYSICAL_ADDRESS = 1 << 28,
	FIELD_DATA_PAGE_SIZE = 1 << 29,
	FIELD_CODE_PAGE_SIZE = 1 << 30,
};

/* One for each enum event_type, and one for the types that the kernel numbers as it boots. */
#define FIELD_CLASS_COUNT (EVENT_BREAKPOINT + 2)

/* Zeroed, it asks for the defaults. */
struct field_request {
	struct field_choice {
		bool replaces_defaults;
		u32 added, removed;
	} classes[FIELD_CLASS_COUNT];
};

/* Applies one -F: "comm,tid", "+pid,-cpu", "sw:ip,sym", or "trace:" to hide a type. */
struct error *field_request_add(struct field_request *request, const char *text);

/*
 * The fields to print for an event; none if it is hidden. A default that it did not sample is
 * left out, and a field that was asked for by name is an error.
 */
struct error *field_request_settle(const struct field_request *request,
				   const struct recording *recording, const struct event *event,
				   bool hide_call_graph, u32 *fields);

/* The SAMPLE_* bits of the records from which the event's samples come. */
u64 event_sampled_bits(const struct event *event);
