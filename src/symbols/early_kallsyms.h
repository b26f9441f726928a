/* Reading /proc/kallsyms, which takes tens of milliseconds, before any sample asks for it. */
#pragma once

#include "symbols/symbolizer.h"

/*
 * Reads it if the recording lists the kernel among the files that were hit, and its names will come
 * from there. It downloads nothing and warns of nothing. Calls must not overlap.
 */
void early_kallsyms_read(struct symbolizer_pool *pool);
