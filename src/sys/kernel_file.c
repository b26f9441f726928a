#include "sys/kernel_file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <mntent.h>
#include <stdio.h>

#define LARGEST_KERNEL_FILE (256 * MIB)

char *kernel_file_text(const char *format, ...)
{
	AUTO_FREE char *path = FORMATTED(format);
	struct file_content content;
	struct error *error = file_read(path, LARGEST_KERNEL_FILE, &content);

	if (error) {
		int code = error->system_code ? error->system_code : EFBIG;

		error_free(error);
		errno = code;
		return NULL;
	}

	char *text = (char *)content.bytes.data;

	for (size_t size = content.bytes.size; size && isspace((u8)text[size - 1]);)
		text[--size] = '\0';
	return text;
}

bool kernel_file_number(s64 *value, const char *format, ...)
{
	AUTO_FREE char *path = FORMATTED(format);
	AUTO_FREE char *text = kernel_file_text("%s", path);
	char *end;

	if (!text)
		return false;

	s64 number =
		starts_with(text, "0x") ? (s64)strtoull(text, &end, 16) : strtoll(text, &end, 10);

	if (end == text) {
		errno = EINVAL;
		return false;
	}
	*value = number;
	return true;
}

bool kernel_folder_names(struct arena *arena, string_list *names, const char *format, ...)
{
	AUTO_FREE char *path = FORMATTED(format);
	DIR *folder = opendir(path);
	size_t first = names->count;

	if (!folder)
		return false;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (entry->d_name[0] != '.')
			vec_push(names, arena_strdup(arena, entry->d_name));
	closedir(folder);
	if (names->count > first)
		qsort(names->items + first, names->count - first, sizeof(*names->items),
		      compare_strings);
	return true;
}

const char *kernel_text_value(const char *text, const char *key)
{
	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (!starts_with(line, key))
			continue;

		const char *after = line + strlen(key);

		after += strspn(after, " \t");
		if (*after == ':')
			return after + 1 + strspn(after + 1, " \t");
	}
	return NULL;
}

char *mount_point_of(const char *type, const char *option)
{
	FILE *mounts = setmntent("/proc/mounts", "re");
	struct mntent mount;
	char strings[8 * KIB], *found = NULL;

	if (!mounts)
		return NULL;
	while (!found && getmntent_r(mounts, &mount, strings, sizeof(strings)))
		if (!strcmp(mount.mnt_type, type) && (!option || hasmntopt(&mount, option)))
			found = xstrdup(mount.mnt_dir);
	endmntent(mounts);
	return found;
}
