/* script -s: runs a perf script in a Python process of its own, and feeds it the samples. */
#pragma once

#include "profile/profile.h"

struct python_script {
	const char *path; /* may start with "python:" */
	string_list arguments;
	unsigned max_stack;
	bool no_inline;
};

/* Before the recording is opened, which can be slow. */
struct error *python_script_check(const struct python_script *script);
/* `status` becomes Python's. */
struct error *python_script_run(const struct python_script *script, struct profile *profile,
				int *status);
