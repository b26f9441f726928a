/* The source and instructions of the hottest functions, for the web report. The full build only. */
#pragma once

#include "analysis/annotation.h"
#include "analysis/stack_set.h"
#include "output/json_writer.h"

/* Adds the members "code" and "sources". Weights are listed by the set's events that have samples.
 */
void web_code_add(struct json_writer *json, const struct stack_set *set,
		  const struct hot_functions *functions, const struct annotation_options *options);
