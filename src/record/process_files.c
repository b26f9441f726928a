#include "record/process_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/elf.h"
#include "finder/jail.h"

#define NOT_OPENED ((struct opened_file){ .fd = -1 })

char *path_of_open_file(int fd)
{
	return xasprintf("/proc/self/fd/%d", fd);
}

/* overlayfs can put the number of a layer in the high bits of the inode that stat() gives. */
bool mapped_file_is_at_path(const struct mmap_fields *mmap)
{
	struct stat status;

	return !stat(mmap->path, &status) && (u32)status.st_ino == (u32)mmap->inode;
}

static void identify(struct opened_file *file)
{
	AUTO_FREE char *path = path_of_open_file(file->fd);
	struct elf_file *elf;

	error_free(elf_open(path, &elf));
	if (elf)
		file->build_id = elf->build_id;
	elf_close(elf);
}

/* Devices are not compared: overlayfs and btrfs give mappings another than stat() does. */
static struct opened_file try_path(const char *path, const struct mmap_fields *mmap,
				   bool is_certain)
{
	struct stat status;

	if (!path || stat(path, &status) || !S_ISREG(status.st_mode) ||
	    (!mmap->build_id.size && !is_certain && status.st_ino != mmap->inode))
		return NOT_OPENED;

	struct opened_file file = { open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) };

	if (file.fd < 0)
		return file;
	identify(&file);
	if (!mmap->build_id.size || build_id_equal(&mmap->build_id, &file.build_id))
		return file;
	close(file.fd);
	return NOT_OPENED;
}

static struct opened_file try_root_of(s32 tid, const struct mmap_fields *mmap)
{
	AUTO_FREE char *root = xasprintf("/proc/%d/root", tid);
	AUTO_FREE char *path = tid ? jail_resolve(root, mmap->path) : NULL;

	return try_path(path, mmap, false);
}

/* The kernel's own link to the mapped file. The range may hold another file by now. */
static struct opened_file try_mapping_link(const struct mmap_fields *mmap)
{
	AUTO_FREE char *link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, mmap->tid,
					 mmap->start, mmap->start + mmap->size);
	char target[4096] = "";

	if (readlink(link, target, sizeof(target) - 1) < 0)
		return NOT_OPENED;
	return try_path(link, mmap, starts_with(target, mmap->path));
}

static void remember(struct containers *containers, s32 tid)
{
	for (s32 *slot = containers->tids; slot < containers->tids + REMEMBERED_CONTAINERS;
	     slot++) {
		AUTO_FREE char *root = xasprintf("/proc/%d/root", *slot);

		if (*slot == tid || access(root, F_OK)) {
			*slot = tid;
			return;
		}
	}
}

struct opened_file process_open_mapped(struct containers *containers,
				       const struct mmap_fields *mmap)
{
	AUTO_FREE char *program = xasprintf("/proc/%d/exe", mmap->tid);
	struct opened_file file = try_path(mmap->path, mmap, false);

	if (file.fd >= 0)
		return file;
	if ((file = try_root_of(mmap->tid, mmap)).fd >= 0) {
		remember(containers, mmap->tid);
		return file;
	}
	/* These two reach deleted files; the second only with privilege. */
	if ((file = try_path(program, mmap, false)).fd < 0)
		file = try_mapping_link(mmap);
	for (size_t i = 0; file.fd < 0 && i < REMEMBERED_CONTAINERS; i++)
		file = try_root_of(containers->tids[i], mmap);
	return file;
}
