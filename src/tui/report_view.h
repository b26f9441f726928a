/* A table on the screen, and the user's place in it. */
#pragma once

#include "tui/row_list.h"
#include "tui/session.h"

struct report_view {
	struct session *session;
	size_t table; /* its index */
	struct row_list list;
	unsigned refreshes;        /* the session's, when the table was last read */
	double built_limit;        /* rows below it have no call graphs yet */
	struct buffer thread_name; /* of the zoom */

	struct position cursor;
	u64 cursor_identity; /* of its row, to find that again */
	int height;          /* of the cursor, in lines below the first that is shown */
	int scroll;
	bool hides_headings;
};

enum report_change {
	CHANGED_FOLDS,
	CHANGED_ZOOM,
	CHANGED_TABLE,
};

/* The cursor stays with its row if that is still there. On the first line, it stays there. */
void report_view_update(struct report_view *view, enum report_change change);
void report_view_free(struct report_view *view);

int report_view_page(const struct report_view *view);
/* By what key_motion() gives. */
void report_view_move(struct report_view *view, s64 distance);

/* For window.draw. */
void report_view_draw(void *context);
/* All that scrolling would show. */
void report_view_print(struct report_view *view, struct buffer *text);
