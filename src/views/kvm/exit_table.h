/* The table of `kvm stat`: how often guests stopped for each cause, and for how long. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/interner.h"
#include "profile/durations.h"

enum exit_kind {
	EXITS_BY_REASON,
	EXITS_BY_MMIO,
	EXITS_BY_PORT
};

enum exit_order {
	EXITS_BY_COUNT,
	EXITS_BY_NAME,
	EXITS_BY_TOTAL_TIME,
	EXITS_BY_LONGEST,
	EXITS_BY_SHORTEST,
	EXITS_BY_MEAN
};

struct exit_row {
	const char *name;
	u64 count;
	struct durations times; /* of those whose duration is known */
};

/* Zeroed when empty. */
struct exit_table {
	struct interner names;
	VEC(struct exit_row) rows; /* by id in `names` */
};

struct exit_options {
	enum exit_kind kind;
	enum exit_order order;
	bool has_vcpu;
	u32 vcpu;
	const char *pids;   /* or NULL */
	u64 long_exit_time; /* exits that take longer are listed one by one; 0 for none */
};

/* The index of the row, which is added if it is new. */
u32 exit_table_row(struct exit_table *table, struct bytes name);
void exit_table_print(const struct exit_table *table, const struct exit_options *options,
		      struct buffer *out);
/* Zeroes the figures. The rows keep their indexes. */
void exit_table_clear(struct exit_table *table);
void exit_table_free(struct exit_table *table);
