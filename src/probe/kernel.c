/* Decides which kernel or module is meant, and finds its image, or else its kallsyms. */

#include "base/text.h"
#include "probe/target.h"
#include "sys/kernel_file.h"
#include "sys/uname.h"

#define LARGEST_KALLSYMS (256 * MIB)
#define DEBUG_ROOT "/usr/lib/debug"

static bool has_dwarf(const struct binary *binary)
{
	return binary->debug && elf_find_section(binary->debug, ".debug_info");
}

/* " with build id X", or "" if it is not known. */
static const char *with_id(struct probe_target *target, const struct build_id *id)
{
	return id->size ? arena_printf(&target->arena, " with build id %s", build_id_format(id).hex)
			: "";
}

static void add_releases(struct probe_target *target, const char *folder, const char *prefix,
			 string_list *releases)
{
	AUTO_FREE string_list names = { 0 };

	kernel_folder_names(&target->arena, &names, "%s%s", target->settings.paths.symfs, folder);
	vec_for_each(name, &names) {
		bool is_new = starts_with(*name, prefix) && !ends_with(*name, ".debug");

		vec_for_each(release, releases)
			is_new = is_new && strcmp(*release, *name + strlen(prefix));
		if (is_new)
			vec_push(releases, *name + strlen(prefix));
	}
}

static struct error *choose_sysroot_release(struct probe_target *target)
{
	AUTO_FREE string_list releases = { 0 };

	add_releases(target, DEBUG_ROOT "/boot", "vmlinux-", &releases);
	add_releases(target, "/boot", "vmlinux-", &releases);
	add_releases(target, DEBUG_ROOT "/lib/modules", "", &releases);
	add_releases(target, "/lib/modules", "", &releases);
	if (releases.count > 1)
		return error_new(
			"--symfs %s holds several kernels, such as %s and %s; choose one with -k",
			target->settings.paths.symfs, releases.items[0], releases.items[1]);
	if (releases.count)
		target->origin.release = releases.items[0];
	return NULL;
}

static struct error *read_given_vmlinux(struct probe_target *target)
{
	const char *path = target->settings.paths.vmlinux;
	struct build_id *wanted = &target->origin.kernel_build_id;
	struct elf_file *elf;
	struct error *error = elf_open(path, &elf);

	if (error) {
		struct error *explained = error_new("%s; -k needs the uncompressed vmlinux%s",
						    error->message, with_id(target, wanted));

		error_free(error);
		return explained;
	}

	const char *release = kernel_release_in(elf);

	if (wanted->size && !build_id_equal(wanted, &elf->build_id))
		error = error_new(
			"%s: has %s%s, but the running kernel has %s; -D gives definitions "
			"for another machine",
			path, elf->build_id.size ? "build id " : "no build id",
			build_id_format(&elf->build_id).hex, build_id_format(wanted).hex);
	*wanted = elf->build_id;
	if (*release)
		target->origin.release = arena_text(&target->arena, release, strcspn(release, " "));
	elf_close(elf);
	return error;
}

/* The one that runs here, unless -k or --symfs tells of another and nothing is being added. */
static struct error *choose_kernel(struct probe_target *target)
{
	const struct search_paths *paths = &target->settings.paths;
	struct utsname host;

	target->is_running = target->settings.is_live || (!paths->vmlinux && !paths->symfs);
	if (target->is_running) {
		kernel_uname(&host);
		target->origin.release = arena_strdup(&target->arena, host.release);
		target->origin.host_name = arena_strdup(&target->arena, host.nodename);
		target->origin.arch = arch_by_name(host.machine);
		target->origin.big_endian = HOST_BIG_ENDIAN;
		target->origin.kernel_build_id = running_kernel_build_id();
	} else {
		target->origin.kernel_build_id = target->settings.board_kernel;
	}
	if (paths->vmlinux)
		return read_given_vmlinux(target);
	return target->is_running ? NULL : choose_sysroot_release(target);
}

static void add_kallsyms_entry(struct probe_target *target, struct symbol_entry entry)
{
	entry.name = arena_text(&target->arena, entry.name, entry.length);
	vec_push(&target->symbols.table.entries, entry);
}

static struct error *read_kallsyms(struct probe_target *target, const char *path)
{
	CLEANUP(file_release) struct file_content text = { 0 };
	CLEANUP(kallsyms_free) struct kallsyms kallsyms = { 0 };
	AUTO_FREE char *module = xasprintf("[%s]", target->file);

	TRY(file_read(path, LARGEST_KALLSYMS, &text));
	TRY(kallsyms_parse(path, text.bytes, &kallsyms));

	u32 id = interner_find(&kallsyms.modules, module, strlen(module));

	if (target->kind == TARGET_KERNEL)
		vec_for_each(entry, &kallsyms.core.entries)
			add_kallsyms_entry(target, *entry);
	vec_for_each(symbol, &kallsyms.module_symbols)
		if (symbol->module == id)
			add_kallsyms_entry(target, symbol->entry);
	if (!target->symbols.table.entries.count)
		return error_new("%s has none of its symbols", path);
	symbol_table_finish(&target->symbols.table);
	target->symbols_path = arena_strdup(&target->arena, path);
	return NULL;
}

