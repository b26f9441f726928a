#include "fleet/folder_store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/folder.h"
#include "fleet/store.h"
#include "sys/clock.h"
#include "sys/kernel_file.h"

#define MARK_START "afar store, version "
#define MARK_TEXT MARK_START "1"

/* Some file systems cannot, and say so with EINVAL. */
static struct error *sync_folder(const char *folder)
{
	CLEANUP(close_variable) int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 || (fsync(fd) && errno != EINVAL) ? error_system("%s", folder) : NULL;
}

/* Machines that share a folder can have equal pids, so the temporary name has the time too. */
struct error *write_durably(const char *folder, const char *name, struct bytes content)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	AUTO_FREE char *temporary =
		xasprintf("%s.%d.%" PRIx64 TEMPORARY_SUFFIX, path, (int)getpid(), monotonic_now());
	int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0)
		return error_system("%s", path);

	struct error *error = write_all(fd, content.data, content.size, path);

	if (!error && fsync(fd))
		error = error_system("%s", path);
	if (close(fd) && !error)
		error = error_system("%s", path);
	if (!error && rename(temporary, path))
		error = error_system("%s", path);
	if (error)
		unlink(temporary);
	return error ?: sync_folder(folder);
}

struct error *folder_store_check(const char *folder)
{
	AUTO_FREE char *mark = kernel_file_text("%s/" STORE_MARK, folder);

	if (!mark)
		return errno == ENOENT
			       ? error_new("%s: not a store; 'afar fleet init' makes one", folder)
			       : error_system("%s", folder);
	if (!strcmp(mark, MARK_TEXT))
		return NULL;
	return error_new("%s/" STORE_MARK ": does not say '" MARK_TEXT
			 "', which is the only one that this afar knows",
			 folder);
}

/* Another agent may be making the same store, and a disk of its own has lost+found. */
static bool holds_other_files(const char *folder)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list names = { 0 };

	kernel_folder_names(&arena, &names, "%s", folder);
	vec_keep(name, &names, !starts_with(*name, STORE_MARK) && strcmp(*name, "lost+found"));
	return names.count;
}

struct error *folder_store_init(const char *folder)
{
	const bool is_new = access(folder, F_OK), is_taken = holds_other_files(folder);

	if (is_store(folder))
		return folder_store_check(folder);
	if (is_taken)
		return error_new("%s: is neither a store nor an empty folder", folder);
	TRY(folder_make(folder));
	if (is_new)
		chmod(folder, 0700);
	return write_durably(folder, STORE_MARK, bytes_of(MARK_TEXT "\n"));
}

static bool holds_fuller_copy(const char *folder, const char *name, struct bytes batch)
{
	AUTO_FREE char *path = xasprintf("%s/%s", folder, name);
	CLEANUP(sums_free) struct fleet_sums sums = { 0 };
	struct batch_header held, given;

	/* All of it is read last, since a damaged copy must give way. */
	return succeeded(batch_read_header(path, &held)) &&
	       succeeded(batch_parse_header(batch, path, &given)) &&
	       batch_is_fuller(&held, &given) &&
	       succeeded(batch_read(path, &held, &sums, NULL, NULL));
}

struct error *folder_store_put(const char *folder, struct batch_identity identity,
			       struct bytes batch)
{
	AUTO_FREE char *inner = xasprintf("%s/%016" PRIx64, folder, identity.origin);
	AUTO_FREE char *name = xasprintf("%08" PRIx32 BATCH_SUFFIX, identity.sequence);

	TRY(folder_store_check(folder));
	if (!mkdir(inner, 0777))
		TRY(sync_folder(folder));
	else if (errno != EEXIST)
		return error_system("%s", inner);
	return holds_fuller_copy(inner, name, batch) ? NULL : write_durably(inner, name, batch);
}
