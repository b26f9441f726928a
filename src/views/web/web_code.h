/* The source and instructions of the hottest functions, for the web report. */
#pragma once

#include "stacks/stack_set.h"
#include "text/json.h"
#include "views/annotate/annotation.h"

/* Adds the members "code" and "sources", with weights for each event that has samples. */
void web_code_add(struct json_writer *json, const struct stack_set *set,
		  const struct hot_functions *functions, const struct annotation_options *options);
