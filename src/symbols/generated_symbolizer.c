/* Names for code that no file holds: that of a JIT compiler, and BPF programs. */
#include <errno.h>

#include "base/file.h"
#include "base/sort.h"
#include "symbols/earlier_map.h"
#include "symbols/kind.h"
#include "symbols/perf_map.h"
#include "symbols/symbolizer.h"

struct generated_symbolizer {
	struct symbolizer symbolizer;
	s32 pid;
	struct file_content map;
	struct symbol_table table;
	struct shown_symbols shown;
};

static struct error *read_map(struct generated_symbolizer *generated)
{
	struct finder *finder = generated->symbolizer.pool->finder;
	const struct attachment *attached =
		attachments_find(finder_origin(finder)->attachments, ATTACHMENT_JIT_MAP,
				 &(u64){ (u32)generated->pid });

	if (attached)
		return perf_map_parse(attached->name, attached->content, &generated->table);

	AUTO_FREE char *path = finder_find_perf_map(finder, generated->pid);

	if (path)
		TRY(file_read_regular(path, PERF_MAP_LIMIT, &generated->map));
	return generated->map.bytes.size
		       ? perf_map_parse(path, generated->map.bytes, &generated->table)
		       : NULL;
}

static void load_map(struct symbolizer *symbolizer)
{
	struct generated_symbolizer *generated = (struct generated_symbolizer *)symbolizer;
	struct error *error = read_map(generated);

	if (error && error->system_code == ENOENT)
		error_free(error);
	else
		warnings_add_error(symbolizer->pool->warnings, error);
	shown_symbols_init(&generated->shown, &generated->table);
}

static void load_given(struct symbolizer *symbolizer)
{
	struct generated_symbolizer *generated = (struct generated_symbolizer *)symbolizer;

	shown_symbols_init(&generated->shown, &generated->table);
}

static const struct symbol *find_symbol(struct symbolizer *symbolizer, u64 address)
{
	return shown_symbol_at(symbolizer, &((struct generated_symbolizer *)symbolizer)->shown,
			       address, address);
}

static void release(struct symbolizer *symbolizer)
{
	struct generated_symbolizer *generated = (struct generated_symbolizer *)symbolizer;

	shown_symbols_free(&generated->shown);
	symbol_table_free(&generated->table);
	file_release(&generated->map);
}

struct symbolizer *symbolizer_for_jit(struct symbolizer_pool *pool, s32 pid)
{
	static const struct symbolizer_kind kind = { .load = load_map,
						     .symbol = find_symbol,
						     .release = release };
	const struct attachments *attachments = finder_origin(pool->finder)->attachments;

	if (attachments && attachments->is_live &&
	    !attachments_find(attachments, ATTACHMENT_JIT_MAP, &(u64){ (u32)pid }))
		return symbolizer_for_followed_map(pool, pid);

	GUARD(&pool->lock);
	struct generated_symbolizer *generated = map_get(&pool->by_pid, (u32)pid);
	if (!generated) {
		generated = symbolizer_new(pool, &kind, sizeof(*generated));
		generated->pid = pid;
		map_put(&pool->by_pid, (u32)pid, generated);
	}
	return &generated->symbolizer;
}

bool symbolizer_map_covers(struct symbolizer *symbolizer, u64 start, u64 last)
{
	if (symbolizer->kind->symbol != find_symbol)
		return false;
	symbolizer_prepare_symbols(symbolizer);

	const struct symbol_table *table = &((struct generated_symbolizer *)symbolizer)->table;
	size_t count = vec_count_keys_up_to(&table->ranges, last);

	/* Gaps lie between symbols, so any boundary in the range is also one of a symbol. */
	return count && (table->ranges.items[count - 1].start > start ||
			 table->ranges.items[count - 1].entry != NO_SYMBOL_ENTRY);
}

struct symbolizer *symbolizer_for_earlier_map(struct symbolizer_pool *pool, const char *path,
					      struct bytes text)
{
	static const struct symbolizer_kind kind = { .load = load_given,
						     .symbol = find_symbol,
						     .release = release };

	pthread_mutex_lock(&pool->lock);
	struct generated_symbolizer *generated = symbolizer_new(pool, &kind, sizeof(*generated));
	pthread_mutex_unlock(&pool->lock);

	if (text.size)
		warnings_add_error(pool->warnings, perf_map_parse(path, text, &generated->table));
	else
		warnings_add(
			pool->warnings,
			"%s: is of a later program with that pid, so the code that an earlier one "
			"generated has no names; record each on its own",
			path);
	return &generated->symbolizer;
}

struct symbolizer *symbolizer_for_one_symbol(struct symbolizer_pool *pool, const char *name,
					     u64 start, u64 size)
{
	static const struct symbolizer_kind kind = {
		.is_kernel = true, .load = load_given, .symbol = find_symbol, .release = release
	};

	pthread_mutex_lock(&pool->lock);
	struct generated_symbolizer *generated = symbolizer_new(pool, &kind, sizeof(*generated));
	pthread_mutex_unlock(&pool->lock);

	vec_push(&generated->table.entries,
		 (struct symbol_entry){ start, start + MIN(size, UINT64_MAX - start),
					arena_strdup(&generated->symbolizer.arena, name),
					.traits = SYMBOL_SIZED });
	symbol_table_finish(&generated->table);
	return &generated->symbolizer;
}
