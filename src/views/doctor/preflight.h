/* What this machine lets this user record. */
#pragma once

#include "base/arena.h"
#include "base/vec.h"

struct preflight_check {
	const char *key, *subject; /* for scripts, and for people */
	bool passes;
	const char *finding;
	const char *remedy; /* NULL if it passes */
};

struct preflight {
	bool can_record; /* at least one's own programs, in user space */
	VEC(struct preflight_check) checks;
	struct arena arena;
};

/* Sets up recorders as `record` does, and starts none. */
void preflight_check(struct preflight *preflight);
void preflight_free(struct preflight *preflight);
