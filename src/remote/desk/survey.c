#include "remote/desk/survey.h"

#include "base/names.h"
#include "base/text.h"

#define BLOCK_SIZE_KEY "Max file size"
#define LARGEST_BLOCK (4 * KIB)

/* The marks are split, so that a terminal's echo of the script is not taken for them. */
const char survey_script[] =
	"echo; echo afar':survey'; [ -t 0 ] || [ -t 1 ] && echo terminal;"
	"echo \"machine $({ uname -m || cat /proc/sys/kernel/arch; } 2>/dev/null)\";"
	"for afar_folder in \"${TMPDIR:-/dev/shm}\" /dev/shm /tmp \"${XDG_RUNTIME_DIR:-/run}\" "
	"/run "
	"/var/volatile /dev /data/local/tmp; do "
	"(cd -P \"$afar_folder\" && [ -w . ] && echo \"folder $PWD\") 2>/dev/null; done;"
	"(ulimit -f 1; cat /proc/self/limits /proc/mounts);"
	"(LC_ALL=C; IFS= read -r afar_line </proc/self/exe; echo \"shell $afar_line\") 2>/dev/null;"
	"echo; echo afar':surveyed'\n";

struct mounted {
	const char *path, *type, *options;
};

typedef VEC(struct mounted) mount_list;

/*
 * `read` has dropped the header's NULs. That leaves the class, the byte order and a 1; perhaps an
 * ABI; the type, the machine, and another 1.
 */
static void read_elf_header(const char *header, struct survey *survey)
{
	if (!starts_with(header, ELFMAG) || strlen(header) < EI_OSABI + 3)
		return;

	const char *second_version = strchr(header + EI_OSABI + 2, EV_CURRENT);

	survey->big_endian = header[EI_DATA] == ELFDATA2MSB;
	if (second_version)
		survey->shell_arch =
			arch_by_elf_machine((u8)second_version[-1], header[EI_CLASS] == ELFCLASS64);
}

static void add_mount(char *line, struct arena *arena, mount_list *mounts)
{
	strsep(&line, " ");

	const char *path = strsep(&line, " "), *type = strsep(&line, " ");
	const char *options = strsep(&line, " ");

	if (options && *path == '/')
		vec_push(mounts,
			 (struct mounted){ path, type, arena_printf(arena, ",%s,", options) });
}

static const struct mounted *mount_of(const mount_list *mounts, const char *folder)
{
	const struct mounted *found = NULL;

	vec_for_each(mount, mounts) {
		size_t length = strlen(mount->path);

		if (starts_with(folder, mount->path) &&
		    (length == 1 || !folder[length] || folder[length] == '/') &&
		    (!found || length >= strlen(found->path)))
			found = mount;
	}
	return found;
}

static void choose_folder(const string_list *folders, const mount_list *mounts,
			  struct survey *survey)
{
	vec_for_each(folder, folders) {
		const struct mounted *mount = mount_of(mounts, *folder);
		bool is_in_memory = mount && is_among(mount->type, NAMES("tmpfs", "ramfs", "rootfs",
									 "devtmpfs"));

		if (mount && (strstr(mount->options, ",noexec,") || strstr(mount->options, ",ro,")))
			continue;
		if (!survey->folder || (is_in_memory && !survey->is_in_memory)) {
			survey->folder = *folder;
			survey->is_in_memory = is_in_memory;
		}
	}
}

static const char *after(const char *line, const char *key)
{
	return starts_with(line, key) ? line + strlen(key) : NULL;
}

struct error *survey_parse(struct bytes answer, struct arena *arena, struct survey *survey)
{
	char *rest = arena_text(arena, (const char *)answer.data, answer.size);
	AUTO_FREE string_list folders = { 0 };
	AUTO_FREE mount_list mounts = { 0 };
	const char *machine = "", *value;

	*survey = (struct survey){ 0 };
	for (char *line; (line = strsep(&rest, "\n"));) {
		if (starts_with(line, "terminal") || !strcmp(line, "\r"))
			return error_new("it goes through a terminal, which changes bytes; leave "
					 "out -t, or give -T");
		if ((value = after(line, "machine ")))
			machine = value;
		else if ((value = after(line, "folder ")))
			vec_push(&folders, value);
		else if ((value = after(line, BLOCK_SIZE_KEY)))
			survey->block_size = strtoull(value, NULL, 10);
		else if ((value = after(line, "shell ")))
			read_elf_header(value, survey);
		else
			add_mount(line, arena, &mounts);
	}
	if (!survey->block_size || survey->block_size > LARGEST_BLOCK)
		return error_new("its shell cannot run `ulimit -f 1; cat /proc/self/limits`; afar "
				 "needs Linux with /proc, a POSIX shell and cat");
	survey->kernel_arch = arch_by_name(machine);
	if (!survey->kernel_arch && !survey->shell_arch)
		return error_new("afar does not know its architecture, '%s'", machine);
	choose_folder(&folders, &mounts, survey);
	return survey->folder ? NULL
			      : error_new("none of /dev/shm, /tmp, /run and /dev lets this user "
					  "write and run a program; set TMPDIR there to a folder "
					  "that does");
}
