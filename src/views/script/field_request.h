/* The fields that script prints for each event: the defaults, and what -F makes of them. */
#pragma once

#include "views/script/fields.h"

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

/* Applies one -F: "comm,tid", "+pid,-cpu", "sw:ip,sym", or "trace:" to hide a type. */
struct error *field_request_add(field_request *request, const char *text);

/*
 * The fields to print for an event; none if it is hidden. A default that it did not sample is
 * left out, and a field that was asked for by name is an error.
 */
struct error *field_request_settle(const field_request *request, const struct recording *recording,
				   const struct event *event, bool shows_stacks,
				   field_list *fields);

/* The SAMPLE_* bits of the records from which the event's samples come. */
u64 event_sampled_bits(const struct event *event);
