#include "capture/jit_files.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "capture/mapped_files.h"
#include "finder/jail.h"
#include "sys/proc.h"

#define MAP_FOLDER "/tmp"

struct jit_process {
	s32 pid, inner_pid;
	u32 user;
	int folder_fd; /* its own /tmp; -1 if that is ours */
	int map_fd, dump_fd;
	char *dump_path;
	bool is_hit;
};

static int open_own_folder(s32 tid)
{
	AUTO_FREE char *root = xasprintf("/proc/%d/root", tid);
	AUTO_FREE char *path = jail_resolve(root, MAP_FOLDER);
	int fd = path ? open(path, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	if (fd < 0 || !file_is_at(fd, MAP_FOLDER))
		return fd;
	close(fd);
	return -1;
}

static struct jit_process *process_of(struct jit_files *files, s32 pid, s32 tid)
{
	struct jit_process *process = map_get(&files->by_pid, (u32)pid);
	struct task_status status = { .inner_pid = pid, .user = geteuid() };

	if (process)
		return process;
	proc_status(tid, &status);
	process = NEW(struct jit_process);
	*process =
		(struct jit_process){ pid, status.inner_pid, status.user, open_own_folder(tid), -1,
				      -1 };
	map_put(&files->by_pid, (u32)pid, process);
	vec_push(&files->all, process);
	return process;
}

/* Anyone can put a file or a link there, which must not draw another's secrets into a recording. */
static void open_map(struct jit_process *process)
{
	if (process->map_fd >= 0)
		return;

	AUTO_FREE char *path = xasprintf(
		"%sperf-%d.map", process->folder_fd < 0 ? MAP_FOLDER "/" : "", process->inner_pid);
	struct stat status;

	if (fstatat(process->folder_fd, path, &status, AT_SYMLINK_NOFOLLOW) ||
	    !S_ISREG(status.st_mode) || status.st_nlink > 1 ||
	    (status.st_uid != process->user && status.st_uid != geteuid()))
		return;
	process->map_fd =
		openat(process->folder_fd, path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
}

void jit_files_meet(struct jit_files *files, const struct mmap_fields *mmap)
{
	bool is_dump = !fnmatch("jit-*.dump", path_base_name(mmap->path), 0);
	bool may_be_generated = starts_with(mmap->path, "//anon") ||
				starts_with(mmap->path, "[anon") ||
				starts_with(mmap->path, "/memfd:");

	if (!is_dump && !(may_be_generated && mmap->executable))
		return;

	struct jit_process *process = process_of(files, mmap->pid, mmap->tid);

	if (is_dump && process->dump_fd < 0) {
		process->dump_fd = process_open_mapped(&files->containers, mmap).fd;
		free(process->dump_path);
		process->dump_path = xstrdup(mmap->path);
	}
}

void jit_files_hit(struct jit_files *files, s32 pid)
{
	struct jit_process *process = process_of(files, pid, pid);

	process->is_hit = true;
	open_map(process);
}

/* Read, and not mapped, since its process may be cutting it. */
static void attach(struct jit_files *files, int fd, struct attachment attachment,
		   struct encoder *attachments)
{
	AUTO_FREE char *path = path_of_open_file(fd);
	CLEANUP(file_release) struct file_content content = { 0 };
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return;
	if (attachments->out.size + (u64)status.st_size > ATTACHED_FILES_LIMIT) {
		notes_add(files->notes,
			  "%s: would take the recording's attachments past %zu MiB; keep it, and "
			  "give --symfs a copy elsewhere",
			  attachment.name, ATTACHED_FILES_LIMIT / MIB);
		return;
	}
	notes_add_error(files->notes,
			error_wrap(file_read(path, 2 * ATTACHED_FILES_LIMIT, &content), "%s",
				   attachment.name));
	attachment.content = content.bytes;
	if (content.bytes.size)
		encode_attachment(attachments, &attachment);
}

void jit_files_finish(struct jit_files *files, struct encoder *attachments)
{
	vec_for_each(each, &files->all) {
		struct jit_process *process = *each;
		u64 pid = (u32)process->pid;

		if (!process->is_hit)
			continue;

		AUTO_FREE char *map_name = xasprintf(MAP_FOLDER "/perf-%d.map", process->inner_pid);

		open_map(process);
		attach(files, process->map_fd,
		       (struct attachment){ ATTACHMENT_JIT_MAP, pid, .name = map_name },
		       attachments);
		attach(files, process->dump_fd,
		       (struct attachment){ ATTACHMENT_JIT_DUMP, pid, .name = process->dump_path },
		       attachments);
		process->is_hit = false;
	}
}

void jit_files_free(struct jit_files *files)
{
	vec_for_each(process, &files->all) {
		close_variable(&(*process)->folder_fd);
		close_variable(&(*process)->map_fd);
		close_variable(&(*process)->dump_fd);
		free((*process)->dump_path);
		free(*process);
	}
	vec_free(&files->all);
	map_free(&files->by_pid);
}
