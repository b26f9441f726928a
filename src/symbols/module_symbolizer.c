/* Names in a kernel module, from a kallsyms of the recorded boot or from the module's file. */
#include "symbols/attached_symbols.h"
#include "symbols/kernel_symbolizer.h"
#include "symbols/module_layout.h"

/* The most padding that compilers put before the first function. */
#define FUNCTION_PREFIX_LIMIT 64

struct module_symbolizer {
	struct symbolizer symbolizer;
	struct kernel_symbolizer *kernel;
	struct binary_query query;
	char *name;
	u64 start, size;

	struct once file_found;
	const struct binary *binary;
	module_layout layout;

	struct binary_symbols
		symbols; /* run-time addresses if from a kallsyms, else ELF addresses */
	bool named_by_kallsyms;
	struct attached_symbols attached;
	const char *other_boot; /* a kallsyms that has the module somewhere else */
	const char *cut_copy;   /* a kallsyms that stops short in the module's symbols */
	struct shown_symbols shown;
};

static const struct binary *find_file(struct symbolizer *symbolizer)
{
	struct module_symbolizer *module = (struct module_symbolizer *)symbolizer;

	if (once_begin(&module->file_found)) {
		const struct binary *binary = finder_find(symbolizer->pool->finder, &module->query);
		const struct elf_file *file = binary->image ? binary->image : binary->debug;

		if (file && !kernel_unmapped_module(module->kernel, module->start))
			module_layout_read(file, module->start, &module->layout);
		module->binary = binary;
		once_end(&module->file_found);
	}
	return module->binary;
}

static bool use_file(struct module_symbolizer *module)
{
	const struct binary *binary = find_file(&module->symbolizer);

	if (!binary_symbol_file(binary) || !module->layout.count)
		return false;
	binary_symbols_read(&module->symbols, binary, module->symbolizer.pool->warnings);
	return true;
}

/* Modules start at a page, so another boot moves the first function by whole pages. */
static bool starts_as_recorded(const struct module_symbolizer *module,
			       const struct kallsyms_source *source, u32 id)
{
	for (size_t i = 0; i < source->table.module_symbols.count; i++) {
		const struct module_symbol *symbol = &source->table.module_symbols.items[i];
		u64 first = symbol->entry.start, distance = first - module->start;

		if (symbol->module != id || !(symbol->entry.traits & SYMBOL_TYPED))
			continue;

		bool follows_stubs = module->start % SMALLEST_PAGE == 0 &&
				     first % SMALLEST_PAGE > FUNCTION_PREFIX_LIMIT;

		return distance < SMALLEST_PAGE ||
		       (follows_stubs && !source->slide && distance < module->size);
	}
	return false;
}

static bool use_kallsyms(struct module_symbolizer *module, const struct kallsyms_source *source)
{
	AUTO_FREE char *owner = xasprintf("[%s]", module->name);
	u32 id = source ? interner_find(&source->table.modules, owner, strlen(owner))
			: INTERNER_ABSENT;
	u64 end = module->start + MIN(module->size, UINT64_MAX - module->start);

	if (id == INTERNER_ABSENT)
		return false;
	if (!kallsyms_has_whole_module(&source->table, id)) {
		module->cut_copy = source->place.path;
		return false;
	}
	if (source != kernel_unmapped_module(module->kernel, module->start) &&
	    !starts_as_recorded(module, source, id)) {
		module->other_boot = source->place.path;
		return false;
	}
	for (size_t i = 0; i < source->table.module_symbols.count; i++) {
		const struct module_symbol *symbol = &source->table.module_symbols.items[i];
		struct symbol_entry entry = symbol->entry;

		if (symbol->module != id)
			continue;
		entry.end =
			MIN(entry.end, entry.start < end ? end : kallsyms_guessed_end(entry.start));
		vec_push(&module->symbols.table.entries, entry);
	}
	symbol_table_finish(&module->symbols.table);
	module->named_by_kallsyms = true;
	return true;
}

static bool use_kallsyms_of_kind(struct module_symbolizer *module, enum kallsyms_kind kind)
{
	return use_kallsyms(module, kernel_kallsyms(module->kernel, kind));
}

static bool use_attached(struct module_symbolizer *module)
{
	module->attached = (struct attached_symbols){ module->query.path, module->start,
						      module->query.build_id };
	return attached_symbols_load(symbolizer_attachments(&module->symbolizer),
				     &module->attached);
}

static bool was_rebuilt_and_reloaded(const struct module_symbolizer *module)
{
	struct build_id running = running_module_build_id(module->name);

	return running.size && module->query.build_id.size &&
	       !build_id_equal(&running, &module->query.build_id);
}

