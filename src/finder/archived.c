#include "finder/archived.h"

#include "base/folder.h"
#include "base/text.h"
#include "finder/jail.h"
#include "finder/md5.h"

#define BYTES_THAT_IDENTIFY (64 * KIB)

static char *name_under(const char *folder, const char *path, const char *suffix)
{
	AUTO_FREE char *simple = path_simplified(path);
	AUTO_FREE char *confined = path_confined(simple);

	return xasprintf("%s/%s%s", folder, confined, suffix);
}

char *archived_by_path(const char *recorded_path)
{
	return name_under(ARCHIVED_FILES, recorded_path, "");
}

char *archived_debug_by_path(const char *recorded_path)
{
	return name_under(ARCHIVED_FILES "/usr/lib/debug", recorded_path, ".debug");
}

static struct build_id identity_of(const struct elf_file *elf)
{
	if (elf->build_id.size)
		return elf->build_id;

	struct md5 sum = md5_of(
		(struct bytes){ elf->bytes.data, MIN(elf->bytes.size, BYTES_THAT_IDENTIFY) });

	return build_id_from((struct bytes){ sum.bytes, MD5_SIZE });
}

char *archived_companion(const struct elf_file *referrer, const char *path)
{
	struct build_id id = identity_of(referrer);
	AUTO_FREE char *folder = xasprintf(ARCHIVED_COMPANIONS "/%s", build_id_format(&id).hex);

	/* A package is named after its referrer, which has another name in the archive. */
	return name_under(folder, ends_with(path, ".dwp") ? "package.dwp" : path, "");
}

char *archived_kallsyms(enum kallsyms_kind kind)
{
	static const char *const names[] = { [KALLSYMS_GIVEN] = "given",
					     [KALLSYMS_CACHED] = "cached",
					     [KALLSYMS_RUNNING] = "running",
					     [KALLSYMS_SYSROOT] = "sysroot" };

	return name_under("kallsyms", names[kind], "");
}

char *archived_source(const char *path)
{
	return name_under(ARCHIVED_SOURCES, path, "");
}

char *archived_find(const char *folder, char *name)
{
	char *found = folder ? jail_resolve(folder, name) : NULL;

	free(name);
	return found;
}
