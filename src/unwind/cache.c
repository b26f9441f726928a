#include "unwind/cache.h"

#include "base/spin.h"

static const struct frame_rule outside_code = { .method = STEP_NONE, .end = STACK_BAD_ADDRESS };

void rule_cache_free(struct rule_cache *cache)
{
	interner_free(&cache->rules);
	interner_free(&cache->skipped.pairs);
	vec_free(&cache->skipped.places);
}

static struct frame_rule *intern(struct interner *rules, const struct frame_rule *rule)
{
	u32 id = interner_add(rules, rule, frame_rule_size(rule));

	return (struct frame_rule *)rules->keys.items[id].data;
}

/* Two threads may compile one rule at once, which is rarer than they would wait for each other. */
static const struct frame_rule *rule_at(const struct cache_view *view, struct code_site *site,
					u64 address)
{
	const struct unwind_request *request = view->request;
	const u64 key = site->file_offset << 3 | (u64)(site->arch->word_size == 8) << 2 |
			(u64)site->thumb << 1 | site->is_return;
	struct frame_rule *rule = site->tables ? shared_map_get(&site->tables->rules, key) : NULL;
	union frame_rule_room room;

	if (rule)
		return rule;
	if (site->tables && request->may_read_tables &&
	    !request->may_read_tables(request->context, address))
		site->tables = NULL;
	frame_rule_compile(site, &room);
	if (!site->tables)
		return intern(&view->cache->rules, &room.rule);

	GUARD_SPINNING(&site->tables->rules_lock);
	rule = intern(&site->tables->distinct_rules, &room.rule);
	if (!shared_map_get(&site->tables->rules, key))
		shared_map_add(&site->tables->rules, key, rule);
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
	line->fast = line->rule->may_follow_clone ? (struct fast_rule){ 0 } : line->rule->fast;
}
