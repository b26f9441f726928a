#include "record/syscalls/open_files.h"

#include <limits.h>
#include <unistd.h>

#include "perfdata/attachments.h"
#include "sys/kernel_file.h"
#include "sys/proc.h"

#define LARGEST_LIST (256 * KIB)
#define SETTLING_MICROSECONDS 5000

struct open_file {
	s32 pid;
	const char *fd, *name;
};

typedef VEC(struct open_file) open_file_list;

static const char *name_of(s32 pid, const char *fd, struct arena *arena)
{
	AUTO_FREE char *link = xasprintf("/proc/%d/fd/%s", pid, fd);
	char name[PATH_MAX];
	ssize_t length = readlink(link, name, sizeof(name));

	return arena_text(arena, name, length > 0 ? (size_t)length : 0);
}

static void list_processes(const struct target *target, id_set *pids)
{
	CLEANUP(id_set_free) id_set tids = { 0 };
	struct task_status status;

	if (target->kind == TARGET_CPUS)
		proc_processes(pids);
	target_threads(target, &tids);
	vec_for_each(tid, &tids)
		if (proc_status(*tid, &status))
			id_set_add(pids, status.pid);
}

static void list_files(const struct target *target, struct arena *arena, open_file_list *found)
{
	CLEANUP(id_set_free) id_set pids = { 0 };
	size_t size = 0;

	list_processes(target, &pids);
	vec_for_each(pid, &pids) {
		AUTO_FREE string_list fds = { 0 };

		kernel_folder_names(arena, &fds, "/proc/%d/fd", *pid);
		for (size_t i = 0; i < fds.count && size < LARGEST_LIST; i++) {
			vec_push(found, (struct open_file){ *pid, fds.items[i],
							    name_of(*pid, fds.items[i], arena) });
			size += strlen(vec_last(found).name) + 2 * sizeof(u32);
		}
	}
}

/* A descriptor that is reused before recording starts would get a false name, so all are read
 * twice. */
static void read_files(struct open_files *files, const struct target *target)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE open_file_list found = { 0 };
	bool is_command = target->kind == TARGET_COMMAND;

	list_files(target, &arena, &found);
	if (!is_command)
		usleep(SETTLING_MICROSECONDS);
	vec_for_each(file, &found) {
		int fd = (int)strtol(file->fd, NULL, 10);

		if (*file->name && !strcmp(file->name, name_of(file->pid, file->fd, &arena)) &&
		    !(is_command &&
		      (fd > STDERR_FILENO || (fd == STDOUT_FILENO && files->replaces_output)))) {
			encode_u32(&files->list, (u32)file->pid);
			encode_u32(&files->list, (u32)fd);
			encode_text(&files->list, file->name, 1);
		}
	}
}

void open_files_attach(struct open_files *files, const struct target *target,
		       struct encoder *attachments)
{
	if (!files->is_read && !files->would_be_stale && !files->misses_threads) {
		files->is_read = true;
		files->list = HOST_ENCODER;
		read_files(files, target);
	}
	encode_attachment(attachments,
			  &(struct attachment){ ATTACHMENT_OPEN_FILES, files->misses_threads,
						.content = encoder_bytes(&files->list) });
}
