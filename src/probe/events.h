/* The probes that this machine's kernel has. `folder` is where tracefs is mounted. */
#pragma once

#include "probe/definition.h"

struct error *events_read(const char *folder, struct arena *arena, definition_list *existing);
/*
 * Gives the definitions the names under which they can be added. One that is taken is an error,
 * unless `force` or the definition allows another.
 */
struct error *events_choose_names(const char *folder, const definition_list *existing, bool force,
				  struct arena *arena, definition_list *definitions);
/* Adds all or none. */
struct error *events_add(const char *folder, const definition_list *definitions);
/* Removes the event with all its sites. */
struct error *events_remove(const char *folder, const struct probe_definition *definition);
