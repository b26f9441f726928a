/* What is the same for all kinds of namer: doing work once, demangling, and source lines. */
#include "symbols/demangle.h"
#include "symbols/private.h"

struct naming *naming_new(struct finder *finder, const struct naming_options *options,
			  struct notes *notes)
{
	struct naming *naming = NEW(struct naming);

	naming->finder = finder;
	naming->options = *options;
	naming->notes = notes;
	pthread_mutex_init(&naming->lock, NULL);
	return naming;
}

static void namer_free(struct namer *namer)
{
	namer->kind->release(namer);
	if (namer->source)
		source_index_free(namer->source);
	map_free(&namer->demangled);
	arena_free(&namer->arena);
	pthread_mutex_destroy(&namer->lock);
	free(namer);
}

void naming_free(struct naming *naming)
{
	if (!naming)
		return;
	vec_for_each(namer, &naming->namers)
		namer_free(*namer);
	vec_free(&naming->namers);
	map_free(&naming->by_binary);
	map_free(&naming->by_pid);
	pthread_mutex_destroy(&naming->lock);
	free(naming);
}

void *namer_new(struct naming *naming, const struct namer_kind *kind, size_t size)
{
	struct namer *namer = xcalloc(1, size);

	namer->kind = kind;
	namer->naming = naming;
	pthread_mutex_init(&namer->lock, NULL);
	vec_push(&naming->namers, namer);
	return namer;
}

static bool wants_demangling(const struct namer *namer, const char *name)
{
	const struct naming_options *options = &namer->naming->options;

	return may_be_mangled(name) &&
	       (namer->kind->is_kernel ? options->demangle_kernel : !options->no_demangle);
}

/* `name` itself, or its readable form in `space`. */
static const char *name_as_shown(const struct namer *namer, const char *name, struct buffer *space)
{
	if (wants_demangling(namer, name) &&
	    demangle(name, namer->naming->options.parameter_lists, space))
		return buffer_text(space);
	return name;
}

void shown_symbols_init(struct shown_symbols *shown, const struct symbol_table *table)
{
	shown->table = table;
	shown->by_entry = xcalloc(table->entries.count + 1, sizeof(*shown->by_entry));
}

void shown_symbols_free(struct shown_symbols *shown)
{
	free((void *)shown->by_entry);
}

/* Demangles outside the lock. If two threads do, the first to finish makes the symbol. */
static const struct symbol *show(struct namer *namer, struct shown_symbols *shown, u32 index,
				 u64 shift)
{
	const struct symbol_entry *entry = &shown->table->entries.items[index];
	struct bytes raw = symbol_table_name(shown->table, index);
	u64 end = entry->end;

	if (shown->refine)
		shown->refine(namer, index, &raw, &end);

	AUTO_FREE char *whole = xstrndup(raw.size ? (const char *)raw.data : "", raw.size);
	CLEANUP(buffer_free) struct buffer space = { 0 };
	const char *name = name_as_shown(namer, whole, &space);

	pthread_mutex_lock(&namer->lock);
	const struct symbol *symbol = atomic_load(&shown->by_entry[index]);
	if (!symbol) {
		struct symbol made = { arena_strdup(&namer->arena, name), entry->start + shift,
				       end - entry->start };

		symbol = arena_copy(&namer->arena, &made, sizeof(made));
		atomic_store(&shown->by_entry[index], symbol);
	}
	pthread_mutex_unlock(&namer->lock);
	return symbol;
}

const struct symbol *shown_symbol_at(struct namer *namer, struct shown_symbols *shown, u64 address,
				     u64 offset)
{
	u32 index = shown->table ? symbol_table_find(shown->table, address) : NO_SYMBOL_ENTRY;

	if (index == NO_SYMBOL_ENTRY)
		return NULL;

	const struct symbol *symbol = atomic_load(&shown->by_entry[index]);

	if (!symbol)
		symbol = show(namer, shown, index, offset - address);
	return *symbol->name && address - shown->table->entries.items[index].start < symbol->size
		       ? symbol
		       : NULL;
}

void namer_prepare_symbols(struct namer *namer)
{
	if (once_begin(&namer->loaded)) {
		namer->kind->load(namer);
		once_end(&namer->loaded);
	}
}

const struct symbol *namer_symbol(struct namer *namer, u64 offset)
{
	namer_prepare_symbols(namer);
	return namer->kind->symbol(namer, offset);
}

const struct binary *namer_binary(struct namer *namer)
{
	return namer->kind->binary ? namer->kind->binary(namer) : NULL;
}

bool namer_elf_address(struct namer *namer, u64 offset, u64 *address)
{
	return namer_binary(namer) && namer->kind->elf_address(namer, offset, address);
}

static const struct elf_file *open_companion(void *finder, const struct elf_file *referrer,
					     const char *path, const struct build_id *build_id)
{
	return finder_find_companion(finder, referrer, path, build_id);
}

struct source_index *namer_source_index(struct namer *namer)
{
	if (once_begin(&namer->source_opened)) {
		const struct binary *binary = namer_binary(namer);

		if (binary && binary->debug)
			namer->source =
				source_index_new(binary->debug, open_companion,
						 namer->naming->finder, namer->naming->notes);
		if (namer->source && binary->image)
			source_index_set_image(namer->source, binary->image);
		once_end(&namer->source_opened);
	}
	return namer->source;
}

void namer_prepare_source(struct namer *namer, unsigned step)
{
	if (namer_source_index(namer))
		source_index_prepare(namer->source, step);
}

static const char *function_as_shown(struct namer *namer, const char *function)
{
	if (!function || !wants_demangling(namer, function))
		return function;

	pthread_mutex_lock(&namer->lock);
	char *shown = map_get(&namer->demangled, (uintptr_t)function);
	pthread_mutex_unlock(&namer->lock);
	if (shown)
		return shown;

	CLEANUP(buffer_free) struct buffer space = { 0 };
	const char *name = name_as_shown(namer, function, &space);

	pthread_mutex_lock(&namer->lock);
	shown = map_get(&namer->demangled, (uintptr_t)function);
	if (!shown) {
		shown = arena_strdup(&namer->arena, name);
		map_put(&namer->demangled, (uintptr_t)function, shown);
	}
	pthread_mutex_unlock(&namer->lock);
	return shown;
}

static bool jitted_line(struct namer *namer, u64 offset, struct source_frame *place)
{
	const struct symbol *symbol = namer_symbol(namer, offset);

	*place = (struct source_frame){ .function = symbol ? symbol->name : NULL };
	return jitdump_line_at(namer_jitdump(namer), offset, &place->file, &place->line);
}

size_t namer_source_frames(struct namer *namer, u64 offset, struct source_frame *frames,
			   size_t limit)
{
	u64 address;

	if (namer_jitdump(namer))
		return limit && jitted_line(namer, offset, frames);
	if (!namer_source_index(namer) || !namer->kind->elf_address(namer, offset, &address))
		return 0;

	size_t count = source_index_frames(namer->source, address, frames, limit);

	for (size_t i = 0; i < count; i++)
		frames[i].function = function_as_shown(namer, frames[i].function);
	return count;
}

bool namer_source_line(struct namer *namer, u64 offset, struct source_frame *place)
{
	u64 address;

	if (namer_jitdump(namer))
		return jitted_line(namer, offset, place);
	return namer_source_index(namer) && namer->kind->elf_address(namer, offset, &address) &&
	       source_index_line(namer->source, address, place);
}
