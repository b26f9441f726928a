#include "fleet/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "sys/kernel_file.h"

/* What even a small file takes of most disks. */
#define BLOCK_SIZE (4 * KIB)
#define ASIDE_SUFFIX ".aside"

struct spool_listing {
	struct arena arena;
	string_list paths; /* oldest first */
};

static void listing_free(struct spool_listing *listing)
{
	arena_free(&listing->arena);
	vec_free(&listing->paths);
}

/* A gateway may take files away at any time, so the folder is all that is known. */
static void list_files(const struct spool *spool, const char *suffix, struct spool_listing *listing)
{
	if (spool->is_open)
		kernel_folder_names(&listing->arena, &listing->paths, "%s", spool->folder);
	vec_keep(name, &listing->paths, ends_with(*name, suffix));
	vec_for_each(name, &listing->paths)
		*name = arena_printf(&listing->arena, "%s/%s", spool->folder, *name);
}

/* An agent of another version has set them aside. */
static void take_back_readable(const struct spool *spool)
{
	CLEANUP(listing_free) struct spool_listing aside = { 0 };
	struct batch_header header;

	list_files(spool, ASIDE_SUFFIX, &aside);
	vec_for_each(path, &aside.paths)
		if (succeeded(batch_read_header(*path, &header)))
			rename(*path, arena_text(&aside.arena, *path,
						 strlen(*path) - strlen(ASIDE_SUFFIX)));
}

struct error *spool_open(struct spool *spool)
{
	CLEANUP(listing_free) struct spool_listing unfinished = { 0 };

	if (spool->is_open)
		return NULL;
	TRY(folder_store_init(spool->folder));

	int fd = open(spool->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		return error_system("%s", spool->folder);
	if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
		close(fd);
		return error_new("%s: another agent uses it; give each its own with --spool",
				 spool->folder);
	}
	GUARD(&spool->lock);
	spool->fd = fd;
	spool->is_open = true;
	list_files(spool, TEMPORARY_SUFFIX, &unfinished);
	vec_for_each(path, &unfinished.paths)
		unlink(*path);
	take_back_readable(spool);
	return NULL;
}

void spool_close(struct spool *spool)
{
	if (spool->is_open)
		close(spool->fd);
	spool->is_open = false;
}

static u64 room_of(const char *path)
{
	struct stat status;

	return stat(path, &status) ? 0 : ROUND_UP((u64)status.st_size, BLOCK_SIZE);
}

/* The new batch is there before any other goes, so a crash cannot lose samples uncounted. */
struct error *spool_add(struct spool *spool, struct bytes (*make)(void *context, u64 dropped),
			void *context)
{
	CLEANUP(listing_free) struct spool_listing listing = { 0 };
	AUTO_FREE string_list doomed = { 0 };
	struct bytes batch = make(context, 0);
	u64 used = ROUND_UP(batch.size, BLOCK_SIZE), dropped = 0, number = 0;

	TRY(spool_open(spool));
	GUARD(&spool->lock);
	list_files(spool, BATCH_SUFFIX, &listing);
	vec_for_each(path, &listing.paths) {
		used += room_of(*path);
		number = strtoull(path_base_name(*path), NULL, 16) + 1;
	}
	vec_for_each(path, &listing.paths) {
		struct batch_header header;

		if (used <= spool->limit || (spool->taken && !strcmp(*path, spool->taken)))
			continue;
		used -= MIN(used, room_of(*path));
		dropped += succeeded(batch_read_header(*path, &header)) ? header.samples : 0;
		vec_push(&doomed, *path);
	}
	if (dropped)
		batch = make(context, dropped);

	/* Numbers come again once the spool is empty, and a gateway may have kept their files. */
	AUTO_FREE char *name =
		xasprintf("%012" PRIx64 "-%016" PRIx64 BATCH_SUFFIX, number, lasting_hash(batch));

	TRY(write_durably(spool->folder, name, batch));
	vec_for_each(path, &doomed)
		unlink(*path);
	return NULL;
}

const char *spool_take(struct spool *spool)
{
	CLEANUP(listing_free) struct spool_listing listing = { 0 };

	GUARD(&spool->lock);
	list_files(spool, BATCH_SUFFIX, &listing);
	return spool->taken = listing.paths.count ? xstrdup(listing.paths.items[0]) : NULL;
}

struct error *spool_set_aside(struct spool *spool)
{
	GUARD(&spool->lock);

	AUTO_FREE char *aside = xasprintf("%s" ASIDE_SUFFIX, spool->taken);

	return rename(spool->taken, aside) ? error_system("%s", aside) : NULL;
}

struct error *spool_return(struct spool *spool, bool removes)
{
	GUARD(&spool->lock);

	struct error *error = removes && unlink(spool->taken) && errno != ENOENT
				      ? error_system("removing %s", spool->taken)
				      : NULL;

	free(spool->taken);
	spool->taken = NULL;
	return error;
}

size_t spool_count(struct spool *spool)
{
	CLEANUP(listing_free) struct spool_listing listing = { 0 };

	GUARD(&spool->lock);
	list_files(spool, BATCH_SUFFIX, &listing);
	return listing.paths.count;
}
