/* The recorder's sites: an address for each, and which of them the present recording needs. */
#pragma once

#include "perfdata/runtime_sites.h"

#define OVERFLOW_REMARK "[too many names]"

struct site_table;

/* It is full at about `memory` bytes. */
struct site_table *site_table_new(size_t memory);
void site_table_free(struct site_table *table);

/*
 * Copies the site, and gives the address that stands for it in a chain, for as long as the table
 * lasts. Equal sites get one address. A full table gives that of a site named OVERFLOW_REMARK.
 */
u64 site_table_add(struct site_table *table, const struct runtime_site *site);
bool site_table_has_overflowed(const struct site_table *table);

/* Forgets the hits, for a new recording. */
void site_table_begin(struct site_table *table);
/* False if no site has that address. */
bool site_table_hit(struct site_table *table, u64 address);
/* Appends an attachment with `all` sites that were hit, or those since the last call, if any. */
void site_table_attach(struct site_table *table, bool all, struct encoder *attachments);
