#include "cli/remote_probe.h"

#include <sys/mman.h>

#include "base/folder.h"
#include "base/text.h"
#include "probe/points/calls.h"
#include "sys/program.h"

#define NOTE_ALIGNMENT 4
#define MOST_RETURNS 128

static bool names_module_file(const char *module)
{
	return module && (strchr(module, '/') || strstr(module, ".ko"));
}

bool remote_probe_needs_desk(const struct probe_settings *settings)
{
	const struct search_paths *paths = &settings->paths;

	return settings->program || names_module_file(settings->module) || paths->symfs ||
	       paths->vmlinux || paths->debug_dirs.count || settings->sources.folders.count;
}

static struct error *fetch(struct remote *remote, const char *path, struct file_content *content,
			   const char **real_path)
{
	CLEANUP(close_variable) int fd = memfd_create("afar", MFD_CLOEXEC);

	if (fd < 0)
		return error_system("%s", path);
	TRY(board_fetch(&remote->board, path, fd, real_path));
	return file_map(arena_printf(&remote->arena, "/proc/self/fd/%d", fd), content);
}

static struct error *fetch_build_id(struct remote *remote, const char *notes, struct build_id *id)
{
	CLEANUP(file_release) struct file_content content = { 0 };

	TRY(fetch(remote, notes, &content, NULL));
	*id = elf_notes_build_id(content.bytes, remote->board.bootstrap.survey.big_endian,
				 NOTE_ALIGNMENT);
	return NULL;
}

static struct error *fetch_program(struct remote *remote, const char *root, const char **program)
{
	CLEANUP(file_release) struct file_content content = { 0 };

	TRY(fetch(remote, *program, &content, program));

	AUTO_FREE char *inside = path_confined(*program);
	AUTO_FREE char *path = xasprintf("%s/%s", root, inside);
	AUTO_FREE char *folder = xstrndup(path, (size_t)(path_base_name(path) - path));

	return folder_make(folder) ?: file_replace(path, content.bytes, 0600);
}

static struct error *identify_kernel(struct remote *remote, struct probe_settings *settings)
{
	if (names_module_file(settings->module))
		return NULL;
	TRY(fetch_build_id(remote, "/sys/kernel/notes", &settings->board_kernel));
	if (!settings->module)
		return NULL;

	AUTO_FREE char *name = kernel_module_name(settings->module);

	return fetch_build_id(
		remote,
		arena_printf(&remote->arena, "/sys/module/%s/notes/.note.gnu.build-id", name),
		&settings->board_module);
}

struct error *remote_probe_borrow(struct remote *remote, struct probe_settings *settings,
				  struct borrowed_root *root)
{
	if (!settings->program)
		TRY(identify_kernel(remote, settings));
	if (settings->paths.symfs || names_module_file(settings->module))
		return NULL;

	/* Even an empty one keeps the desk's own kernel out of the search. */
	AUTO_FREE char *path = xasprintf("%s/afar-XXXXXX", temporary_folder());

	if (!mkdtemp(path))
		return error_system("cannot make a folder in %s", temporary_folder());
	settings->paths.symfs = root->path = xstrdup(path);
	return settings->program ? fetch_program(remote, path, &settings->program) : NULL;
}

void borrowed_root_remove(struct borrowed_root *root)
{
	if (root->path)
		error_free(folder_remove(root->path));
	free(root->path);
}

struct error *remote_probe_find_returns(void *context, const char *program, const char *function,
					struct buffer *text)
{
	struct remote *remote = context;
	struct probe_settings settings = { remote->options.paths, .program = program,
					   .demangles = true, .most_sites = MOST_RETURNS };
	CLEANUP(borrowed_root_remove) struct borrowed_root root = { 0 };
	CLEANUP(probe_target_close) struct probe_target target = { 0 };
	AUTO_FREE definition_list returns = { 0 };

	TRY(remote_probe_borrow(remote, &settings, &root));
	TRY(probe_target_open(&target, &settings, &remote->warnings));
	TRY(probe_resolve_calls(&target, function, &returns));
	definitions_write(&returns, text);
	return NULL;
}
