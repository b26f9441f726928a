/*
 * PEBS and IBS set a sample's address back to the instruction of the event, but the stack is copied
 * some instructions later. The rule at that address may then find anything in the copy.
 */
#pragma once

#include "perfdata/sample.h"
#include "unwind/request.h"

/* Whether its user registers hold the address that was set back. */
bool sample_has_skid(const struct sample_fields *fields, const struct event *event,
		     const struct arch *arch);

/* For such a sample: how many of its unwound frames the code bears out. Corrects `end`. */
size_t skid_check(const struct unwind_request *request, const struct unwound_frame *frames,
		  size_t count, enum stack_end *end);
