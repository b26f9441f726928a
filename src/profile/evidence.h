/* For files without a build id: gathers from the first records what can refute a wrong copy. */
#pragma once

#include "finder/evidence.h"
#include "profile/state.h"

struct gathered_evidence;

/*
 * Reads the recording's file a second time, so that what is found does not depend on how far a
 * pass has come. Finds nothing where that cannot be done, as in a pipe.
 */
struct gathered_evidence *evidence_gather(struct profile *profile);
/* NULL if there is none on that path. */
const struct file_evidence *evidence_on(const struct gathered_evidence *gathered, const char *path);
/* Whether a program that got the pid after `born` generated code too, and so owns the JIT map. */
bool evidence_has_later_jit(const struct gathered_evidence *gathered, s32 pid, u64 born);
/* Takes NULL. */
void evidence_free(struct gathered_evidence *gathered);
