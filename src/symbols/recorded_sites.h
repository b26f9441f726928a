/* The sites that a recording's attachments describe; see perfdata/runtime_sites.h. Thread-safe. */
#pragma once

#include "dwarf/source.h"
#include "perfdata/attachments.h"
#include "perfdata/runtime_sites.h"
#include "symbols/symbol.h"

/* It lasts as long as its table. */
struct recorded_site {
	const char *runtime;
	struct interpreter_code interpreter;
	const struct symbol *symbol; /* NULL if the function is unknown */
	const struct source_frame *source;
	u32 source_count;
};

struct recorded_sites;

struct recorded_sites *recorded_sites_new(const struct attachments *attachments,
					  struct warnings *warnings);
void recorded_sites_free(struct recorded_sites *sites);
/* Reads the attachments that have come since the last call. Says whether there is any site. */
bool recorded_sites_update(struct recorded_sites *sites);
/* NULL if there is none at `address`. */
const struct recorded_site *recorded_sites_find(struct recorded_sites *sites, u64 address);
