/* Names in the core kernel, from a vmlinux or a kallsyms that is shown to be the recorded one. */
#include "symbols/kernel_symbolizer.h"

#include "base/built_with.h"
#include "base/sort.h"

static const char *remedy(const struct kernel_symbolizer *kernel)
{
	return kernel->recorded.is_guest
		       ? "give --guestkallsyms a copy of /proc/kallsyms that root made in the guest"
		       : "give --kallsyms a copy of /proc/kallsyms that root made on the recording "
			 "machine";
}

/* See early_kallsyms.h. */
static bool take_early_text(struct symbolizer_pool *pool, const char *path,
			    struct file_content *text)
{
	GUARD(&pool->lock);
	if (!pool->early_kallsyms.bytes.size || strcmp(path, RUNNING_KALLSYMS))
		return false;
	*text = pool->early_kallsyms;
	pool->early_kallsyms = (struct file_content){ 0 };
	return true;
}

static struct error *read_source(struct kernel_symbolizer *kernel, struct kallsyms_source *source)
{
	enum kallsyms_kind kind = source->place.kind;
	const char *path = source->place.path;
	bool may_be_stream = kind == KALLSYMS_GIVEN || kind == KALLSYMS_RUNNING;
	bool is_same_build =
		kernel->build_id.size && (kind == KALLSYMS_CACHED || kind == KALLSYMS_RUNNING);

	if (!BUILT_WITH(desk_flags) ||
	    !take_early_text(kernel->symbolizer.pool, path, &source->text))
		TRY(may_be_stream ? file_read(path, KALLSYMS_LIMIT, &source->text)
				  : file_read_regular(path, KALLSYMS_LIMIT, &source->text));
	if (kind == KALLSYMS_CACHED && !kernel->recorded.reference_address)
		return error_new("%s: may be of another boot, and the recording does not hold the "
				 "kernel's address",
				 path);
	TRY(kallsyms_parse(path, source->text.bytes, &source->table));
	if (kind == KALLSYMS_GIVEN || kind == KALLSYMS_SYSROOT)
		vec_for_each(module, &kernel->loaded_modules)
			kallsyms_expect_module(&source->table, *module);
	return error_wrap(
		match_kallsyms(&kernel->recorded, &source->table, is_same_build, &source->slide),
		"%s", path);
}

static void find_sources(struct kernel_symbolizer *kernel)
{
	struct kallsyms_path places[MAX_KALLSYMS_PATHS];

	if (!once_begin(&kernel->sources_found))
		return;
	kernel->source_count =
		finder_find_kallsyms(kernel->symbolizer.pool->finder, &kernel->build_id, places);
	for (size_t i = 0; i < kernel->source_count; i++)
		kernel->sources[i].place = places[i];
	once_end(&kernel->sources_found);
}

static bool is_usable(struct kernel_symbolizer *kernel, struct kallsyms_source *source)
{
	if (once_begin(&source->read)) {
		source->refusal = read_source(kernel, source);
		once_end(&source->read);
	}
	return !source->refusal;
}

const struct kallsyms_source *kernel_kallsyms(struct kernel_symbolizer *kernel,
					      enum kallsyms_kind kind)
{
	find_sources(kernel);
	for (size_t i = 0; i < kernel->source_count; i++)
		if (kernel->sources[i].place.kind == kind && is_usable(kernel, &kernel->sources[i]))
			return &kernel->sources[i];
	return NULL;
}

bool kernel_warn_of_refusal(struct kernel_symbolizer *kernel)
{
	find_sources(kernel);
	for (size_t i = 0; i < kernel->source_count; i++) {
		if (!is_usable(kernel, &kernel->sources[i])) {
			warnings_add(kernel->symbolizer.pool->warnings, "%s; %s",
				     kernel->sources[i].refusal->message, remedy(kernel));
			return true;
		}
	}
	return false;
}

static const struct binary *find_vmlinux(struct symbolizer *symbolizer)
{
	struct kernel_symbolizer *kernel = (struct kernel_symbolizer *)symbolizer;

	if (once_begin(&kernel->vmlinux_found)) {
		struct binary_query query = { BINARY_KERNEL, KERNEL_PATH, kernel->build_id };

		kernel->vmlinux = finder_find(symbolizer->pool->finder, &query);

		const struct elf_file *file = binary_symbol_file(kernel->vmlinux);

		if (file)
			kernel->vmlinux_refusal = error_wrap(
				match_vmlinux(&kernel->recorded, kernel->vmlinux,
					      kernel->build_id.size, &kernel->vmlinux_slide),
				"%s", file->path);
		kernel->vmlinux_matches = file && !kernel->vmlinux_refusal;
		once_end(&kernel->vmlinux_found);
	}
	return kernel->vmlinux;
}

