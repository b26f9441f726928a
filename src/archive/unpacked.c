#include "archive/unpacked.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/extract.h"
#include "archive/tar_reader.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"
#include "finder/archived.h"
#include "perfdata/abi.h"
#include "sys/program.h"

/* What `perf archive --all` puts beside the recording. */
#define INNER_ARCHIVE "perf.symbols.tar.bz2"
#define FOLDER_PREFIX "afar-archive-"

/* -1 unless it is a regular file. */
static int open_regular(const char *path)
{
	struct stat status;

	return !stat(path, &status) && S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC)
							       : -1;
}

bool is_archive(const char *path)
{
	CLEANUP(close_variable) int fd = open_regular(path);

	return fd >= 0 && tar_may_be(fd);
}

static int open_folder(const char *path)
{
	return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* The sticky bit says that the folder was locked: one that has it and no lock is abandoned. */
static int lock_folder(const char *path)
{
	int lock = open_folder(path);

	if (lock >= 0 && !flock(lock, LOCK_EX | LOCK_NB))
		fchmod(lock, S_ISVTX | S_IRWXU);
	return lock;
}

static void remove_if_abandoned(const char *path)
{
	CLEANUP(close_variable) int lock = open_folder(path);
	struct stat status;

	if (lock >= 0 && !fstat(lock, &status) && status.st_uid == geteuid() &&
	    (status.st_mode & ~S_IFMT) == (S_ISVTX | S_IRWXU) && !flock(lock, LOCK_EX | LOCK_NB))
		error_free(folder_remove(path));
}

void unpacked_remove_abandoned(void)
{
	DIR *listing = opendir(temporary_folder());

	if (!listing)
		return;
	for (struct dirent *entry; (entry = readdir(listing));) {
		if (!starts_with(entry->d_name, FOLDER_PREFIX))
			continue;

		AUTO_FREE char *path = xasprintf("%s/%s", temporary_folder(), entry->d_name);

		remove_if_abandoned(path);
	}
	closedir(listing);
}

static bool is_recording(const char *path)
{
	AUTO_FREE char *inner = xasprintf("%s/data", path);
	CLEANUP(close_variable) int fd = open_regular(access(inner, F_OK) ? path : inner);
	u8 magic[8];

	return fd >= 0 && read(fd, magic, sizeof(magic)) == sizeof(magic) &&
	       (load_u64(magic, false) == FILE_MAGIC || load_u64(magic, true) == FILE_MAGIC ||
		!memcmp(magic, "PERFFILE", sizeof(magic)));
}

static struct error *find_recording(struct unpacked *unpacked, const char *name)
{
	DIR *listing = opendir(unpacked->folder);
	size_t count = 0;

	if (!listing)
		return error_system("%s", unpacked->folder);
	for (struct dirent *entry; (entry = readdir(listing));) {
		AUTO_FREE char *path = xasprintf("%s/%s", unpacked->folder, entry->d_name);

		if (strcmp(entry->d_name, ".") && strcmp(entry->d_name, "..") &&
		    is_recording(path) && !count++)
			unpacked->recording = xstrdup(path);
	}
	closedir(listing);
	return count > 1 ? error_new("%s: holds %zu recordings; unpack it with tar", name, count)
			 : NULL;
}

static struct error *extract_inner_archive(const struct unpacked *unpacked, const char *name,
					   u64 *left)
{
	AUTO_FREE char *path = xasprintf("%s/" INNER_ARCHIVE, unpacked->folder);
	AUTO_FREE char *cache = xasprintf("%s/" ARCHIVED_CACHE, unpacked->folder);
	CLEANUP(close_variable) int fd = open_regular(path);

	if (fd < 0)
		return NULL;
	TRY(folder_make(cache));
	return error_wrap(archive_extract(fd, INNER_ARCHIVE, cache, left), "%s", name);
}

/* perf's archive of symbols is a cache without the folder around it. */
static struct error *give_cache_its_folder(const struct unpacked *unpacked)
{
	AUTO_FREE char *links = xasprintf("%s/.build-id", unpacked->folder);
	AUTO_FREE char *cache = xasprintf("%s/" ARCHIVED_CACHE, unpacked->folder);

	if (!access(links, F_OK) && symlink(".", cache) && errno != EEXIST)
		return error_system("%s", cache);
	return NULL;
}

static struct error *fill(struct unpacked *unpacked, const char *path, u64 limit_mib)
{
	CLEANUP(close_variable) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	u64 left = MIN(limit_mib ?: DEFAULT_ARCHIVE_LIMIT_MIB, UINT64_MAX / MIB) * MIB;

	if (fd < 0)
		return error_system("%s", path);
	TRY(archive_extract(fd, path, unpacked->folder, &left));
	TRY(extract_inner_archive(unpacked, path, &left));
	TRY(give_cache_its_folder(unpacked));
	unpacked->kallsyms = archived_find(unpacked->folder, archived_kallsyms(KALLSYMS_GIVEN));
	return find_recording(unpacked, path);
}

struct error *unpacked_open(const char *path, u64 limit_mib, struct unpacked **result)
{
	const char *temporary = temporary_folder();
	AUTO_FREE char *folder = xasprintf("%s/" FOLDER_PREFIX "XXXXXX", temporary);

	*result = NULL;
	unpacked_remove_abandoned();
	if (!mkdtemp(folder))
		return error_system("%s: unpacking into %s (TMPDIR chooses the place)", path,
				    temporary);

	struct unpacked *unpacked = NEW(struct unpacked);

	*unpacked = (struct unpacked){ .folder = xstrdup(folder), .lock = lock_folder(folder) };

	struct error *error = fill(unpacked, path, limit_mib);

	if (error)
		unpacked_close(unpacked);
	else
		*result = unpacked;
	return error;
}

void unpacked_close(struct unpacked *unpacked)
{
	if (!unpacked)
		return;
	error_free(folder_remove(unpacked->folder));
	close_variable(&unpacked->lock);
	free(unpacked->folder);
	free(unpacked->recording);
	free(unpacked->kallsyms);
	free(unpacked);
}
