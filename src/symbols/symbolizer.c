/* What is the same for all kinds of symbolizer: doing work once, demangling, and source lines. */
#include "symbols/symbolizer.h"
#include "symbols/kind.h"

struct symbolizer_pool *symbolizer_pool_new(struct finder *finder,
					    const struct symbol_options *options,
					    struct warnings *warnings)
{
	struct symbolizer_pool *pool = NEW(struct symbolizer_pool);

	pool->finder = finder;
	pool->options = *options;
	pool->warnings = warnings;
	pthread_mutex_init(&pool->lock, NULL);
	return pool;
}

static void symbolizer_free(struct symbolizer *symbolizer)
{
	symbolizer->kind->release(symbolizer);
	if (symbolizer->source)
		source_index_free(symbolizer->source);
	shared_map_free(&symbolizer->demangled);
	arena_free(&symbolizer->arena);
	pthread_mutex_destroy(&symbolizer->lock);
	free(symbolizer);
}

void symbolizer_pool_free(struct symbolizer_pool *pool)
{
	if (!pool)
		return;
	vec_for_each(symbolizer, &pool->symbolizers)
		symbolizer_free(*symbolizer);
	vec_free(&pool->symbolizers);
	map_free(&pool->by_binary);
	map_free(&pool->by_pid);
	file_release(&pool->early_kallsyms);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

void symbolizer_prepare_symbols(struct symbolizer *symbolizer)
{
	if (once_begin(&symbolizer->loaded)) {
		if (symbolizer->kind->load)
			symbolizer->kind->load(symbolizer);
		once_end(&symbolizer->loaded);
	}
}

const struct symbol *symbolizer_symbol(struct symbolizer *symbolizer, u64 offset)
{
	symbolizer_prepare_symbols(symbolizer);
	return symbolizer->kind->symbol(symbolizer, offset);
}

const struct binary *symbolizer_binary(struct symbolizer *symbolizer)
{
	return symbolizer->kind->binary ? symbolizer->kind->binary(symbolizer) : NULL;
}

bool symbolizer_elf_address(struct symbolizer *symbolizer, u64 offset, u64 *address)
{
	return symbolizer_binary(symbolizer) &&
	       symbolizer->kind->elf_address(symbolizer, offset, address);
}

static const struct elf_file *open_companion(void *finder, const struct elf_file *referrer,
					     const char *path, const struct build_id *build_id)
{
	return finder_find_companion(finder, referrer, path, build_id);
}

struct source_index *symbolizer_source_index(struct symbolizer *symbolizer)
{
	if (once_begin(&symbolizer->source_opened)) {
		const struct binary *binary = symbolizer_binary(symbolizer);

		if (binary && binary->debug)
			symbolizer->source = source_index_new(binary->debug, open_companion,
							      symbolizer->pool->finder,
							      symbolizer->pool->warnings);
		if (symbolizer->source && binary->image)
			source_index_set_image(symbolizer->source, binary->image);
		if (binary)
			go_source_open(&symbolizer->go_source, binary->image);
		once_end(&symbolizer->source_opened);
	}
	return symbolizer->source;
}

void symbolizer_prepare_source(struct symbolizer *symbolizer, unsigned step)
{
	if (symbolizer_source_index(symbolizer))
		source_index_prepare(symbolizer->source, step);
}

static const char *function_as_shown(struct symbolizer *symbolizer, const char *function)
{
	if (!function || !wants_demangling(symbolizer, function))
		return function;

	char *shown = shared_map_get(&symbolizer->demangled, (uintptr_t)function);

	if (shown)
		return shown;

	CLEANUP(buffer_free) struct buffer space = { 0 };
	const char *name = name_as_shown(symbolizer, function, &space);

	GUARD(&symbolizer->lock);
	shown = shared_map_get(&symbolizer->demangled, (uintptr_t)function);
	if (!shown) {
		shown = arena_strdup(&symbolizer->arena, name);
		shared_map_add(&symbolizer->demangled, (uintptr_t)function, shown);
	}
	return shown;
}

static bool jitted_line(struct symbolizer *symbolizer, u64 offset, struct source_frame *place)
{
	const struct symbol *symbol = symbolizer_symbol(symbolizer, offset);

	*place = (struct source_frame){ .function = symbol ? symbol->name : NULL };
	return symbolizer->kind->line(symbolizer, offset, &place->file, &place->line);
}

/* False unless the file has lines of some kind, and holds the offset. */
static bool source_address(struct symbolizer *symbolizer, u64 offset, u64 *address)
{
	return (symbolizer_source_index(symbolizer) || symbolizer->go_source.table.count) &&
	       symbolizer->kind->elf_address(symbolizer, offset, address);
}

size_t symbolizer_source_frames(struct symbolizer *symbolizer, u64 offset,
				struct source_frame *frames, size_t limit)
{
	u64 address;

	if (symbolizer->kind->line)
		return limit && jitted_line(symbolizer, offset, frames);
	if (!source_address(symbolizer, offset, &address))
		return 0;

	struct source_index *dwarf = symbolizer->source;
	size_t count = dwarf ? source_index_frames(dwarf, address, frames, limit) : 0;

	for (size_t i = 0; i < count; i++)
		frames[i].function = function_as_shown(symbolizer, frames[i].function);
	return count ?: go_source_frames(&symbolizer->go_source, address, frames, limit);
}

bool symbolizer_source_line(struct symbolizer *symbolizer, u64 offset, struct source_frame *place)
{
	u64 address;

	if (symbolizer->kind->line)
		return jitted_line(symbolizer, offset, place);
	return source_address(symbolizer, offset, &address) &&
	       ((symbolizer->source && source_index_line(symbolizer->source, address, place)) ||
		go_source_line(&symbolizer->go_source, address, place));
}
