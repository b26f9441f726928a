#include "rewrite/pack.h"

#include <unistd.h>

#include "archive/tar_writer.h"
#include "base/text.h"
#include "finder/cache_store.h"
#include "profile/hits.h"
#include "profile/location_table.h"
#include "symbols/kernel_evidence.h"

#define RECORDING_NAME "perf.data"
#define LARGEST_FUNCTION (4 * MIB)

struct packer {
	struct profile *profile;
	const struct pack_options *options;
	struct pack_summary *summary;
	struct tar_writer *tar;
	struct hits hits;
	const char *cache; /* what goes before the names in the build-id cache */
	struct interner ids;
	string_list entries; /* by id in `ids` */
	struct arena arena;
};

/* Takes over `name`. */
static struct error *add_bytes(struct packer *packer, char *name, struct bytes content)
{
	AUTO_FREE char *owned = name;

	return tar_add_bytes(packer->tar, owned, content);
}

static struct error *add_recording(struct packer *packer)
{
	const char *path = packer->options->recording;

	if (!packer->profile->recording->is_directory)
		return tar_add_file(packer->tar, RECORDING_NAME, path);
	for (int number = -1;; number++) {
		const char *name =
			number < 0 ? "data" : arena_printf(&packer->arena, "data.%d", number);
		const char *file = arena_printf(&packer->arena, "%s/%s", path, name);

		if (number >= 0 && access(file, F_OK))
			return NULL;
		TRY(tar_add_file(packer->tar,
				 arena_printf(&packer->arena, RECORDING_NAME "/%s", name), file));
	}
}

/* The folder of a build id, with its link. One build can be mapped under several paths. */
static struct error *add_cache_entry(struct packer *packer, const char *name,
				     const struct build_id *id, const char **folder)
{
	const char **entry = vec_slot(&packer->entries,
				      interner_add(&packer->ids, id->bytes, sizeof(id->bytes)));
	struct build_id_path link = build_id_path(id);
	AUTO_FREE char *own = cache_entry_name(name, id);

	if (!*entry)
		*entry = arena_strdup(&packer->arena, own);
	*folder = arena_printf(&packer->arena, "%s%s", packer->cache, *entry);
	return tar_add_symlink(packer->tar,
			       arena_printf(&packer->arena, "%s%s", packer->cache, link.text),
			       arena_printf(&packer->arena, "../../%s", *entry));
}

static bool is_in_recording(const struct packer *packer, const struct elf_file *file)
{
	vec_for_each(attachment, &packer->profile->recording->attachments.all)
		if (packer->options->recording && attachment->content.data == file->bytes.data)
			return true;
	return false;
}

static struct error *add_binary(struct packer *packer, const struct binary *binary)
{
	const struct binary_query *query = binary->query;
	const struct elf_file *image = binary->image, *first = image ?: binary->debug;
	const struct elf_file *debug = binary->debug != image ? binary->debug : NULL;
	const char *folder;

	if (!debug && is_in_recording(packer, first))
		return NULL;
	if (!query->build_id.size && packer->options->recording) {
		packer->summary->binaries++;
		TRY(add_bytes(packer, archived_by_path(binary->unique_path), first->bytes));
		return image && debug
			       ? add_bytes(packer, archived_debug_by_path(binary->unique_path),
					   debug->bytes)
			       : NULL;
	}
	if (!first->build_id.size)
		return NULL;
	packer->summary->binaries++;
	TRY(add_cache_entry(packer, query->path, &first->build_id, &folder));
	if (image)
		TRY(add_bytes(
			packer,
			xasprintf("%s/%s", folder, query->kind == BINARY_VDSO ? "vdso" : "elf"),
			image->bytes));
	return debug ? add_bytes(packer, xasprintf("%s/debug", folder), debug->bytes) : NULL;
}

/* Each table keeps its kind, which decides how far it is trusted. The first is also perf's. */
static struct error *add_kallsyms(struct packer *packer, const struct dso *kernel)
{
	struct build_id id = dsos_build_id(&packer->profile->dsos, kernel);
	struct kallsyms_attempt tables[MAX_KALLSYMS_PATHS];
	struct symbolizer *symbolizer = profile_symbolizer(packer->profile, kernel);

	symbolizer_prepare_symbols(symbolizer);
	/* perf cannot use the symbols that a recording carries. */
	if (!packer->options->recording)
		kernel_seek_kallsyms(symbolizer);
	for (size_t i = 0, count = kernel_kallsyms_attempts(symbolizer, tables); i < count; i++) {
		AUTO_FREE char *name = archived_kallsyms(tables[i].kind);
		bool goes_in_cache = id.size && !packer->summary->has_kallsyms;
		const char *folder;

		if (tables[i].refusal || (!goes_in_cache && !packer->options->recording))
			continue;
		packer->summary->has_kallsyms = true;
		if (!goes_in_cache) {
			TRY(tar_add_bytes(packer->tar, name, tables[i].text));
			continue;
		}
		TRY(add_cache_entry(packer, CACHED_KERNEL_NAME, &id, &folder));
		TRY(add_bytes(packer, xasprintf("%s/kallsyms", folder), tables[i].text));
		if (packer->options->recording)
			TRY(tar_add_symlink(
				packer->tar, name,
				arena_printf(&packer->arena, "../%s/kallsyms", folder)));
	}
	return NULL;
}

/* A tracepoint's fields can hold kernel addresses although no sample is there. */
static bool needs_kernel(const struct packer *packer)
{
	vec_for_each(dso, &packer->hits.dsos)
		if (dso_is_in_kernel(*dso))
			return true;
	return packer->profile->tracing;
}

static struct error *add_dsos(struct packer *packer)
{
	const struct dso *kernel = packer->profile->location_table->kernel;

