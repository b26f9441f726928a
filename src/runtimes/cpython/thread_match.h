/* Finds out how the BPF programs can tell which thread a thread state belongs to. */
#pragma once

#include "runtimes/cpython/layout.h"
#include "runtimes/cpython/walk.h"
#include "runtimes/stack_source.h"

enum thread_match {
	THREADS_MATCHED,
	THREADS_ABSENT, /* there is no state yet */
	THREADS_UNMATCHED
};

/* Takes `walked->interpreters`, and fills in what concerns tids. */
enum thread_match match_threads(const struct runtime_process *process,
				const struct python_layout *layout, struct walked_process *walked);
