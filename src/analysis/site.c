#include "analysis/site.h"

#include "base/text.h"

static void describe_function(struct site *site, const struct location *location, u32 depth,
			      unsigned facets)
{
	const struct symbol *symbol = location->symbol;

	site->is_inlined = depth != WHOLE_FRAME && depth + 1 < location->source_count;
	if (site->is_inlined)
		site->function = location->source[depth].function ?: "[unknown]";
	else if (symbol)
		site->function = symbol->name;

	/* An inlined function is the same one wherever it was put. */
	if (symbol && (!site->is_inlined || facets & FACET_OFFSET))
		site->start = symbol->start;
}

static void describe_source(struct site *site, const struct location *location, u32 depth,
			    unsigned facets, bool full_path)
{
	u32 index = depth == WHOLE_FRAME ? 0 : depth;

	if (index >= location->source_count || !location->source[index].file)
		return;

	const struct source_frame *source = &location->source[index];

	site->file = full_path ? source->file : path_base_name(source->file);
	if (facets & (FACET_LINE | FACET_LINE_OR_OFFSET))
		site->line = source->line;
}

static void describe(struct site *site, const struct sites *sites, const struct frame *frame,
		     u32 depth, unsigned facets, enum cpu_mode mode)
{
	const struct location *location = frame->location;
	const struct module *module = location->module;

	if (facets & (FACET_FILE | FACET_LINE | FACET_LINE_OR_OFFSET))
		describe_source(site, location, depth, facets, sites->full_source_paths);
	if (facets & FACET_LINE_OR_OFFSET && !site->file && module)
		facets |= FACET_OFFSET;
	if (facets & FACET_SIZE && location->symbol)
		site->size = location->symbol->size;
	if (facets & (FACET_MODULE | FACET_FUNCTION | FACET_OFFSET) && module)
		site->module = sites->full_module_paths ? module->path : module->short_name;
	if (!(facets & (FACET_FUNCTION | FACET_OFFSET)))
		return;

	describe_function(site, location, depth, facets);
	if (facets & FACET_OFFSET || !site->function)
		site->offset = module ? location->offset : frame->address;
	if (module) {
		site->module_kind = module->kind;
		mode = module_is_in_kernel(module) ? CPU_MODE_KERNEL : CPU_MODE_USER;
	}
	site->mode = mode;
}

static const char *shared_name(struct sites *sites, const char *name)
{
	return name ? interner_string(&sites->names, name) : NULL;
}

static u32 share(struct sites *sites, struct site *site)
{
	pthread_mutex_lock(&sites->lock);
	site->module = shared_name(sites, site->module);
	site->function = shared_name(sites, site->function);
	site->file = shared_name(sites, site->file);

	u32 id = interner_add(&sites->all, site, sizeof(*site));

	pthread_mutex_unlock(&sites->lock);
	return id;
}

u32 sites_add(struct sites *sites, const struct site *site)
{
	struct site copy;

	return share(sites, memcpy(&copy, site, sizeof(copy)));
}

u32 site_of_frame(struct site_cache *cache, const struct frame *frame, u32 depth, unsigned facets,
		  enum cpu_mode mode)
{
	struct site site;

	memset(&site, 0, sizeof(site)); /* its padding is hashed too */
	describe(&site, cache->sites, frame, depth, facets, mode);

	u32 known = interner_add(&cache->known, &site, sizeof(site));

	if (known == cache->ids.count)
		vec_push(&cache->ids, share(cache->sites, &site));
	return cache->ids.items[known];
}

const char *site_cache_name(struct site_cache *cache, const char *name)
{
	u32 known = interner_add(&cache->names, name, strlen(name));

	if (known == cache->shared_names.count) {
		pthread_mutex_lock(&cache->sites->lock);
		vec_push(&cache->shared_names, shared_name(cache->sites, name));
		pthread_mutex_unlock(&cache->sites->lock);
	}
	return cache->shared_names.items[known];
}

void site_cache_free(struct site_cache *cache)
{
	interner_free(&cache->known);
	vec_free(&cache->ids);
	interner_free(&cache->names);
	vec_free(&cache->shared_names);
}

void sites_free(struct sites *sites)
{
	interner_free(&sites->names);
	interner_free(&sites->all);
}

int compare_names(const char *left, const char *right)
{
	if (left == right)
		return 0;
	return left && right ? strcmp(left, right) : left ? -1 : 1;
}

int site_compare_functions(const struct site *left, const struct site *right)
{
	int order = compare_names(left->function, right->function)
			    ?: COMPARE(left->is_inlined, right->is_inlined);

	if (!order && !left->function)
		order = COMPARE(left->offset, right->offset);
	if (!order && !left->is_inlined)
		order = COMPARE(left->start, right->start);
	return order ?: compare_names(left->module, right->module) ?: left->mode - right->mode;
}

int site_compare_offsets(const struct site *left, const struct site *right)
{
	return site_compare_functions(left, right) ?: COMPARE(left->offset, right->offset);
}

int site_compare_lines(const struct site *left, const struct site *right)
{
	if (left->file || right->file)
		return compare_names(left->file, right->file) ?: COMPARE(left->line, right->line);
	return left->module || right->module ? site_compare_offsets(left, right) : 0;
}

int site_compare(const struct site *left, const struct site *right)
{
	int order = site_compare_offsets(left, right) ?: compare_names(left->file, right->file);

	order = order ?: COMPARE(left->line, right->line) ?: COMPARE(left->start, right->start);
	return order ?: COMPARE(left->size, right->size) ?: left->module_kind - right->module_kind;
}
