/* The threads of the web report: one row for each, whatever names it had. */
#pragma once

#include "stacks/stack_set.h"
#include "text/json.h"

/* Adds the member "threads". Gives the row of each of the set's threads, for the caller to free. */
u32 *web_threads_add(struct json_writer *json, const struct stack_set *set);
