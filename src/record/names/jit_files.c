#include "record/names/jit_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "base/wildcard.h"
#include "finder/jail.h"
#include "record/names/growing_file.h"
#include "record/names/map_copy.h"
#include "sys/clock.h"
#include "sys/proc.h"
#include "tasks/mappings.h"

#define MAP_FOLDER "/tmp"
/* A file's times are those of the last timer tick. */
#define FILE_TIME_LAG (20 * NS_PER_MILLISECOND)

/* A program that had the pid before. */
struct earlier_program {
	u64 end, end_of_day;
	int map_fd;
	struct map_copy map;
};

struct jit_process {
	s32 pid, inner_pid;
	u32 user;
	int folder_fd; /* its own /tmp; -1 if that is ours */
	int map_fd, dump_fd;
	char *dump_path;
	bool is_hit;
	struct map_copy map;
	VEC(struct earlier_program) earlier; /* those that were hit in this recording */
	u64 predecessor_ended;               /* the time of day; 0 unless that had a map */

	/* What the supplements have had. */
	struct growing_file map_parts, dump_parts;
	size_t earlier_attached;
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
	bool is_dump = wildcard_matches("jit-*.dump", path_base_name(mmap->path));

	if (!is_dump && !is_generated_code(mmap))
		return;

	struct jit_process *process = process_of(files, mmap->pid, mmap->tid);

	/* After an exec it may be a new file. Its times keep its names from the earlier program. */
	int dump_fd = is_dump ? process_open_mapped(&files->containers, mmap).fd : -1;

	if (dump_fd >= 0) {
		close_variable(&process->dump_fd);
		process->dump_fd = dump_fd;
		free(process->dump_path);
		process->dump_path = xstrdup(mmap->path);
	}
}

bool jit_files_have_dump(const struct jit_files *files, s32 pid)
{
	const struct jit_process *process = map_get(&files->by_pid, (u32)pid);

	return process && process->dump_fd >= 0;
}

void jit_files_inherit(struct jit_files *files, struct jit_files *earlier, s32 pid)
{
	struct jit_process *from = map_remove(&earlier->by_pid, (u32)pid);

	if (!from)
		return;

	struct jit_process *process = NEW(struct jit_process);

	*process = (struct jit_process){ pid,
					 from->inner_pid,
					 from->user,
					 from->folder_fd,
					 from->map_fd,
					 from->dump_fd,
					 from->dump_path,
					 .predecessor_ended = from->predecessor_ended };
	from->folder_fd = from->map_fd = from->dump_fd = -1;
	from->dump_path = NULL;
	map_put(&files->by_pid, (u32)pid, process);
	vec_push(&files->all, process);
}

static bool is_untouched_since(int fd, u64 time_of_day)
{
	struct stat status;

	return fd >= 0 && !fstat(fd, &status) &&
	       timespec_ns(status.st_mtim) + FILE_TIME_LAG < time_of_day;
}

static bool has_own_map(const struct jit_process *process)
{
	return process->map_fd >= 0 &&
	       !is_untouched_since(process->map_fd, process->predecessor_ended);
}

void jit_files_hit(struct jit_files *files, s32 pid)
{
	struct jit_process *process = process_of(files, pid, pid);

	process->is_hit = files->has_hits = true;
	open_map(process);
	if (has_own_map(process))
		map_copy_update(&process->map, process->map_fd, &files->copies);
}

void jit_files_new_program(struct jit_files *files, s32 pid, u64 time, u64 time_of_day)
{
	struct jit_process *process = map_get(&files->by_pid, (u32)pid);
	struct task_status status;

	if (!process || !time)
		return;
	if (has_own_map(process)) {
		process->predecessor_ended = time_of_day;
	} else {
		close_variable(&process->map_fd);
		process->map_fd = -1;
	}
	if (process->is_hit) {
		vec_push(&process->earlier,
			 (struct earlier_program){ time, time_of_day, process->map_fd,
						   process->map });
	} else {
		close_variable(&process->map_fd);
		map_copy_free(&process->map, &files->copies);
	}
	process->map = (struct map_copy){ 0 };
	growing_file_reset(&process->map_parts, true);
	files->has_restarts |= process->is_hit;
	process->map_fd = -1;
	process->is_hit = false;
	if (proc_status(pid, &status)) {
		close_variable(&process->folder_fd);
		process->folder_fd = open_own_folder(pid);
		process->inner_pid = status.inner_pid;
		process->user = status.user;
	}
}

