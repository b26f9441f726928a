/* Names from a perf-PID.map that comes through a pipe part by part. */
#include "symbols/late_symbols.h"
#include "symbols/perf_map.h"
#include "symbols/symbolizer.h"

struct coming_map_symbolizer {
	struct symbolizer symbolizer;
	u64 pid, born;
	struct late_symbols names;
	bool is_complete; /* a later program has the pid */
};

static void add_lines(struct coming_map_symbolizer *map, const char *path, struct bytes text)
{
	struct symbol_table table = { 0 };

	if (!text.size)
		return;
	warnings_add_error(map->symbolizer.pool->warnings, perf_map_parse(path, text, &table));
	late_symbols_add(&map->names, &table);
}

static void take_part(struct coming_map_symbolizer *map, const struct attachment *part,
		      bool big_endian)
{
	struct cursor content = cursor_over(part->content, big_endian);

	if (part->kind == ATTACHMENT_EARLIER_JIT_MAP) {
		map->is_complete = map->born < cursor_u64(&content);
		if (map->is_complete)
			add_lines(map, part->name, cursor_bytes(&content, cursor_left(&content)));
	} else if (part->kind == ATTACHMENT_JIT_MAP && part->content.size) {
		add_lines(map, part->name, part->content);
	} else if (part->kind == ATTACHMENT_JIT_MAP) {
		late_symbols_discard(&map->names);
	}
}

static const struct symbol *find_symbol(struct symbolizer *symbolizer, u64 address)
{
	struct coming_map_symbolizer *map = (struct coming_map_symbolizer *)symbolizer;
	const struct attachments *attachments = symbolizer_attachments(symbolizer);

	GUARD(&map->names.lock);
	for (const struct attachment *part;
	     !map->is_complete && (part = attachments_next(attachments, &map->names.walk));)
		if (part->key == map->pid)
			take_part(map, part, attachments->big_endian);
	return late_symbol_at(symbolizer, &map->names, address);
}

static void release(struct symbolizer *symbolizer)
{
	late_symbols_free(&((struct coming_map_symbolizer *)symbolizer)->names);
}

struct symbolizer *symbolizer_for_coming_map(struct symbolizer_pool *pool, s32 pid, u64 born)
{
	static const struct symbolizer_kind kind = { .symbol = find_symbol, .release = release };

	pthread_mutex_lock(&pool->lock);
	struct coming_map_symbolizer *map = symbolizer_new(pool, &kind, sizeof(*map));
	pthread_mutex_unlock(&pool->lock);

	map->pid = (u32)pid;
	map->born = born;
	return &map->symbolizer;
}