/*
 * A module can be rebuilt and come back at the same address. So a file with the recorded build id
 * goes before the tables that were not handed to us, and the cached table, the oldest, goes last.
 */
static bool use_best_source(struct module_symbolizer *module)
{
	return use_kallsyms(module, kernel_unmapped_module(module->kernel, module->start)) ||
	       use_kallsyms_of_kind(module, KALLSYMS_GIVEN) || use_attached(module) ||
	       (module->query.build_id.size && use_file(module)) ||
	       use_kallsyms_of_kind(module, KALLSYMS_SYSROOT) ||
	       (!was_rebuilt_and_reloaded(module) &&
		use_kallsyms_of_kind(module, KALLSYMS_RUNNING)) ||
	       use_file(module) ||
	       (!module->binary->complaint && use_kallsyms_of_kind(module, KALLSYMS_CACHED));
}

static void load(struct symbolizer *symbolizer)
{
	struct module_symbolizer *module = (struct module_symbolizer *)symbolizer;
	struct warnings *warnings = symbolizer->pool->warnings;

	if (use_best_source(module))
		shown_symbols_init(&module->shown, &module->symbols.table);
	else if (module->binary->complaint)
		warnings_add(warnings, "%s", module->binary->complaint);
	else if (module->cut_copy)
		warnings_add(
			warnings,
			"%s: seems cut short within the symbols of module %s; copy it again, or "
			"give --symfs with the module's file",
			module->cut_copy, module->name);
	else if (module->other_boot)
		warnings_add(warnings,
			     "%s: has module %s at another address, so it is of another boot; give "
			     "%s",
			     module->other_boot, module->name,
			     module->kernel->recorded.is_guest
				     ? "--guestkallsyms of the recorded boot"
				     : "--kallsyms of the recorded boot, or --symfs with the "
				       "module's file");
	else if (!kernel_warn_of_refusal(module->kernel) && module->binary->image)
		warnings_add(warnings, "%s: %s; give --kallsyms of the recorded boot",
			     module->binary->image->path,
			     module->layout.count ? "has no symbol table"
						  : "does not tell where the kernel put its code");
}

static const struct symbol *find_symbol(struct symbolizer *symbolizer, u64 offset)
{
	struct module_symbolizer *module = (struct module_symbolizer *)symbolizer;
	u64 address = offset;

	if (module->attached.is_used)
		return attached_symbol_at(symbolizer, &module->attached, offset);
	if (!module->named_by_kallsyms && !module_layout_address(&module->layout, offset, &address))
		return NULL;
	return shown_symbol_at(symbolizer, &module->shown, address, offset);
}

/* Where the layout is not certain, a name that kallsyms and the file share tells the place. */
static bool elf_address(struct symbolizer *symbolizer, u64 offset, u64 *address)
{
	struct module_symbolizer *module = (struct module_symbolizer *)symbolizer;

	if (module_layout_address(&module->layout, offset, address))
		return true;

	const struct symbol *symbol = symbolizer_symbol(symbolizer, offset);

	return symbol && binary_function_address(find_file(symbolizer), symbol->name,
						 offset - symbol->start, address);
}

static void release(struct symbolizer *symbolizer)
{
	struct module_symbolizer *module = (struct module_symbolizer *)symbolizer;

	free(module->name);
	vec_free(&module->layout);
	binary_symbols_free(&module->symbols);
	late_symbols_free(&module->attached.known);
	shown_symbols_free(&module->shown);
}

struct symbolizer *symbolizer_for_kernel_module(struct symbolizer_pool *pool,
						struct symbolizer *kernel, const char *path,
						const struct build_id *build_id, u64 start,
						u64 size)
{
	static const struct symbolizer_kind kind = { .is_kernel = true,
						     .load = load,
						     .symbol = find_symbol,
						     .binary = find_file,
						     .elf_address = elf_address,
						     .release = release };

	pthread_mutex_lock(&pool->lock);
	struct module_symbolizer *module = symbolizer_new(pool, &kind, sizeof(*module));
	module->kernel = (struct kernel_symbolizer *)(kernel ? kernel : assumed_kernel(pool));
	pthread_mutex_unlock(&pool->lock);

	module->query = (struct binary_query){ BINARY_KERNEL_MODULE,
					       arena_strdup(&module->symbolizer.arena, path) };
	if (build_id)
		module->query.build_id = *build_id;
	module->name = kernel_module_name(path);
	module->start = start;
	module->size = size;
	return &module->symbolizer;
}
