/* CPython as a stack source. */
#pragma once

#include "runtimes/stack_source.h"

extern const struct stack_source cpython_source;

/* Whether this user can have this kernel walk frames. After an error, `fix` is set. */
struct error *cpython_check_kernel(const char **fix);