/* A copy from another boot serves as well, since definitions hold no absolute address. */
static struct error *fall_back_on_kallsyms(struct probe_target *target)
{
	struct kallsyms_path places[MAX_KALLSYMS_PATHS];
	size_t count =
		finder_find_kallsyms(target->finders[0], &target->origin.kernel_build_id, places);

	if (!count)
		return error_new("%s", target->shortfall);

	/* The running kernel's own comes last, and has the modules that are loaded now. */
	struct error *error = read_kallsyms(target, places[count - 1].path);

	while (count)
		free(places[--count].path);
	target->arch = target->origin.arch;
	return error_wrap(error, "%s; as for kallsyms", target->shortfall);
}

struct error *open_kernel_target(struct probe_target *target)
{
	const char *given = target->settings.paths.vmlinux;

	target->file = "";
	TRY(choose_kernel(target));
	target->build_id = target->origin.kernel_build_id;

	const char *id = with_id(target, &target->build_id);
	const struct binary *binary = target_find(
		target, &target->settings.paths,
		(struct binary_query){ BINARY_KERNEL, "[kernel.kallsyms]", target->build_id });
	const struct elf_file *symbol_file = binary_symbol_file(binary);
	const char *found = symbol_file     ? symbol_file->path
			    : binary->image ? binary->image->path
					    : given;

	target->shortfall =
		arena_printf(&target->arena,
			     "%s%s%s; install the kernel's debug package, or give -k the vmlinux%s",
			     found ? found : "no vmlinux was found",
			     !found        ? ""
			     : symbol_file ? " has no debug information"
					   : " has no symbols",
			     target_refusal(target, binary), id);
	if (symbol_file)
		return target_adopt(target, binary);
	return given ? error_new("%s", target->shortfall) : fall_back_on_kallsyms(target);
}

/* Fills in the module's name, and the path and build id of `query`. */
static struct error *read_given_module(struct probe_target *target, struct binary_query *query)
{
	const char *here;
	struct elf_file *elf;

	TRY(target_locate(target, target->settings.module, &query->path, &here));
	TRY(elf_open(here, &elf));

	const char *name = kernel_module_info(elf, "name"), *release = kernel_release_in(elf);
	const char *wanted = target->settings.paths.vmlinux ? target->origin.release : NULL;
	int length = (int)strcspn(release, " ");
	struct error *error = NULL;

	if (elf->type != ET_REL)
		error = error_new("%s: not a kernel module; -x takes programs", here);
	else if (wanted && length && (strncmp(release, wanted, length) || wanted[length]))
		error = error_new("%s: is of kernel %.*s, but -k gives %s", here, length, release,
				  wanted);
	if (*name)
		target->file = arena_strdup(&target->arena, name);
	query->build_id = elf->build_id;
	elf_close(elf);
	return error;
}

/* Distributions keep the modules that have DWARF in a tree of their own. */
static const struct binary *find_module(struct probe_target *target, struct binary_query query)
{
	const char *symfs = target->settings.paths.symfs;
	const struct binary *binary = target_find(target, &target->settings.paths, query);

	if (has_dwarf(binary))
		return binary;
	if (binary->image)
		query.build_id = binary->image->build_id;
	query.path = arena_printf(&target->arena, "[%s]", target->file);
	target->debug_root.symfs =
		arena_printf(&target->arena, "%s" DEBUG_ROOT, symfs ? symfs : "");

	const struct binary *other = target_find(target, &target->debug_root, query);

	return has_dwarf(other) ? other : binary;
}

struct error *open_module_target(struct probe_target *target)
{
	const char *given = target->settings.module;
	bool is_path = strchr(given, '/') || strstr(given, ".ko");
	AUTO_FREE char *name = kernel_module_name(given);
	struct binary_query query = { BINARY_KERNEL_MODULE,
				      arena_printf(&target->arena, "[%s]", name) };

	target->kind = TARGET_MODULE;
	target->file = arena_strdup(&target->arena, name);
	/* A module's file needs no kernel to be chosen. */
	if (!is_path || target->settings.is_live || target->settings.paths.vmlinux)
		TRY(choose_kernel(target));
	if (is_path)
		TRY(read_given_module(target, &query));

	struct build_id loaded = target->is_running ? running_module_build_id(target->file)
						    : target->settings.board_module;

	if (is_path && loaded.size && !build_id_equal(&loaded, &query.build_id))
		return error_new("%s: has build id %s, but the loaded module has %s", given,
				 build_id_format(&query.build_id).hex,
				 build_id_format(&loaded).hex);
	if (!is_path)
		query.build_id = loaded;
	target->is_running = target->is_running && loaded.size;
	target->build_id = query.build_id;

	const struct binary *binary = find_module(target, query);
	const struct elf_file *symbol_file = binary_symbol_file(binary);

	target->shortfall = arena_printf(
		&target->arena,
		"%s %s%s; install the kernel's debug package, or give -m the path of the module%s",
		symbol_file ? symbol_file->path : target->file,
		symbol_file ? "has no debug information" : "has no module file with symbols",
		target_refusal(target, binary),
		with_id(target, symbol_file ? &symbol_file->build_id : &target->build_id));
	if (symbol_file)
		return target_adopt(target, binary);
	return is_path ? error_new("%s", target->shortfall) : fall_back_on_kallsyms(target);
}
