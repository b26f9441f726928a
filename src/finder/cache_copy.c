#include "finder/cache_copy.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <time.h>
#include <unistd.h>

#include "base/alloc.h"
#include "elf/pages.h"

#define RESERVED_SHARE 10 /* a tenth of the disk */
#define LARGEST_RESERVE (1024 * (u64)MIB)
#define SMALLEST_LINKED MIB
#define SECONDS_PER_DAY INT64_C(86400)
#define SETTLED_AGE (30 * SECONDS_PER_DAY)
#define PRIVATE_MODE 0600
#define PIECE_SIZE (256 * KIB)

bool is_installed_file(const struct stat *status)
{
	return status->st_ctime - status->st_mtime > SECONDS_PER_DAY || !(status->st_mode & 0222) ||
	       (!status->st_uid && time(NULL) - status->st_mtime > SETTLED_AGE);
}

struct error *cache_check_room(const char *folder, u64 size)
{
	struct statvfs disk;

	if (statvfs(folder, &disk))
		return error_system("%s", folder);

	u64 reserve = MIN((u64)disk.f_blocks * disk.f_frsize / RESERVED_SHARE, LARGEST_RESERVE);

	/* ramfs, for one, has no size. */
	if (!disk.f_blocks || (u64)disk.f_bavail * disk.f_frsize >= size + reserve)
		return NULL;
	errno = ENOSPC;
	return error_system("%s: %" PRIu64 " KiB more would leave less than %" PRIu64 " KiB free",
			    folder, size / KIB, reserve / KIB);
}

/* A link would keep a privileged program in use after the upgrade that mends it. */
static bool may_be_linked(const char *path, const struct stat *status)
{
	return (u64)status->st_size >= SMALLEST_LINKED && is_installed_file(status) &&
	       !(status->st_mode & (S_ISUID | S_ISGID)) &&
	       getxattr(path, "security.capability", NULL, 0) < 0;
}

static struct error *write_bytes(int fd, const char *path, const struct elf_file *elf)
{
	for (size_t at = 0; at < elf->bytes.size; at += PIECE_SIZE) {
		struct bytes piece = { elf->bytes.data + at,
				       MIN(PIECE_SIZE, elf->bytes.size - at) };

		TRY(write_all(fd, piece.data, piece.size, path));
		elf_release_pages(elf, piece);
	}
	return NULL;
}

/* -1 if the bytes are not a file's as they stand, as those of the vdso or of a packed module. */
static int open_original(const struct elf_file *elf, const struct stat *status)
{
	if (!S_ISREG(status->st_mode) || (u64)status->st_size != elf->bytes.size)
		return -1;
	return open(elf->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

/* `output` is the empty file `fd`. A link, if one is made, takes its place. */
static struct error *fill(const char *folder, const char *output, int fd,
			  const struct elf_file *elf)
{
	struct stat status;

	if (stat(elf->path, &status))
		status = (struct stat){ 0 };

	CLEANUP(close_variable) int original = open_original(elf, &status);
	AUTO_FREE char *link = xasprintf("%s.link", output);

	/* A copy must not show more people a file than the original does. FAT refuses modes. */
	fchmod(fd, (status.st_mode & 0755) | PRIVATE_MODE);
	if (original >= 0 && !ioctl(fd, FICLONE, original))
		return NULL;
	if (original >= 0 && may_be_linked(elf->path, &status) &&
	    !linkat(AT_FDCWD, elf->path, AT_FDCWD, link, AT_SYMLINK_FOLLOW))
		return rename(link, output) ? error_system("%s", output) : NULL;
	TRY(cache_check_room(folder, elf->bytes.size));
	return write_bytes(fd, folder, elf);
}

/* The original may have been written to, or its path given to another file. */
static bool is_faithful(const char *output, const struct elf_file *elf)
{
	struct elf_file *copy = NULL;
	bool is_same = succeeded(elf_check_unchanged(elf) ?: elf_open(output, &copy)) &&
		       build_id_equal(&copy->build_id, &elf->build_id);

	elf_close(copy);
	return is_same;
}

struct error *cache_copy(const char *folder, const char *path, const struct elf_file *elf)
{
	AUTO_FREE char *output = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(output, O_CLOEXEC);

	if (fd < 0)
		return error_system("%s", path);

	struct error *error = fill(folder, output, fd, elf);

	if (close(fd) && !error)
		error = error_system("%s", path);
	/* Writing from the mapping of a file that was cut gives EFAULT. */
	if (error ? error->system_code == EFAULT : !is_faithful(output, elf)) {
		error_free(error);
		error = file_changed_error(elf->path);
		error->system_code = ESTALE;
	}
	if (!error && rename(output, path))
		error = error_system("%s", path);
	/* rename() also leaves it if both names are links to one file. */
	unlink(output);
	return error;
}