static bool warn_of_refused_vmlinux(struct kernel_symbolizer *kernel)
{
	struct warnings *warnings = kernel->symbolizer.pool->warnings;
	const struct binary *vmlinux = find_vmlinux(&kernel->symbolizer);
	const char *given = finder_paths(kernel->symbolizer.pool->finder)->vmlinux;

	if (kernel->vmlinux_refusal)
		warnings_add(warnings, "%s; %s", kernel->vmlinux_refusal->message, remedy(kernel));
	else if (vmlinux->complaint)
		warnings_add(warnings, "%s", vmlinux->complaint);
	else if (given && !kernel->vmlinux_matches)
		warnings_add(warnings,
			     "%s: %s; give the vmlinux of the build tree, or --%skallsyms", given,
			     vmlinux->image ? "has no symbol table" : "not found",
			     kernel->recorded.is_guest ? "guest" : "");
	else
		return false;
	return true;
}

static bool use_vmlinux(struct kernel_symbolizer *kernel)
{
	const struct binary *vmlinux = find_vmlinux(&kernel->symbolizer);

	if (!kernel->vmlinux_matches)
		return false;
	binary_symbols_read(&kernel->vmlinux_symbols, vmlinux, kernel->symbolizer.pool->warnings);
	shown_symbols_init(&kernel->shown, &kernel->vmlinux_symbols.table);
	kernel->slide = kernel->vmlinux_slide;
	return true;
}

static void warn_if_cut(struct kernel_symbolizer *kernel, const struct kallsyms_source *source)
{
	u64 end;

	if (source->table.last_module == INTERNER_ABSENT &&
	    !kallsyms_address(&source->table, "_etext", &end))
		warnings_add(
			kernel->symbolizer.pool->warnings,
			"%s: is cut short before _etext, so the code after its last line has no "
			"names; %s",
			source->place.path, remedy(kernel));
}

static bool use_kallsyms(struct kernel_symbolizer *kernel)
{
	find_sources(kernel);
	for (size_t i = 0; i < kernel->source_count; i++) {
		if (is_usable(kernel, &kernel->sources[i])) {
			shown_symbols_init(&kernel->shown, &kernel->sources[i].table.core);
			kernel->slide = kernel->sources[i].slide;
			warn_if_cut(kernel, &kernel->sources[i]);
			return true;
		}
	}
	return false;
}

static bool use_attached(struct kernel_symbolizer *kernel)
{
	kernel->attached =
		(struct attached_symbols){ KERNEL_PATH, kernel->recorded.reference_address,
					   kernel->build_id };
	return attached_symbols_load(symbolizer_attachments(&kernel->symbolizer),
				     &kernel->attached);
}

/* A file that the user gave is not quietly replaced by another. */
static void load(struct symbolizer *symbolizer)
{
	struct kernel_symbolizer *kernel = (struct kernel_symbolizer *)symbolizer;
	const struct search_paths *paths = finder_paths(symbolizer->pool->finder);

	if (paths->kallsyms && !use_kallsyms(kernel))
		kernel_warn_of_refusal(kernel);
	if (paths->vmlinux && !warn_of_refused_vmlinux(kernel) && !kernel->shown.table)
		use_vmlinux(kernel);
	if (paths->kallsyms || paths->vmlinux || use_vmlinux(kernel) || use_attached(kernel) ||
	    use_kallsyms(kernel))
		return;
	if (kernel_warn_of_refusal(kernel) || warn_of_refused_vmlinux(kernel))
		return;
	warnings_add(symbolizer->pool->warnings,
		     kernel->recorded.is_guest ? "a guest's kernel has no symbols; %s, or give "
						 "--guestvmlinux or --guestmount"
					       : "/proc/kallsyms: this machine does not run the "
						 "recorded kernel; %s, or give --vmlinux",
		     remedy(kernel));
}

static const struct symbol *find_symbol(struct symbolizer *symbolizer, u64 address)
{
	struct kernel_symbolizer *kernel = (struct kernel_symbolizer *)symbolizer;

	if (kernel->attached.is_used)
		return attached_symbol_at(symbolizer, &kernel->attached, address);
	return shown_symbol_at(symbolizer, &kernel->shown, address - kernel->slide, address);
}

static bool elf_address(struct symbolizer *symbolizer, u64 offset, u64 *address)
{
	struct kernel_symbolizer *kernel = (struct kernel_symbolizer *)symbolizer;

	*address = offset - kernel->vmlinux_slide;
	return kernel->vmlinux_matches;
}

