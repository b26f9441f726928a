/* script -s: runs a perf script in a Python process of its own, and feeds it the samples. */
#pragma once

#include "cli/reading.h"

struct python_script {
	char *found_path; /* of an installed script; the caller frees it */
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

/* Turns the words "report NAME" into the path of perf's script. An -i after them is afar's. */
struct error *python_script_take_name(struct python_script *script,
				      struct reading_settings *reading);
struct error *python_scripts_list(void);
/* Writes perf-script.py, unless there is one. */
struct error *python_script_generate(const char *language, const struct profile *profile);
