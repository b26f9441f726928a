#include "finder/guest_files.h"

#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/folder.h"
#include "base/sort.h"
#include "finder/finder.h"
#include "finder/jail.h"

#define MODULES_LIMIT (16 * MIB)
#define RELEASE_LIMIT KIB

static struct error *check_readable(const char *flag, const char *path)
{
	return path && access(path, R_OK) ? error_system("%s: %s", flag, path) : NULL;
}

struct error *guest_files_check(const struct guest_files *files)
{
	TRY(check_readable("--guestkallsyms", files->kallsyms));
	TRY(check_readable("--guestvmlinux", files->vmlinux));
	TRY(check_readable("--guestmodules", files->modules));
	return files->mount ? folder_check("--guestmount", files->mount) : NULL;
}

bool guest_files_are_given(const struct guest_files *files)
{
	return files->kallsyms || files->vmlinux || files->modules || files->mount;
}

/* The guest is not trusted, so its links cannot lead to the host's files. */
static const char *file_in(const char *root, const char *path, struct arena *arena)
{
	AUTO_FREE char *resolved = jail_resolve(root, path);
	struct stat status;

	return resolved && !stat(resolved, &status) && S_ISREG(status.st_mode)
		       ? arena_strdup(arena, resolved)
		       : NULL;
}

bool guest_files_of(const char *mount, s32 pid, struct arena *arena, struct guest_files *own)
{
	const char *root = mount && pid > 0 ? arena_printf(arena, "%s/%d", mount, pid) : NULL;
	struct stat status;

	if (!root || stat(root, &status) || !S_ISDIR(status.st_mode))
		return false;
	*own = (struct guest_files){ .kallsyms = file_in(root, "/proc/kallsyms", arena),
				     .modules = file_in(root, "/proc/modules", arena),
				     .mount = root };
	return true;
}

static struct build_id build_id_under(const char *root, const char *notes)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	const char *path = root ? file_in(root, notes, &arena) : NULL;

	return path ? build_id_in_notes(path) : (struct build_id){ 0 };
}

struct build_id guest_kernel_build_id(const char *root)
{
	return build_id_under(root, "/sys/kernel/notes");
}

struct build_id guest_module_build_id(const char *root, const char *module)
{
	AUTO_FREE char *name = kernel_module_name(module);
	AUTO_FREE char *notes = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);

	return build_id_under(root, notes);
}

const char *guest_release(const char *root, struct arena *arena)
{
	CLEANUP(file_release) struct file_content text = { 0 };
	const char *path = root ? file_in(root, "/proc/sys/kernel/osrelease", arena) : NULL;
	struct bytes line;

	if (path)
		error_free(file_read(path, RELEASE_LIMIT, &text));

	struct lines lines = lines_of(text.bytes);

	return lines_next(&lines, &line) ? arena_text(arena, (const char *)line.data, line.size)
					 : NULL;
}

const char *guest_kernel_name(s32 pid, struct arena *arena)
{
	return pid == DEFAULT_GUEST ? GUEST_KERNEL_PREFIX "]"
				    : arena_printf(arena, GUEST_KERNEL_PREFIX ".%d]", pid);
}

struct error *guest_modules_read(const char *path, struct arena *arena, listed_modules *modules)
{
	CLEANUP(file_release) struct file_content text = { 0 };

	TRY(file_read(path, MODULES_LIMIT, &text));
	TRY(text_check_form(path, text.bytes));

	struct lines lines = lines_of(text.bytes);

	for (struct bytes line; lines_next(&lines, &line);) {
		AUTO_FREE char *copy = xstrndup((const char *)line.data, line.size);
		struct listed_module module;
		char name[128];

		if (sscanf(copy, "%127s %" SCNu64 " %*s %*s %*s %" SCNx64, name, &module.size,
			   &module.start) != 3)
			return error_new("%s:%zu: is not a line of /proc/modules", path,
					 lines.number);
		if (!module.start)
			return error_new("%s: has no addresses; copy it as the guest's root", path);
		module.name = arena_printf(arena, "[%s]", name);
		vec_push(modules, module);
	}
	vec_sort_by_key(modules);
	/* Since Linux 6.4 the size includes data that lies elsewhere. */
	for (size_t i = 1; i < modules->count; i++) {
		struct listed_module *module = &modules->items[i - 1];

		module->size = MIN(module->size, module[1].start - module->start);
	}
	return NULL;
}
