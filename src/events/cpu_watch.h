/*
 * Finds the CPUs that have come online. The events of a whole CPU end for good when it goes
 * offline, even for a moment as in a suspend, and cannot be opened while it is. A task's events
 * need neither.
 */
#pragma once

#include "events/target.h"

struct cpu_watch;

/* Make it before the events are opened. NULL unless it is whole CPUs. */
struct cpu_watch *cpu_watch_new(const struct target *target);
/* Takes NULL. */
void cpu_watch_free(struct cpu_watch *watch);

/* Adds the CPUs that need new events. Cheap enough for every round. Takes NULL. */
void cpu_watch_look(struct cpu_watch *watch, id_set *arrived);
/* Whether some CPU was offline at the last look. Takes NULL. */
bool cpu_watch_misses_any(const struct cpu_watch *watch);
