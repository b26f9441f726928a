#include "unwind/cache.h"

static const struct frame_rule outside_code = { .method = STEP_NONE, .end = STACK_BAD_ADDRESS };

void rule_cache_free(struct rule_cache *cache)
{
	map_for_each(slot, &cache->objects) {
		map_free(slot->value);
		free(slot->value);
	}
	map_free(&cache->objects);
	interner_free(&cache->rules);
	interner_free(&cache->skipped.pairs);
	vec_free(&cache->skipped.places);
}

static const struct frame_rule *compile(struct rule_cache *cache, const struct code_site *site)
{
	union frame_rule_room room;

	frame_rule_compile(site, &room);

	u32 id = interner_add(&cache->rules, &room, frame_rule_size(&room.rule));

	return (const struct frame_rule *)cache->rules.keys.items[id].data;
}

static struct map *rules_of(struct rule_cache *cache, const struct unwind_tables *tables)
{
	struct map *rules = map_get(&cache->objects, (uintptr_t)tables);

	if (!rules) {
		rules = NEW(struct map);
		map_put(&cache->objects, (uintptr_t)tables, rules);
	}
	return rules;
}

static const struct frame_rule *rule_at(const struct cache_view *view, struct code_site *site,
					u64 address)
{
	const struct unwind_request *request = view->request;
	struct rule_cache *cache = view->cache;

	if (!site->tables)
		return compile(cache, site);

	struct map *rules = rules_of(cache, site->tables);
	u64 key = site->file_offset << 3 | (u64)(site->arch->word_size == 8) << 2 |
		  (u64)site->thumb << 1 | site->is_return;
	const struct frame_rule *rule = map_get(rules, key);

	if (rule)
		return rule;
	if (request->may_read_tables && !request->may_read_tables(request->context, address))
		site->tables = NULL;
	rule = compile(cache, site);
	if (site->tables)
		map_put(rules, key, (void *)rule);
	return rule;
}

void rule_cache_fill(const struct cache_view *view, u64 address, bool is_return,
		     struct cache_line *line)
{
	const struct unwind_request *request = view->request;
	bool thumb = view->arch->abi->has_thumb_bit && address & 1;
	u64 plain_address = address - thumb;
	struct code_range range;

	line->address = address;
	line->address_space = view->address_space;
	line->rule = &outside_code;
	/* A call can end its mapping, and a signal trampoline can start one. */
	if (request->find_code(request->context, plain_address - is_return, &range) ||
	    (is_return && request->find_code(request->context, plain_address, &range))) {
		struct code_site site = {
			.arch = view->arch,
			.mapping_name = range.name ? range.name : "",
			.tables = range.tables,
			.generated = range.generated,
			.file_offset = plain_address - range.start + range.file_offset,
			.is_return = is_return,
			.thumb = thumb,
		};

		line->rule = rule_at(view, &site, range.start);
	}
	line->fast = line->rule->fast;
}
