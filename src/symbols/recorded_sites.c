#include "symbols/recorded_sites.h"

#include "base/map.h"

struct recorded_sites {
	const struct attachments *attachments;
	struct warnings *warnings;

	pthread_mutex_t lock; /* for the rest */
	struct attachment_walk walk;
	struct map by_address;
	/* Equal content is one copy, so it can be compared by pointer. */
	struct interner texts, symbols, sources;
	struct arena arena;
};

struct recorded_sites *recorded_sites_new(const struct attachments *attachments,
					  struct warnings *warnings)
{
	struct recorded_sites *sites = NEW(struct recorded_sites);

	sites->attachments = attachments;
	sites->warnings = warnings;
	return sites;
}

void recorded_sites_free(struct recorded_sites *sites)
{
	map_free(&sites->by_address);
	interner_free(&sites->texts);
	interner_free(&sites->symbols);
	interner_free(&sites->sources);
	arena_free(&sites->arena);
	free(sites);
}

static const char *text_or_null(struct recorded_sites *sites, const char *text)
{
	return *text ? interner_string(&sites->texts, text) : NULL;
}

static const void *one_copy(struct interner *interner, const void *data, size_t size)
{
	u32 id = interner_add(interner, data, size);

	return interner->keys.items[id].data;
}

static struct recorded_site describe(struct recorded_sites *sites, u64 address,
				     const struct runtime_site *site)
{
	struct source_frame source[MOST_SITE_CALLS];
	const size_t size = site->call_count * sizeof(*source);
	struct recorded_site recorded = { interner_string(&sites->texts, site->runtime),
					  site->interpreter };

	memset(source, 0, size);
	for (u32 i = 0; i < site->call_count; i++) {
		source[i].function = text_or_null(sites, site->calls[i].function);
		source[i].file = text_or_null(sites, site->calls[i].file);
		source[i].line = site->calls[i].line;
	}

	const struct symbol symbol = { source[site->call_count - 1].function,
				       address & -BIT(SITE_FUNCTION_SHIFT),
				       BIT(SITE_FUNCTION_SHIFT) };

	recorded.interpreter.path = text_or_null(sites, site->interpreter.path);
	if (symbol.name)
		recorded.symbol = one_copy(&sites->symbols, &symbol, sizeof(symbol));
	recorded.source = one_copy(&sites->sources, source, size);
	recorded.source_count = site->call_count;
	return recorded;
}

static void add_site(struct recorded_sites *sites, u64 address, const struct runtime_site *site)
{
	const struct recorded_site *known = map_get(&sites->by_address, address);
	struct recorded_site recorded = describe(sites, address, site);

	if (known && known->source == recorded.source)
		return;
	/* Recordings that are read as one have given the address two meanings. */
	if (known)
		recorded = (struct recorded_site){ known->runtime, known->interpreter };
	map_put(&sites->by_address, address,
		arena_copy(&sites->arena, &recorded, sizeof(recorded)));
}

static void add_sites(struct recorded_sites *sites, struct cursor content)
{
	struct runtime_call calls[MOST_SITE_CALLS];
	struct runtime_site site;

	while (cursor_left(&content)) {
		u64 address = cursor_u64(&content);

		if (!runtime_site_decode(&content, &site, calls) || !is_site_address(address)) {
			warnings_add(sites->warnings,
				     "the recording's list of Python and Java "
				     "functions is malformed, so some are [unknown]");
			return;
		}
		add_site(sites, address, &site);
	}
}

bool recorded_sites_update(struct recorded_sites *sites)
{
	GUARD(&sites->lock);
	for (const struct attachment *part;
	     (part = attachments_next(sites->attachments, &sites->walk));)
		if (part->kind == ATTACHMENT_RUNTIME_SITES)
			add_sites(sites,
				  cursor_over(part->content, sites->attachments->big_endian));
	return sites->by_address.count;
}

const struct recorded_site *recorded_sites_find(struct recorded_sites *sites, u64 address)
{
	GUARD(&sites->lock);
	return map_get(&sites->by_address, address);
}