static u64 size_not_sent(const struct growing_file *parts, int fd)
{
	u64 size = file_size_of(fd);

	return size - MIN(size, parts->attached.size);
}

u64 jit_files_size_due(const struct jit_files *files, u64 room)
{
	u64 due = 0;

	vec_for_each(each, &files->all) {
		const struct jit_process *process = *each;

		if (!process->is_hit && !process->earlier.count)
			continue;

		u64 sizes[] = { size_not_sent(&process->map_parts, process->map_fd),
				size_not_sent(&process->dump_parts, process->dump_fd), 0 };

		vec_for_each(program, &process->earlier)
			sizes[2] += program->map.text.size;
		for (size_t i = 0; i < ARRAY_SIZE(sizes); i++)
			due += sizes[i] <= room - due ? sizes[i] : 0;
	}
	return due;
}

/*
 * All after `start`. Read, and not mapped, since its process may be cutting it. False if there is
 * no room for that.
 */
static bool read_if_room(struct jit_files *files, int fd, u64 start, const char *name,
			 struct buffer *content)
{
	u64 size = MAX(file_size_of(fd), start), room = files->limit->room + start;
	size_t wanted = (size_t)(size - start);

	if (size > room) {
		warnings_add(
			files->warnings,
			"%s: its %" PRIu64 " KiB do not fit in the %" PRIu64 " KiB that the "
			"recording has left for files; keep it, and give --symfs a copy elsewhere",
			name, size / KIB, room / KIB);
		return false;
	}

	ssize_t got = wanted ? pread(fd, buffer_room(content, wanted), wanted, (off_t)start) : 0;

	if (got < 0)
		warnings_add_error(files->warnings, error_system("%s", name));
	content->size = (size_t)MAX(got, 0);
	size_limit_spend(files->limit, content->size);
	return got >= 0;
}

static void attach_rest(struct jit_files *files, int fd, const struct growing_file *parts,
			struct attachment attachment, struct encoder *index,
			struct encoder *attachments)
{
	CLEANUP(buffer_free) struct buffer rest = { 0 };
	u64 sent = growing_file_sent_size(parts, fd);
	bool is_whole = read_if_room(files, fd, sent, attachment.name, &rest);

	if (index && is_whole && sent)
		encode_bytes(index, encoder_bytes(&parts->index));
	if (!index && parts->attached.size && !(is_whole && sent))
		encode_attachment(attachments, &attachment);
	attachment.content = buffer_bytes(&rest);
	if (rest.size)
		encode_attachment(attachments, &attachment);
}

/* Even an empty one keeps the later program's names from its samples. */
static void attach_earlier(struct jit_files *files, const struct earlier_program *program,
			   struct attachment attachment, struct encoder *attachments)
{
	CLEANUP(encoder_free) struct encoder content = HOST_ENCODER;
	CLEANUP(buffer_free) struct buffer whole = { 0 };

	if (is_untouched_since(program->map_fd, program->end_of_day))
		read_if_room(files, program->map_fd, 0, attachment.name, &whole);
	encode_u64(&content, program->end);
	encode_bytes(&content,
		     whole.size && is_untouched_since(program->map_fd, program->end_of_day)
			     ? buffer_bytes(&whole)
			     : map_copy_as_of(&program->map, program->end_of_day));
	attachment.content = encoder_bytes(&content);
	encode_attachment(attachments, &attachment);
}

static void forget_earlier(struct jit_files *files, struct jit_process *process)
{
	vec_for_each(program, &process->earlier) {
		close_variable(&program->map_fd);
		map_copy_free(&program->map, &files->copies);
	}
	vec_free(&process->earlier);
}

/* A map that only its predecessor wrote is attached empty, so that no reader takes the file. */
static void attach_present(struct jit_files *files, struct jit_process *process,
			   struct attachment attachment, struct encoder *index,
			   struct encoder *attachments)
{
	open_map(process);
	if (is_untouched_since(process->map_fd, process->predecessor_ended))
		encode_attachment(attachments, &attachment);
	else
		attach_rest(files, process->map_fd, &process->map_parts, attachment, index,
			    attachments);
}

