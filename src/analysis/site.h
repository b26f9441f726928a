/* Frames, reduced to what a view tells apart: a function, a source line, a file. */
#pragma once

#include "base/map.h"
#include "profile/sample.h"

#define NO_SITE UINT32_MAX

enum {
	FACET_MODULE = 1 << 0,
	FACET_FUNCTION = 1 << 1, /* with its module; the offset where no function is known */
	FACET_OFFSET = 1 << 2,   /* with its function */
	FACET_SIZE = 1 << 3,
	FACET_FILE = 1 << 4,
	FACET_LINE = 1 << 5,           /* with its file */
	FACET_LINE_OR_OFFSET = 1 << 6, /* the offset only where no line is known */
};

/* What the facets leave out is zero, and so is what is unknown. Equal names are equal pointers. */
struct site {
	u64 start, size; /* of the symbol */
	u64 offset;      /* in the module; without one, the address */
	const char *module, *function, *file;
	u32 line;
	u8 mode;        /* enum cpu_mode */
	u8 module_kind; /* enum module_kind */
	bool is_inlined;
};

/* Shared by all workers. Ids depend on timing, so they must not reach any output. */
struct sites {
	bool full_module_paths, full_source_paths;
	pthread_mutex_t lock;
	struct interner names, all;
};

/* One worker's way in, which seldom takes the lock. Zeroed but for `sites` when empty. */
struct site_cache {
	struct sites *sites;
	struct interner known;
	VEC(u32) ids; /* by id in `known` */
	struct interner names;
	string_list shared_names; /* by id in `names` */
};

/* For the `depth` below: the function that is really there, with the line of the address itself. */
#define WHOLE_FRAME UINT32_MAX

/*
 * The site of one of a frame's source frames, counted from the innermost. `mode` is only for an
 * address that nothing is mapped at.
 */
u32 site_of_frame(struct site_cache *cache, const struct frame *frame, u32 depth, unsigned facets,
		  enum cpu_mode mode);
/* A lasting copy, at the same address for every worker. */
const char *site_cache_name(struct site_cache *cache, const char *name);
void site_cache_free(struct site_cache *cache);

/* Only while no worker adds to `sites`. */
static inline const struct site *sites_get(const struct sites *sites, u32 id)
{
	return (const void *)sites->all.keys.items[id].data;
}

static inline size_t sites_count(const struct sites *sites)
{
	return sites->all.keys.count;
}

/* The id of a site from another table. */
u32 sites_add(struct sites *sites, const struct site *site);
void sites_free(struct sites *sites);

/* These order by content. An unknown name, which is NULL, comes last. */
int compare_names(const char *left, const char *right);
int site_compare_functions(const struct site *left, const struct site *right);
int site_compare_offsets(const struct site *left, const struct site *right);
int site_compare_lines(const struct site *left, const struct site *right);
/* 0 only for one and the same site. */
int site_compare(const struct site *left, const struct site *right);
