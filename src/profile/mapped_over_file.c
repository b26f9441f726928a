#include "profile/mapped_over_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "profile/location_table.h"
#include "tasks/mappings.h"

static bool has_map(struct profile *profile, s32 pid)
{
	if (attachments_find(profile->origin.attachments, ATTACHMENT_JIT_MAP, &(u64){ (u32)pid }))
		return true;

	AUTO_FREE char *path = finder_find_perf_map(profile->finder, pid);

	return path && !access(path, R_OK);
}

static bool has_elf_file(struct profile *profile, const struct dso *dso)
{
	const struct binary *binary = dso_binary(profile->location_table, dso);

	return binary->image || binary->debug;
}

/* Without the finder, which would open every library of every process. A zip holds libraries. */
static bool is_foreign_file(struct profile *profile, const char *recorded_path)
{
	AUTO_FREE char *path = finder_find_written_file(profile->finder, recorded_path);
	CLEANUP(close_variable)
	int fd = path ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
	char magic[SELFMAG];

	return fd >= 0 && pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       memcmp(magic, ELFMAG, SELFMAG) && memcmp(magic, "PK", 2);
}

/* A map that is still being written cannot show yet whether it covers the code. */
static bool may_come_to_be_listed(struct profile *profile, const struct dso *file)
{
	/* afar's recorder, which alone sends maps, gives every ELF file an id. */
	if (attachments_are_coming(profile->origin.attachments, ATTACHMENT_JIT_MAP))
		return !file->code_id.basis && !has_elf_file(profile, file);
	return is_foreign_file(profile, file->path);
}

void map_over_file(struct profile *profile, const struct mmap_fields *mmap, s32 *pid_without_map)
{
	const bool is_live = profile->origin.attachments->is_live;

	if (!mmap->executable || mmap->pid <= 0 || mmap->pid == *pid_without_map ||
	    mmap->build_id.size || code_id_has_hashes(&mmap->code_id))
		return;
	if (!is_live && !has_map(profile, mmap->pid)) {
		*pid_without_map = mmap->pid;
		return;
	}

	u64 born = task_process_born(tasks_find(profile->tasks, mmap->pid, mmap->tid));
	struct mapping file;

	if (!user_mapping_from(mmap, born, &profile->dsos, &file) || file.dso->kind != DSO_FILE ||
	    dsos_build_id(&profile->dsos, file.dso).size ||
	    (is_live && !may_come_to_be_listed(profile, file.dso)))
		return;

	struct mapping code = generated_mapping_from(mmap, born, &profile->dsos);

	if (is_live || (symbolizer_map_covers(dso_symbolizer(profile->location_table, code.dso),
					      code.start, code.last) &&
			!has_elf_file(profile, file.dso)))
		tasks_add_jitted(profile->tasks, mmap->pid, &code);
}
