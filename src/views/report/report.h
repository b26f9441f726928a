/* Tables and call graphs as the text of `report --stdio`. */
#pragma once

#include "text/text_writer.h"
#include "views/report/report_cell.h"

/* Everything after the recording's header. */
struct error *report_print(const struct tables *tables, const struct report_style *style,
			   text_writer *write);
