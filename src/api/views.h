/* Frames, fields and columns in their public form. Each table is zeroed when empty. */
#pragma once

#include "afar/afar.h"
#include "profile/profile.h"
#include "profile/wall_clock.h"

typedef VEC(const struct afar_frame *) frame_list;

/* One lasting afar_frame for each distinct frame. */
struct frame_table {
	struct interner frames, names;
	struct interner contents; /* of the views, so that a later profile finds them again */
	VEC(const struct afar_frame *) views; /* by id in `frames`; ends with one not inlined */
};

/* Appends the functions that are inlined at a frame, and then the frame. */
void frame_table_expand(struct frame_table *table, struct frame frame, frame_list *list);
/* For when the profile is freed. The views last. */
void frame_table_forget_locations(struct frame_table *table);
void frame_table_free(struct frame_table *table);

/* Those of one sample. */
struct field_table {
	struct interner names;
	VEC(const struct afar_field *) list;
	struct arena arena;
};

/* `format` may be NULL. The fields that all tracepoints have are left out. */
void field_table_fill(struct field_table *table, const struct trace_format *format,
		      struct bytes raw);
void field_table_free(struct field_table *table);

struct name_column {
	struct map known; /* from a name's address to its place in `names`, plus 1 */
	struct interner distinct;
	string_list names;
	VEC(s32) codes;
	struct afar_names view;
};

struct column_table {
	VEC(u64) wide;
	VEC(s32) narrow;
	VEC(u64) samples;
	VEC(const char *const *) labels;
	struct name_column comm, event, symbol, dso;
	struct afar_columns view;
};

/* `clock` may be NULL. */
void column_table_fill(struct column_table *table, const struct sample *samples, size_t count,
		       const struct wall_clock *clock);
/* For when the profile is freed. The codes last. */
void column_table_forget_addresses(struct column_table *table);
void column_table_free(struct column_table *table);

static inline u64 wall_time_of(const struct sample *sample, const struct wall_clock *clock)
{
	return clock && sample->time ? wall_clock_unix_ns(clock, sample->time) : 0;
}
