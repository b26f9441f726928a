/* The Python scripts that an installed perf brings, which `script -l` lists. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends a line for each, with its arguments and its purpose. */
struct error *installed_scripts_list(struct buffer *out);
/* The caller frees the path. */
struct error *installed_script_find(const char *name, char **path);
