/* Tables and call graphs as the text of `report --stdio`. */
#pragma once

#include "text/text_writer.h"
#include "views/report/table.h"

struct report_style {
	const char *separator; /* between columns, instead of two spaces; or NULL */
	VEC(u32) widths;       /* of the first columns; 0 fits a column to its content */
	u32 most_rows;         /* of each table; 0 for all */
	bool quiet;            /* no comment lines */
	bool verbose;          /* each symbol's address */
	bool colour, nanoseconds, hierarchy;
};

/* Everything after the recording's header. */
struct error *report_print(const struct tables *tables, const struct report_style *style,
			   text_writer *write);
