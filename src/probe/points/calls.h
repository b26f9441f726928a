/* The probes that time a program's function, without harm to the program. */
#pragma once

#include "probe/target.h"

#define CALL_ENTRY_EVENT "call"
#define CALL_RETURN_EVENT "call__return"

/*
 * Appends the sites of those two events. An exception cannot unwind past a return probe, so where
 * one can be thrown, the second event is on the instructions that return.
 */
struct error *probe_resolve_calls(struct probe_target *target, const char *function,
				  definition_list *definitions);
