#include "fleet/desk/folder_query.h"

#include <errno.h>
#include <libgen.h>
#include <time.h>
#include <unistd.h>

#include "sys/kernel_file.h"

#define DEEPEST_FOLDERS 16
#define ORIGIN_NAME_LENGTH 16
#define NOT_SELECTED UINT32_MAX

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct error *find_below(const char *folder, const char *suffix, unsigned depth,
				struct arena *arena, string_list *paths)
{
	AUTO_FREE string_list names = { 0 };

	if (depth == DEEPEST_FOLDERS)
		return error_new("%s: lies more than %d folders deep", folder, DEEPEST_FOLDERS);
	if (!kernel_folder_names(arena, &names, "%s", folder))
		return depth && (errno == ENOENT || errno == ENOTDIR) ? NULL
								      : error_system("%s", folder);
	vec_for_each(name, &names) {
		const char *path = arena_printf(arena, "%s/%s", folder, *name);

		if (ends_with(path, suffix))
			vec_push(paths, path);
		else if (!ends_with(path, BATCH_SUFFIX) && strcmp(*name, "lost+found"))
			TRY(find_below(path, suffix, depth + 1, arena, paths));
	}
	return NULL;
}

struct error *folder_find_files(const char *folder, const char *suffix, struct arena *arena,
				string_list *paths)
{
	return find_below(folder, suffix, 0, arena, paths);
}

struct error *folder_remove_batch(const char *path)
{
	AUTO_FREE char *copy = xstrdup(path);
	const char *folder = dirname(copy), *name = path_base_name(folder);

	if (unlink(path) && errno != ENOENT)
		return error_system("removing %s", path);
	if (strspn(name, "0123456789abcdef") == ORIGIN_NAME_LENGTH && !name[ORIGIN_NAME_LENGTH])
		rmdir(folder);
	return NULL;
}

/* A gateway or a prune has taken it since the folder was listed. */
static struct error *unless_gone(struct error *error)
{
	if (!error || error->system_code != ENOENT)
		return error;
	error_free(error);
	return NULL;
}

struct batch_copy {
	const char *path;
	struct batch_header header;
};

struct folder_reading {
	const struct selection *selection;
	VEC(u32) series; /* what each becomes, plus 1; or NOT_SELECTED */
	struct interner seen;
	VEC(struct batch_copy) copies; /* by id in `seen` */
};

static u32 select_series(const struct selection *selection, struct fleet_sums *sums, u32 id)
{
	AUTO_FREE string_list labels = { 0 };

	sums_list_labels(sums, id, &labels);
	if (!selection_admits(selection, sums_event_name(sums, id), &labels))
		return NOT_SELECTED;
	vec_keep(label, &labels, selection_keeps(selection, *label));
	return 1 + sums_add_series(sums, sums_entry(sums, ENTRY_SERIES, id), &labels);
}

static void take_row(void *context, struct fleet_sums *sums, struct fleet_row row,
		     struct weight weight)
{
	struct folder_reading *reading = context;
	const struct selection *selection = reading->selection;
	u32 *series = vec_slot(&reading->series, row.series);

	*series = *series ?: select_series(selection, sums, row.series);
	if (*series == NOT_SELECTED || !selection_overlaps(selection, row.time, row.time))
		return;
	sums_add_row(sums,
		     selection->omits_stacks ? (struct fleet_row){ row.time, *series - 1 }
					     : (struct fleet_row){ 0, *series - 1, row.stack },
		     weight);
}

/* A batch can lie under several names, as when a spool was copied into the store. */
static struct error *choose_copy(struct folder_reading *reading, const char *path)
{
	struct batch_header header;

	TRY(batch_read_header(path, &header));

	const u64 key[] = { header.identity.origin, header.identity.sequence };
	struct batch_copy *chosen =
		vec_slot(&reading->copies, interner_add(&reading->seen, key, sizeof(key)));

	if (!chosen->path || batch_is_fuller(&header, &chosen->header))
		*chosen = (struct batch_copy){ path, header };
	return NULL;
}

static struct error *read_copy(struct folder_reading *reading, struct batch_copy *copy,
			       struct fleet_sums *sums)
{
	if (!selection_overlaps(reading->selection, copy->header.first_time,
				copy->header.last_time))
		return NULL;
	return batch_read(copy->path, &copy->header, sums, take_row, reading);
}

struct error *folder_query(const char *folder, const struct selection *selection,
			   struct fleet_sums *sums)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list paths = { 0 };
	struct folder_reading reading = { selection };
	struct error *error = folder_find_files(folder, BATCH_SUFFIX, &arena, &paths);

	vec_for_each(path, &paths)
		error = error ?: unless_gone(choose_copy(&reading, *path));
	vec_for_each(copy, &reading.copies)
		error = error ?: unless_gone(read_copy(&reading, copy, sums));
	vec_free(&reading.series);
	vec_free(&reading.copies);
	interner_free(&reading.seen);
	return error;
}

static void keep_if_outside(void *context, struct fleet_sums *sums, struct fleet_row row,
			    struct weight weight)
{
	const u64 *range = context;

	if (row.time < range[0] || row.time >= range[1])
		sums_add_row(sums, row, weight);
}

static struct error *prune_batch(const char *path, u64 first, u64 end)
{
	CLEANUP(sums_free) struct fleet_sums rest = { 0 };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	AUTO_FREE char *copy = xstrdup(path);
	struct batch_header header;

	TRY(batch_read_header(path, &header));
	if (header.last_time < first || header.first_time >= end)
		return NULL;
	if (header.first_time < first || header.last_time >= end)
		TRY(batch_read(path, &header, &rest, keep_if_outside, (u64[]){ first, end }));
	if (!rest.weights.count)
		return folder_remove_batch(path);
	batch_write(&rest, header.identity, 0, &bytes);
	return write_durably(dirname(copy), path_base_name(path), buffer_bytes(&bytes));
}

struct error *folder_prune(const char *folder, u64 first, u64 end)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list batches = { 0 }, unfinished = { 0 };
	struct stat status;

	TRY(folder_find_files(folder, TEMPORARY_SUFFIX, &arena, &unfinished));
	/* Their writers were killed. */
	vec_for_each(path, &unfinished)
		if (strstr(path_base_name(*path), BATCH_SUFFIX ".") && !stat(*path, &status) &&
		    status.st_mtime < time(NULL) - SECONDS_PER_HOUR)
			TRY(folder_remove_batch(*path));
	TRY(folder_find_files(folder, BATCH_SUFFIX, &arena, &batches));
	vec_for_each(path, &batches)
		TRY(unless_gone(prune_batch(*path, first, end)));
	return NULL;
}
