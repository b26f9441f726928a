/* Names from a perf-PID.map that comes through a pipe part by part, or is still being written. */
#include "symbols/followed_file.h"
#include "symbols/late_symbols.h"
#include "symbols/perf_map.h"
#include "symbols/symbolizer.h"

struct coming_map_symbolizer {
	struct symbolizer symbolizer;
	u64 pid, born;
	struct late_symbols names;
	bool is_complete; /* a later program has the pid */

	struct followed_file followed;
	struct buffer unread; /* a line whose end has yet to be written */
	struct arena texts;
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

/* A JIT lists a function before it runs, so one look for each new address is enough. */
static const struct symbol *find_followed_symbol(struct symbolizer *symbolizer, u64 address)
{
	struct coming_map_symbolizer *map = (struct coming_map_symbolizer *)symbolizer;
	struct buffer *unread = &map->unread;
	bool restarted;

	GUARD(&map->names.lock);

	size_t start = unread->size, end;

	warnings_add_error(symbolizer->pool->warnings,
			   followed_file_read(&map->followed, PERF_MAP_LIMIT, unread, &restarted));
	if (restarted)
		late_symbols_discard(&map->names);
	else
		start = 0;
	end = unread->size;
	while (end > start && unread->data[end - 1] != '\n' && unread->data[end - 1] != '\r')
		end--;
	if (end > start)
		add_lines(
			map, map->followed.path,
			(struct bytes){ arena_copy(&map->texts, unread->data + start, end - start),
					end - start });
	if (end) {
		unread->size -= end;
		memmove(unread->data, unread->data + end, unread->size);
	}
	return late_symbol_at(symbolizer, &map->names, address);
}

static void release(struct symbolizer *symbolizer)
{
	struct coming_map_symbolizer *map = (struct coming_map_symbolizer *)symbolizer;

	late_symbols_free(&map->names);
	free(map->followed.path);
	buffer_free(&map->unread);
	arena_free(&map->texts);
}

struct symbolizer *symbolizer_for_followed_map(struct symbolizer_pool *pool, s32 pid)
{
	static const struct symbolizer_kind kind = { .symbol = find_followed_symbol,
						     .release = release };

	pthread_mutex_lock(&pool->lock);
	struct coming_map_symbolizer *map = symbolizer_new(pool, &kind, sizeof(*map));
	pthread_mutex_unlock(&pool->lock);

	map->followed.path = finder_find_perf_map(pool->finder, pid);
	return &map->symbolizer;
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
