/* Tracepoints and their fields by name, for analyses that read millions of them. */
#pragma once

#include "profile/state.h"
#include "tracepoint/integer.h"

/* Zeroed if the format has no such field, which then reads as 0. */
struct number_field {
	u32 offset;
	struct integer_type type;
	bool big_endian;
};

struct number_field number_field_named(const struct trace_format *format, const char *name);

static inline u64 number_field_read(const struct number_field *field, struct bytes raw)
{
	/* Most are thread ids and the like. */
	if (likely(field->type.size == 4 && field->type.is_signed &&
		   field->offset + UINT64_C(4) <= raw.size))
		return (u64)(s64)(s32)load_u32(raw.data + field->offset, field->big_endian);
	if (field->type.size == 8 && field->offset + UINT64_C(8) <= raw.size)
		return load_u64(raw.data + field->offset, field->big_endian);
	return field->type.size ? load_integer(raw, field->offset, field->type, field->big_endian)
				: 0;
}

/* The event's format, if it is the tracepoint `system`:`name` and its samples have fields. */
const struct trace_format *profile_tracepoint_named(const struct profile *profile,
						    const struct event *event, const char *system,
						    const char *name);

/* Starts and ends can be paired only if each was recorded, with its thread and time. */
struct error *event_check_pairable(const struct event *event);

/* The letters of sched_switch's prev_state, whose bits differ between kernels. */
struct state_letters {
	const struct trace_format *format;
	struct number_field field;
	struct {
		u64 value;
		char letter;
	} known[16];
	unsigned count;
};

struct state_letters state_letters_of(const struct trace_format *sched_switch);
/* As ps shows it: R, S, D, I, T, Z, X and so on. */
char state_letter_read(struct state_letters *letters, struct bytes raw);
