/* What describes one field of `afar script`, and lists of fields. */
#pragma once

#include "profile/profile.h"

/* What a field tells the printers of other fields. Most fields need no such bit. */
enum {
	SHOW_COMM = 1 << 0,
	SHOW_PID = 1 << 1,
	SHOW_TID = 1 << 2,
	SHOW_SYMBOL = 1 << 3,
	SHOW_SYMBOL_OFFSET = 1 << 4,
	SHOW_DSO = 1 << 5,
	SHOW_DSO_OFFSET = 1 << 6,
	SHOW_SOURCE_LINE = 1 << 7,
	SHOW_BRANCH_ADDRESSES = 1 << 8,
	SHOW_BRANCH_SYMBOLS = 1 << 9,
};

/* Sets of events. The bit of each class is its enum event_type. */
enum {
	FOR_SOFTWARE = 1 << EVENT_SOFTWARE,
	FOR_TRACEPOINTS = 1 << EVENT_TRACEPOINT,
	FOR_RAW = 1 << EVENT_RAW,
	FOR_OTHER_TYPES = 2 << EVENT_BREAKPOINT, /* which the kernel numbers as it boots */
	FOR_ALL = 2 * FOR_OTHER_TYPES - 1,
	FOR_COUNTERS = FOR_ALL & ~FOR_TRACEPOINTS,
	FOR_STACKS = 2 * FOR_OTHER_TYPES, /* any event whose call chains are shown */
};

struct printer;
struct script;
struct event_columns;

typedef void field_printer(struct printer *printer, const struct sample *sample);

struct script_field {
	const char *name;
	/* NULL if it only has `shows`. Neighbours with one printer and member are printed once. */
	field_printer *print;
	u16 default_for;         /* FOR_* */
	u32 sampled_as;          /* any of these SAMPLE_* bits; 0 if it can always be printed */
	const char *record_flag; /* that makes a recorder sample it; NULL if that is the default */
	u16 member;              /* SAMPLE_MEMBER(), for the printers of plain numbers */

	u16 shows;             /* SHOW_* */
	u8 only_for;           /* FOR_*, if it means nothing for other events */
	u8 needs;              /* NEED_* */
	bool is_heading;       /* it is printed for other records than samples, too */
	bool is_sequential;    /* it depends on what was printed before */
	const char *companion; /* a field that a list which names this one must have, too */
	/* Runs for each event that has the field, once all its fields are chosen. May be NULL. */
	struct error *(*prepare)(struct script *script, struct event_columns *columns);
};

enum field_wish {
	WISH_NONE,
	WISH_ADDED,
	WISH_REMOVED,
};

/* The words of every -F, in order. Empty, it asks for the defaults. */
typedef VEC(struct field_change {
	unsigned classes;                 /* FOR_* */
	const struct script_field *field; /* NULL stands for all */
	enum field_wish wish;
}) field_request;

typedef VEC(const struct script_field *) field_list;
