/*
 * Attachments that afar's recorder sends among the records, for a pipe and for a file that may
 * never be finished. See docs/format.md.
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
void supplements_join(struct supplements *supplements, const struct attachment *part);
/* The same for each attachment of a section. */
void supplements_add(struct supplements *supplements, struct cursor *section);
/* Makes one section of them all. */
void supplements_encode(const struct supplements *supplements, struct encoder *section);
void supplements_free(struct supplements *supplements);
