/* The symbols of the kernel and its modules that a recording carries. */
#pragma once

#include "symbols/late_symbols.h"

/* Those of what was mapped as `name` at `start`. Zeroed, but for these three. */
struct attached_symbols {
	const char *name;
	u64 start;
	struct build_id build_id;

	bool is_used;
	struct late_symbols known;
};

/* Sets and gives `is_used`: whether there are any, or a pipe is going to bring them. */
bool attached_symbols_load(const struct attachments *attachments,
			   struct attached_symbols *attached);
const struct symbol *attached_symbol_at(struct symbolizer *symbolizer,
					struct attached_symbols *attached, u64 address);
