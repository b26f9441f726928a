/* The styled text of the lines in the report's browser. */
#pragma once

#include "tui/row_list.h"

void row_text_headings(const struct row_list *list, struct buffer *text);
void row_text_line(struct row_list *list, struct position at, struct buffer *text);
/* One cell without padding. */
void row_text_cell(const struct row_list *list, const struct key *key, const struct row *row,
		   struct buffer *text);
