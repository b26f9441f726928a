/* The walk through a run of a JVM's frames, up to the native code that called into Java. */
#pragma once

#include "runtimes/hotspot/code_cache.h"
#include "runtimes/hotspot/interpreter.h"
#include "runtimes/hotspot/methods.h"

/* All that is kept of one JVM. */
struct java_walker {
	struct jvm jvm;
	struct code_cache code;
	struct java_methods methods;
	struct interpreter_map interpreter;
	u64 call_stub_return; /* where a method that native code has called returns to */
	VEC(u64) sites;       /* of the last walk */
};

/* With `jvm.layout` read. False if the JVM has not got as far as to run Java code. */
bool java_walker_start(struct java_walker *walker);
void java_walker_free(struct java_walker *walker);

/* As a stack source's `step`, once the times in `jvm` are set. A walk that fails gives no site. */
enum runtime_step java_walker_step(struct java_walker *walker, struct runtime_frame *frame);
