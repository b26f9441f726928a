#include "probe/target.h"

#include "base/text.h"
#include "finder/jail.h"
#include "unwind/tables.h"
#include "unwind/unwinder.h"

const struct binary *target_find(struct probe_target *target, const struct search_paths *paths,
				 struct binary_query query)
{
	/* Its complaints speak of a recording, so target_refusal() stands in for them. */
	struct finder *finder = finder_new(paths, &target->origin, NULL);

	target->finders[target->finder_count++] = finder;
	return finder_find(finder, &query);
}

const char *target_refusal(struct probe_target *target, const struct binary *binary)
{
	vec_for_each(attempt, &binary->attempts) {
		const char *reason = attempt->refusal;

		if (reason && strcmp(reason, "not found") && !starts_with(reason, "adds nothing"))
			return arena_printf(&target->arena, " (%s: %.*s)", attempt->path,
					    (int)strcspn(reason, ","), reason);
	}
	return "";
}

struct error *target_adopt(struct probe_target *target, const struct binary *binary)
{
	const struct elf_file *elf = binary->debug ? binary->debug : binary->image;

	target->binary = binary;
	target->elf = elf;
	target->symbols_path = elf->path;
	target->build_id = elf->build_id;
	target->arch = arch_by_elf_machine(elf->machine, elf->is_64_bit);
	if (!target->arch || !target->arch->abi)
		return error_new("%s: ELF machine %u is not supported", elf->path, elf->machine);
	binary_symbols_read(&target->symbols, binary, target->warnings);
	return NULL;
}

/* What follows `folder` in `path`, if that lies inside it. */
static const char *path_inside(const char *folder, const char *path)
{
	size_t length = strlen(folder);

	return path && starts_with(path, folder) && path[length] == '/' ? path + length : NULL;
}

struct error *target_locate(struct probe_target *target, const char *given, const char **own,
			    const char **here)
{
	const char *symfs = target->settings.paths.symfs;
	AUTO_FREE char *root = symfs ? realpath(symfs, NULL) : NULL;
	AUTO_FREE char *real = realpath(given, NULL);

	if (!root || !strcmp(root, "/")) {
		if (!real)
			return error_system("%s", given);
		*own = *here = arena_strdup(&target->arena, real);
		return NULL;
	}

	const char *inside = path_inside(root, real);
	AUTO_FREE char *resolved = jail_resolve(root, inside ? inside : given);

	if (!resolved)
		return error_system("%s in --symfs %s", given, symfs);
	*here = arena_strdup(&target->arena, resolved);
	*own = *here + strlen(root);
	return NULL;
}

static struct error *open_program(struct probe_target *target)
{
	const char *here;
	struct elf_file *elf;

	target->kind = TARGET_PROGRAM;
	TRY(target_locate(target, target->settings.program, &target->file, &here));
	TRY(elf_open(here, &elf));

	struct build_id id = elf->build_id;
	bool is_linked = elf->type == ET_EXEC || elf->type == ET_DYN;

	elf_close(elf);
	if (!is_linked)
		return error_new("%s: neither a program nor a shared library; -m takes modules",
				 here);

	const struct binary *binary =
		target_find(target, &target->settings.paths,
			    (struct binary_query){ BINARY_USER, target->file, id });

	/* A debug file has neither the path nor the file offsets that the kernel goes by. */
	if (!binary->image || strcmp(binary->image->path, binary->attempts.items[0].path))
		return error_new(
			"%s: a debug file, which holds no code; give -x the program itself, "
			"and its debug file is found by build id or debug link",
			here);
	target->shortfall =
		arena_printf(&target->arena, "%s has no debug information%s; build it with -g%s%s",
			     here, target_refusal(target, binary),
			     id.size ? ", or install the debug file with build id " : "",
			     build_id_format(&id).hex);
	return target_adopt(target, binary);
}

struct error *probe_target_open(struct probe_target *target, const struct probe_settings *settings,
				struct warnings *warnings)
{
	target->settings = *settings;
	target->settings.sources.symfs = settings->paths.symfs;
	target->warnings = warnings;
	if (settings->program)
		return open_program(target);
	return settings->module ? open_module_target(target) : open_kernel_target(target);
}

void probe_target_close(struct probe_target *target)
{
	catalog_free(target->catalog);
	unwind_tables_free(target->unwind_tables);
	if (target->source_finder)
		source_finder_free(target->source_finder);
	binary_symbols_free(&target->symbols);
	while (target->finder_count)
		finder_free(target->finders[--target->finder_count]);
	arena_free(&target->arena);
}

const char *probe_target_name(const struct probe_target *target)
{
	return target->kind == TARGET_KERNEL ? "the kernel" : target->file;
}

static const struct elf_file *open_companion(void *context, const struct elf_file *referrer,
					     const char *path, const struct build_id *build_id)
{
	return finder_find_companion(context, referrer, path, build_id);
}

struct catalog *probe_target_catalog(struct probe_target *target)
{
	if (!target->catalog && target->binary)
		target->catalog =
			catalog_new(target->binary->debug, target->binary->image,
				    (struct companion_finder){ open_companion, target->finders[0] },
				    target->warnings);
	return target->catalog;
}

struct error *probe_target_require_dwarf(struct probe_target *target)
{
	return probe_target_catalog(target) ? NULL : error_new("%s", target->shortfall);
}

struct error *probe_target_source(struct probe_target *target, const struct line_table *lines,
				  const char *path, const struct source_file **source)
{
	struct source_query query = { path, NULL, target->build_id };

	for (size_t i = 0; i < lines->files.files.count && !query.md5; i++) {
		const char *listed = line_files_path(&lines->files, i);

		if (listed && !strcmp(listed, path))
			query.md5 = line_files_md5(&lines->files, i);
	}
	target->settings.sources.finder = target->finders[0];
	if (!target->source_finder)
		target->source_finder = source_finder_new(&target->settings.sources, NULL);
	*source = source_finder_find(target->source_finder, &query);
	if (!(*source)->path)
		return error_new("%s", (*source)->complaint);
	if ((*source)->complaint)
		warnings_add(target->warnings, "%s", (*source)->complaint);
	return NULL;
}

struct unwind_tables *probe_target_unwind_tables(struct probe_target *target)
{
	if (!target->unwind_tables)
		target->unwind_tables = unwind_tables_new(target->binary, target->warnings);
	return target->unwind_tables;
}
