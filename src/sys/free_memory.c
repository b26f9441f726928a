#include "sys/free_memory.h"

#include "sys/kernel_file.h"
#include "sys/memory.h"

/* The names of a memory controller's files, and of the lines in its memory.stat. */
struct cgroup_version {
	const char *file_system, *controller;
	const char *limits[2], *usage;
	const char *cache[2];
};

static const struct cgroup_version versions[] = {
	{ "cgroup2",
	  "",
	  { "memory.max", "memory.high" },
	  "memory.current",
	  { "active_file", "inactive_file" } },
	{ "cgroup",
	  "memory",
	  { "memory.limit_in_bytes" },
	  "memory.usage_in_bytes",
	  { "total_active_file", "total_inactive_file" } },
};

/* The number in the line "KEY 12" or "KEY: 12". Takes NULL. */
static u64 number_of(const char *text, const char *key, u64 otherwise)
{
	size_t length = strlen(key);

	for (const char *line = text; line; line = strchr(line, '\n')) {
		line += *line == '\n';
		if (starts_with(line, key) && (line[length] == ' ' || line[length] == ':'))
			return strtoull(line + length + 1, NULL, 10);
	}
	return otherwise;
}

static u64 free_in_machine(const char *proc)
{
	AUTO_FREE char *text = kernel_file_text("%s/meminfo", proc);
	u64 cache = number_of(text, "Active(file)", 0) + number_of(text, "Inactive(file)", 0);
	u64 unused = number_of(text, "MemFree", physical_memory() / KIB);

	/* Linux 3.14 added MemAvailable. */
	return number_of(text, "MemAvailable", unused + cache) * KIB;
}

static u64 free_in_cgroup(const struct cgroup_version *version, const char *folder)
{
	AUTO_FREE char *stat = kernel_file_text("%s/memory.stat", folder);
	/* Version 1 tells here of limits that lie above what is mounted. */
	u64 limit = number_of(stat, "hierarchical_memory_limit", UINT64_MAX);
	u64 cache = number_of(stat, version->cache[0], 0) + number_of(stat, version->cache[1], 0);
	s64 number, usage = 0;

	for (size_t i = 0; i < ARRAY_SIZE(version->limits) && version->limits[i]; i++)
		if (kernel_file_number(&number, "%s/%s", folder, version->limits[i]))
			limit = MIN(limit, (u64)number);
	if (limit < physical_memory())
		kernel_file_number(&usage, "%s/%s", folder, version->usage);
	return limit - MIN(limit, (u64)usage - MIN((u64)usage, cache));
}

/* Of a list with commas. The empty list has the empty word. */
static bool has_word(const char *list, const char *word)
{
	AUTO_FREE char *all = xasprintf(",%s,", list), *one = xasprintf(",%s,", word);

	return strstr(all, one);
}

/* From lines such as "4:cpu,memory:/a/b". The caller frees it. */
static char *own_cgroup(const char *proc, const struct cgroup_version *version)
{
	AUTO_FREE char *text = kernel_file_text("%s/self/cgroup", proc);

	for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
		strsep(&line, ":");

		const char *controllers = strsep(&line, ":");

		if (line && has_word(controllers, version->controller))
			return xstrdup(line);
	}
	return NULL;
}

/* mountinfo writes a space or a backslash as three octal digits after a backslash. */
static char *unescape(char *text)
{
	char *to = text;

	for (const char *from = text; *from; to++) {
		bool is_escape = *from == '\\' && strspn(from + 1, "01234567") >= 3;

		*to = (char)(is_escape ? (from[1] & 7) << 6 | (from[2] & 7) << 3 | (from[3] & 7)
				       : *from);
		from += is_escape ? 4 : 1;
	}
	*to = '\0';
	return text;
}

/* `line` is of mountinfo. A container may have only a part of the hierarchy mounted. */
static u64 free_under_mount(const struct cgroup_version *version, const char *cgroup, char *line)
{
	char *details = strstr(line, " - "), *fields[5], *kind[3];
	u64 least = UINT64_MAX;

	if (!details)
		return least;
	*details = '\0';
	details += strlen(" - ");
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		fields[i] = strsep(&line, " ");
	for (size_t i = 0; i < ARRAY_SIZE(kind); i++)
		kind[i] = strsep(&details, " ");
	if (!fields[4] || !kind[2] || strcmp(kind[0], version->file_system) != 0 ||
	    (*version->controller && !has_word(kind[2], version->controller)))
		return least;

	const char *root = strcmp(fields[3], "/") ? unescape(fields[3]) : "";
	const char *mount_point = unescape(fields[4]);

	if (!starts_with(cgroup, root) || !strchr("/", cgroup[strlen(root)]))
		return least;

	AUTO_FREE char *folder = xasprintf("%s%s", mount_point, cgroup + strlen(root));

	for (;;) {
		char *slash = strrchr(folder + strlen(mount_point), '/');
		u64 left = free_in_cgroup(version, folder);

		least = MIN(least, left);
		if (!slash)
			return least;
		*slash = '\0';
	}
}

static u64 free_in_hierarchy(const char *proc, const struct cgroup_version *version)
{
	AUTO_FREE char *cgroup = own_cgroup(proc, version);
	AUTO_FREE char *mounts = cgroup ? kernel_file_text("%s/self/mountinfo", proc) : NULL;
	u64 least = UINT64_MAX;

	for (char *rest = mounts, *line; cgroup && (line = strsep(&rest, "\n"));) {
		u64 left = free_under_mount(version, cgroup, line);

		least = MIN(least, left);
	}
	return least;
}

u64 free_memory(const char *proc)
{
	u64 least = free_in_machine(proc);

	for (size_t i = 0; i < ARRAY_SIZE(versions); i++) {
		u64 left = free_in_hierarchy(proc, &versions[i]);

		least = MIN(least, left);
	}
	return least;
}

struct own_memory own_memory(void)
{
	AUTO_FREE char *text = kernel_file_text("/proc/self/statm");
	char *after_size = text ? strchr(text, ' ') : NULL;
	u64 page = (u64)sysconf(_SC_PAGESIZE);

	if (!after_size)
		return (struct own_memory){ 0 };

	char *after_resident;
	u64 resident = strtoull(after_size, &after_resident, 10);
	u64 shared = strtoull(after_resident, NULL, 10);

	return (struct own_memory){ resident * page, (resident - MIN(resident, shared)) * page };
}
