#include "remote/desk/fetcher.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"
#include "finder/cache_store.h"
#include "sys/program.h"

#define LARGEST_FILE_MIB 2048

void fetcher_free(struct fetcher *fetcher)
{
	if (fetcher->is_busy && fetcher->is_for_cache)
		close(fetcher->fd);
	error_free(fetcher->failure);
	finder_free(fetcher->finder);
	vec_free(&fetcher->sampled);
	interner_free(&fetcher->seen);
	arena_free(&fetcher->arena);
}

void fetcher_note(struct fetcher *fetcher, const char *path, const struct build_id *id)
{
	if (fetcher->cache_root && *path == '/' &&
	    interner_add(&fetcher->seen, id->bytes, id->size) == fetcher->sampled.count)
		vec_push(&fetcher->sampled,
			 (struct sampled_file){ arena_strdup(&fetcher->arena, path), *id });
}

void fetcher_begin(struct fetcher *fetcher, const char *path, int fd)
{
	error_free(fetcher->failure);
	fetcher->failure = NULL;
	fetcher->is_busy = true;
	fetcher->is_for_cache = false;
	fetcher->fd = fd;
	fetcher->size = 0;
	link_send(fetcher->link, (struct message){ MESSAGE_FETCH, .bytes = bytes_of(path) });
}

static void warn_of(const struct fetcher *fetcher, const struct sampled_file *file,
		    struct error *error)
{
	if (error)
		warnings_add(fetcher->warnings,
			     "%s was not fetched into the cache (%s); give --debug-dir or --symfs "
			     "the build that ran",
			     file->path, error->message);
	error_free(error);
}

/* A copy that is here may be rebuilt tomorrow, so it goes to the cache as `record` would put it. */
static bool is_at_desk(struct fetcher *fetcher, const struct sampled_file *file)
{
	const char *root = fetcher->cache_root;

	if (cache_store_has(root, &file->id) ||
	    succeeded(cache_store_add_path(root, file->path, fetcher->own_build, &file->id)))
		return true;
	if (!fetcher->finder)
		fetcher->finder = finder_new(&fetcher->paths, &fetcher->origin, NULL);

	const struct elf_file *image =
		finder_find(fetcher->finder,
			    &(struct binary_query){ BINARY_USER, file->path, file->id })
			->image;

	if (image)
		error_free(cache_store_add(root, file->path, image));
	return image;
}

static struct error *begin_for_cache(struct fetcher *fetcher, const struct sampled_file *file)
{
	CLEANUP(scratch_file_remove) struct scratch_file scratch = { 0 };

	TRY(scratch_file_write(&scratch, (struct bytes){ 0 }));

	int fd = open(scratch.path, O_RDWR | O_CLOEXEC);

	if (fd < 0)
		return error_system("%s", scratch.path);
	fetcher_begin(fetcher, file->path, fd);
	fetcher->is_for_cache = true;
	return NULL;
}

static void go_on(struct fetcher *fetcher)
{
	while (!fetcher->is_busy && fetcher->done < fetcher->due) {
		const struct sampled_file *file = &fetcher->sampled.items[fetcher->done++];

		if (!is_at_desk(fetcher, file))
			warn_of(fetcher, file, begin_for_cache(fetcher, file));
	}
}

void fetcher_release(struct fetcher *fetcher)
{
	fetcher->due = fetcher->sampled.count;
	go_on(fetcher);
}

static struct error *cache(const struct fetcher *fetcher, const struct sampled_file *file)
{
	AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", fetcher->fd);
	struct elf_file *elf = NULL;
	struct error *error =
		succeeded(elf_open(path, &elf)) && build_id_equal(&elf->build_id, &file->id)
			? cache_store_add(fetcher->cache_root, file->path, elf)
			: error_new("it has been replaced since it was sampled");

	elf_close(elf);
	return error;
}

static struct error *add_part(struct fetcher *fetcher, struct bytes part)
{
	if ((fetcher->size += part.size) > (u64)LARGEST_FILE_MIB * MIB)
		return error_new("it is larger than the limit of %d MiB", LARGEST_FILE_MIB);
	return write_all(fetcher->fd, part.data, part.size, temporary_folder());
}

void fetcher_take(struct fetcher *fetcher, const struct message *message)
{
	if (!fetcher->is_busy)
		return;
	if (message->type == MESSAGE_FILE_PART) {
		fetcher->failure = fetcher->failure ?: add_part(fetcher, message->bytes);
		return;
	}
	fetcher->is_busy = false;
	if (message->number)
		fetcher->failure = fetcher->failure ?: error_new("%s", message_text(message));
	else
		fetcher->real_path = arena_strdup(&fetcher->arena, message_text(message));
	if (!fetcher->is_for_cache)
		return;

	const struct sampled_file *file = &fetcher->sampled.items[fetcher->done - 1];

	warn_of(fetcher, file, fetcher->failure ?: cache(fetcher, file));
	fetcher->failure = NULL;
	close(fetcher->fd);
	go_on(fetcher);
}
