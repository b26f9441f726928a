#include "sys/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sys/kernel_file.h"

#define LARGEST_COMMAND_LINE (8 * MIB)

bool task_is_gone(s32 tid)
{
	return tid > 0 && kill(tid, 0) && errno == ESRCH;
}

static bool add_numbered_entries(const char *path, id_set *ids)
{
	DIR *folder = opendir(path);
	u64 id;

	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (text_to_u64(entry->d_name, &id))
			id_set_add(ids, (s32)id);
	closedir(folder);
	return true;
}

bool proc_processes(id_set *pids)
{
	return add_numbered_entries("/proc", pids);
}

bool proc_threads(s32 pid, id_set *tids)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/task", pid);

	return add_numbered_entries(path, tids);
}

static s64 first_number(const char *text, const char *key)
{
	const char *value = kernel_text_value(text, key);

	return value ? strtoll(value, NULL, 10) : 0;
}

/* The last of the line's numbers, of which there is one for each nested namespace. */
static s32 innermost_pid(const char *text, const char *key, s32 pid)
{
	const char *at = kernel_text_value(text, key);

	for (char *end; at && *at && *at != '\n'; at = end) {
		pid = (s32)strtol(at, &end, 10);
		if (end == at)
			break;
	}
	return pid;
}

bool proc_status(s32 tid, struct task_status *status)
{
	AUTO_FREE char *text = kernel_file_text("/proc/%d/status", tid);
	/* The name in the status file is escaped. */
	AUTO_FREE char *name = text ? kernel_file_text("/proc/%d/comm", tid) : NULL;

	if (!name)
		return false;
	*status = (struct task_status){
		.pid = (s32)first_number(text, "Tgid"),
		.parent_pid = (s32)first_number(text, "PPid"),
		.user = (u32)first_number(text, "Uid"),
	};
	status->inner_pid = innermost_pid(text, "NStgid", status->pid);
	status->inner_tid = innermost_pid(text, "NSpid", tid);
	memcpy(status->name, name, strnlen(name, TASK_NAME_SIZE - 1));
	return true;
}

bool proc_is_alive(s32 tid)
{
	AUTO_FREE char *text = kernel_file_text("/proc/%d/status", tid);
	const char *state = text ? kernel_text_value(text, "State") : NULL;

	return state && !strchr("ZX", state[strspn(state, " \t")]);
}

/* The kernel's name for it is cut short, and a program can change that. */
bool proc_has_name(s32 pid, const char *name)
{
	AUTO_FREE char *own = kernel_file_text("/proc/%d/comm", pid);
	AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", pid);
	CLEANUP(file_release) struct file_content words = { 0 };

	if (!own || !strcmp(own, name))
		return own;
	if (!succeeded(file_read(path, LARGEST_COMMAND_LINE, &words)))
		return false;

	const char *program = (const char *)words.bytes.data;
	size_t second = strlen(program) + 1;

	return !strcmp(path_base_name(program), name) ||
	       (second < words.bytes.size && !strncmp(own, name, TASK_NAME_SIZE - 1) &&
		!strcmp(path_base_name(program + second), name));
}

static bool parse_mapping(const char *line, struct arena *arena, struct proc_mapping *mapping)
{
	char access[5] = "";
	int path_at = 0;

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %x:%x %" SCNu64 " %n",
		   &mapping->start, &mapping->end, access, &mapping->file_offset, &mapping->major,
		   &mapping->minor, &mapping->inode, &path_at) != 7)
		return false;
	mapping->protection = (access[0] == 'r' ? PROT_READ : 0) |
			      (access[1] == 'w' ? PROT_WRITE : 0) |
			      (access[2] == 'x' ? PROT_EXEC : 0);
	mapping->is_shared = access[3] == 's';
	mapping->path = arena_strdup(arena, line + path_at);
	return true;
}

bool proc_mappings(s32 tid, struct arena *arena, proc_mapping_list *mappings)
{
	AUTO_FREE char *text = kernel_file_text("/proc/%d/maps", tid);
	struct proc_mapping mapping;

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));)
		if (parse_mapping(line, arena, &mapping))
			vec_push(mappings, mapping);
	return text;
}

bool proc_read_memory(s32 tid, u64 address, void *data, size_t size)
{
	AUTO_FREE char *path = xasprintf("/proc/%d/mem", tid);
	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd >= 0 && pread(fd, data, size, (off_t)address) == (ssize_t)size;
}

/* getpwnam() is not for a static program, since it loads libraries. */
struct error *user_id_of(const char *user, u32 *id)
{
	u64 number;

	if (text_to_u64(user, &number) && number < UINT32_MAX) {
		*id = (u32)number;
		return NULL;
	}

	AUTO_FREE char *text = kernel_file_text("/etc/passwd");

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		const char *name = strsep(&line, ":");

		strsep(&line, ":");
		if (line && !strcmp(name, user)) {
			*id = (u32)strtoul(line, NULL, 10);
			return NULL;
		}
	}
	return error_new("no user '%s' in /etc/passwd: give the number instead", user);
}