static void release(struct symbolizer *symbolizer)
{
	struct kernel_symbolizer *kernel = (struct kernel_symbolizer *)symbolizer;

	for (size_t i = 0; i < kernel->source_count; i++) {
		free(kernel->sources[i].place.path);
		file_release(&kernel->sources[i].text);
		kallsyms_free(&kernel->sources[i].table);
		error_free(kernel->sources[i].refusal);
	}
	vec_free(&kernel->loaded_modules);
	map_free(&kernel->unmapped_modules);
	error_free(kernel->vmlinux_refusal);
	binary_symbols_free(&kernel->vmlinux_symbols);
	late_symbols_free(&kernel->attached.known);
	shown_symbols_free(&kernel->shown);
}

static struct kernel_symbolizer *kernel_new(struct symbolizer_pool *pool)
{
	static const struct symbolizer_kind kind = { .is_kernel = true,
						     .load = load,
						     .symbol = find_symbol,
						     .binary = find_vmlinux,
						     .elf_address = elf_address,
						     .release = release };
	struct kernel_symbolizer *kernel = symbolizer_new(pool, &kind, sizeof(*kernel));
	const struct origin *origin = finder_origin(pool->finder);

	kernel->build_id = origin->kernel_build_id;
	kernel->recorded.arch = origin->arch;
	kernel->recorded.is_guest = origin->is_guest;
	return kernel;
}

struct symbolizer *assumed_kernel(struct symbolizer_pool *pool)
{
	if (!pool->assumed_kernel)
		pool->assumed_kernel = &kernel_new(pool)->symbolizer;
	return pool->assumed_kernel;
}

struct symbolizer *symbolizer_for_kernel(struct symbolizer_pool *pool,
					 const struct build_id *build_id, const char *reference,
					 u64 reference_address)
{
	pthread_mutex_lock(&pool->lock);
	struct kernel_symbolizer *kernel = kernel_new(pool);
	pthread_mutex_unlock(&pool->lock);

	if (build_id && build_id->size)
		kernel->build_id = *build_id;
	if (reference && *reference) {
		kernel->recorded.reference = arena_strdup(&kernel->symbolizer.arena, reference);
		kernel->recorded.reference_address = reference_address;
	}
	return &kernel->symbolizer;
}

void symbolizer_set_kernel_end(struct symbolizer *kernel, u64 end)
{
	((struct kernel_symbolizer *)kernel)->recorded.end = end;
}

void symbolizer_add_loaded_module(struct symbolizer *kernel, const char *path)
{
	AUTO_FREE char *name = kernel_module_name(path);

	vec_push(&((struct kernel_symbolizer *)kernel)->loaded_modules,
		 arena_printf(&kernel->arena, "[%s]", name));
}

/* The run of one module's symbols that holds `address`. */
static const char *module_run_at(const struct kallsyms *table, u64 address, u64 *start, u64 *size)
{
	const struct module_symbol *symbols = table->module_symbols.items;
	size_t first = vec_count_keys_up_to(&table->module_symbols, address);

	if (!first--)
		return NULL;

	u32 module = symbols[first].module;
	size_t last = first;

	while (first && symbols[first - 1].module == module)
		first--;
	while (last + 1 < table->module_symbols.count && symbols[last + 1].module == module)
		last++;
	*start = symbols[first].entry.start;
	*size = MIN(symbols[last].entry.end, kallsyms_guessed_end(symbols[last].entry.start)) -
		*start;
	return address - *start < *size ? (const char *)table->modules.keys.items[module].data
					: NULL;
}

const char *symbolizer_module_at(struct symbolizer *kernel, u64 address, u64 *start, u64 *size)
{
	static const enum kallsyms_kind of_this_boot[] = { KALLSYMS_GIVEN, KALLSYMS_SYSROOT,
							   KALLSYMS_RUNNING };
	struct kernel_symbolizer *own = (struct kernel_symbolizer *)kernel;

	if (symbolizer_symbol(kernel, address))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(of_this_boot); i++) {
		const struct kallsyms_source *source = kernel_kallsyms(own, of_this_boot[i]);
		const char *name = source && !source->slide
					   ? module_run_at(&source->table, address, start, size)
					   : NULL;

		if (name) {
			pthread_mutex_lock(&kernel->lock);
			map_put(&own->unmapped_modules, *start, (void *)source);
			pthread_mutex_unlock(&kernel->lock);
			return name;
		}
	}
	return NULL;
}

const struct kallsyms_source *kernel_unmapped_module(struct kernel_symbolizer *kernel, u64 start)
{
	GUARD(&kernel->symbolizer.lock);
	return map_get(&kernel->unmapped_modules, start);
}
