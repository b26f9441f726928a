/* The fields that script prints for each event: the defaults, and what -F makes of them. */
#pragma once

#include "views/script/fields.h"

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