static void attach_restart(struct jit_files *files, struct jit_process *process,
			   struct encoder *attachments)
{
	AUTO_FREE char *map_name = xasprintf(MAP_FOLDER "/perf-%d.map", process->inner_pid);
	struct attachment map = { ATTACHMENT_EARLIER_JIT_MAP, (u32)process->pid, .name = map_name };

	while (process->earlier_attached < process->earlier.count)
		attach_earlier(files, &process->earlier.items[process->earlier_attached++], map,
			       attachments);
	map.kind = ATTACHMENT_JIT_MAP;
	encode_attachment(attachments, &map);
	process->map_parts.must_restart = false;
}

void jit_files_send_restarts(struct jit_files *files, struct writer *writer)
{
	CLEANUP(encoder_free) struct encoder attachments = HOST_ENCODER;

	if (!files->has_restarts)
		return;
	files->has_restarts = false;
	vec_for_each(process, &files->all)
		if ((*process)->earlier_attached < (*process)->earlier.count)
			attach_restart(files, *process, &attachments);
	writer_add_supplement(writer, encoder_bytes(&attachments));
}

static void send_new(struct jit_files *files, struct jit_process *process, struct writer *writer)
{
	AUTO_FREE char *map_name = xasprintf(MAP_FOLDER "/perf-%d.map", process->inner_pid);
	u64 pid = (u32)process->pid;

	if (process->is_hit) {
		open_map(process);
		growing_file_send(&process->map_parts, has_own_map(process) ? process->map_fd : -1,
				  (struct attachment){ ATTACHMENT_JIT_MAP, pid, .name = map_name },
				  files->limit, writer);
	}
	growing_file_send(
		&process->dump_parts, process->dump_fd,
		(struct attachment){ ATTACHMENT_JIT_DUMP, pid, .name = process->dump_path },
		files->limit, writer);
}

void jit_files_send_new(struct jit_files *files, struct writer *writer)
{
	vec_for_each(process, &files->all)
		if ((*process)->is_hit || (*process)->earlier.count)
			send_new(files, *process, writer);
}

static void finish_process(struct jit_files *files, struct jit_process *process,
			   struct encoder *index, struct encoder *attachments)
{
	AUTO_FREE char *map_name = xasprintf(MAP_FOLDER "/perf-%d.map", process->inner_pid);
	struct attachment map = { ATTACHMENT_EARLIER_JIT_MAP, (u32)process->pid, .name = map_name };

	for (size_t i = index ? 0 : process->earlier_attached; i < process->earlier.count; i++)
		attach_earlier(files, &process->earlier.items[i], map, attachments);
	map.kind = ATTACHMENT_JIT_MAP;
	if (process->is_hit)
		attach_present(files, process, map, index, attachments);
	attach_rest(files, process->dump_fd, &process->dump_parts,
		    (struct attachment){ ATTACHMENT_JIT_DUMP, map.key, .name = process->dump_path },
		    index, attachments);
	forget_earlier(files, process);
	process->is_hit = false;
	growing_file_reset(&process->map_parts, false);
	growing_file_reset(&process->dump_parts, false);
	process->earlier_attached = 0;
}

void jit_files_finish(struct jit_files *files, struct encoder *index, struct encoder *attachments)
{
	files->has_hits = false;
	vec_for_each(process, &files->all)
		if ((*process)->is_hit || (*process)->earlier.count)
			finish_process(files, *process, index, attachments);
}

void jit_files_free(struct jit_files *files)
{
	vec_for_each(process, &files->all) {
		close_variable(&(*process)->folder_fd);
		close_variable(&(*process)->map_fd);
		close_variable(&(*process)->dump_fd);
		forget_earlier(files, *process);
		map_copy_free(&(*process)->map, &files->copies);
		growing_file_reset(&(*process)->map_parts, false);
		growing_file_reset(&(*process)->dump_parts, false);
		free((*process)->dump_path);
		free(*process);
	}
	vec_free(&files->all);
	map_free(&files->by_pid);
}
