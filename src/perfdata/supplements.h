/*
 * Attachments that afar's recorder sends among the records, and not only at the end, so that a
 * recording that is never finished has them. See docs/recording.md.
 */
#pragma once

#include "base/interner.h"
#include "perfdata/attachments.h"

struct joined_attachment {
	struct attachment attachment; /* without its content */
	struct buffer content;
};

/* Zeroed when empty. */
struct supplements {
	struct interner identities;
	VEC(struct joined_attachment) all; /* by identity */
};

/* Symbols and JIT files continue those of the same kind, key, build id and name. */
void supplements_add(struct supplements *supplements, struct cursor *section);
/* Makes one section of them all. */
void supplements_encode(const struct supplements *supplements, struct encoder *section);
void supplements_free(struct supplements *supplements);
