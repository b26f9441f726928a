/* Holds definitions against the files on this machine: to check them, and to say where they are. */
#pragma once

#include "probe/target.h"

/* Keeps the targets that it has opened. Set the first two members and zero the rest. */
struct inspector {
	const struct probe_settings *settings;
	struct warnings *warnings;
	VEC(struct opened_target *) targets;
};

void inspector_free(struct inspector *inspector);

/* An error if it was made for another build, or if the kernel would take it but not serve it. */
struct error *inspector_check(struct inspector *inspector,
			      const struct probe_definition *definition);
/* Such as "f:3@a.c in /bin/a with x", as far as symbols and DWARF are at hand. */
const char *inspector_where(struct inspector *inspector, const struct probe_definition *definition,
			    struct arena *arena);
