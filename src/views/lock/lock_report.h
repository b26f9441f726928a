/* `afar lock report`: one line for each lock or thread, in perf's columns. */
#pragma once

#include "views/lock/lock_table.h"

struct lock_report_style {
	const char *key, *fields; /* NULL for the defaults */
	unsigned entries;         /* 0 for all */
	bool by_thread, no_heading;
};

/* Says which key or field is unknown. */
struct error *lock_report_check(const struct lock_report_style *style);
/* For a style that passed the check. It reorders the table's rows. */
void lock_report_print(struct lock_table *table, const struct lock_report_style *style,
		       struct buffer *out);