	if (kernel && needs_kernel(packer))
		TRY(add_kallsyms(packer, kernel));
	vec_for_each(dso, &packer->hits.dsos) {
		const struct binary *binary = profile_binary(packer->profile, *dso);

		if (binary && (binary->image || binary->debug))
			TRY(add_binary(packer, binary));
		else if (binary && !dso_is_in_kernel(*dso) &&
			 ((*dso)->path[0] == '/' || (*dso)->kind == DSO_VDSO))
			packer->summary->missing++;
	}
	return NULL;
}

struct hit_sources {
	struct map files, functions; /* by the address of the name, and of the symbol */
	VEC(struct source_query) queries;
};

static void add_hit_source(struct hit_sources *sources, const struct build_id *id,
			   const struct source_frame *frame)
{
	if (!frame->file || map_get(&sources->files, (uintptr_t)frame->file))
		return;
	map_put(&sources->files, (uintptr_t)frame->file, sources);
	vec_push(&sources->queries, (struct source_query){ frame->file, frame->md5, *id });
}

/* annotate shows the whole of a function, with lines from files in which no sample fell. */
static void add_hit_sources_at(struct packer *packer, struct hit_sources *sources,
			       const struct location *location)
{
	struct symbolizer *symbolizer = profile_symbolizer(packer->profile, location->dso);
	const struct binary *binary = profile_binary(packer->profile, location->dso);
	const struct symbol *symbol = location->symbol;
	/* Lines from a jitdump have no binary. */
	struct build_id id =
		binary && binary->debug ? binary->debug->build_id : (struct build_id){ 0 };
	struct source_frame frame;

	if (!location->source_count)
		return;
	for (u32 i = 0; i < location->source_count; i++)
		add_hit_source(sources, &id, &location->source[i]);
	if (!symbol || map_get(&sources->functions, (uintptr_t)symbol))
		return;
	map_put(&sources->functions, (uintptr_t)symbol, sources);
	for (u64 at = 0; at < MIN(symbol->size, LARGEST_FUNCTION); at++)
		if (symbolizer_source_line(symbolizer, symbol->start + at, &frame))
			add_hit_source(sources, &id, &frame);
}

static int compare_queries(const void *left_item, const void *right_item)
{
	const struct source_query *left = left_item, *right = right_item;

	return strcmp(left->path, right->path)
		       ?: memcmp(left->build_id.bytes, right->build_id.bytes, BUILD_ID_MAX_SIZE);
}

static struct error *add_sources(struct packer *packer)
{
	struct source_paths paths = *packer->options->source_paths;
	struct hit_sources sources = { 0 };
	struct error *error = NULL;
	const char *last = "";

	paths.symfs = packer->profile->options.paths.symfs;
	paths.finder = packer->profile->finder;

	struct source_finder *finder = source_finder_new(&paths, NULL);

	vec_for_each(location, &packer->hits.locations)
		add_hit_sources_at(packer, &sources, *location);
	vec_sort(&sources.queries, compare_queries);
	for (size_t i = 0; i < sources.queries.count && !error; i++) {
		const struct source_query *query = &sources.queries.items[i];

		if (!strcmp(query->path, last))
			continue;
		last = query->path;

		const struct source_file *file = source_finder_find(finder, query);
		AUTO_FREE char *name = archived_source(query->path);

		*(file->path ? &packer->summary->sources : &packer->summary->missing_sources) += 1;
		if (file->has_changed)
			warnings_add(packer->profile->warnings, "%s", file->complaint);
		if (file->path)
			error = tar_add_file(packer->tar, name, file->path);
	}
	source_finder_free(finder);
	map_free(&sources.files);
	map_free(&sources.functions);
	vec_free(&sources.queries);
	return error;
}

static int compare_side_files(const void *left, const void *right)
{
	return strcmp(((const struct side_file *)left)->archived_name,
		      ((const struct side_file *)right)->archived_name);
}

static struct error *add_side_files(struct packer *packer)
{
	const side_files *used = finder_side_files(packer->profile->finder);
	side_files sorted = { arena_copy(&packer->arena, used->items,
					 used->count * sizeof(*used->items)),
			      used->count };

	vec_sort(&sorted, compare_side_files);
	vec_for_each(file, &sorted)
		TRY(tar_add_file(packer->tar, file->archived_name, file->path));
	return NULL;
}

static struct error *add_all(struct packer *packer)
{
	const struct pack_options *options = packer->options;
	struct hits_options wanted = {
		.needs = NEED_STACKS | NEED_SYMBOLS | (options->reads_dwarf ? NEED_INLINES : 0),
		.includes_possible_callers = true,
	};

	TRY(hits_find(packer->profile, &wanted, &packer->hits));
	if (options->recording)
		TRY(add_recording(packer));
	TRY(add_dsos(packer));
	if (options->has_sources)
		TRY(add_sources(packer));
	if (options->recording)
		return add_side_files(packer);
	if (!packer->summary->binaries && !packer->summary->has_kallsyms)
		return error_new(
			"%s: none of its files with a build id is here, so there is nothing "
			"to pack; 'afar doctor' says where they were sought",
			packer->profile->recording->path);
	return NULL;
}

struct error *pack_profile(struct profile *profile, const struct pack_options *options,
			   struct pack_summary *summary)
{
	struct packer packer = { profile, options, summary,
				 .cache = options->recording ? ARCHIVED_CACHE "/" : "" };

	*summary = (struct pack_summary){ 0 };
	TRY(tar_writer_open(options->output, &packer.tar));

	struct error *error =
		tar_writer_finish(packer.tar, add_all(&packer) ?: profile_check_unchanged(profile));

	hits_free(&packer.hits);
	interner_free(&packer.ids);
	vec_free(&packer.entries);
	arena_free(&packer.arena);
	return error;
}
