/*
 * The inlined calls at an address that the debug information leaves out. By default it describes
 * only calls and safepoints, and the nearest of those may belong to any other inlined method.
 */
#pragma once

#include "runtimes/hotspot/scopes.h"

/*
 * Gives the calls of the safepoint that closes the loop around the instruction at `address`, or
 * else those that all described places just before it and after it share.
 */
void code_flow_scopes(struct scope_chain *chain, struct code_blob *blob, struct jvm *jvm,
		      u64 address);
