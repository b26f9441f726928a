/*
 * The programs and libraries of the measured processes. Each is held open from when it is first
 * mapped, so that it can be read after its process, its container or its name has gone.
 */
#pragma once

#include "base/warnings.h"
#include "perfdata/writer.h"
#include "record/size_limit.h"
#include "tasks/dso.h"
#include "unwind/unwinder.h"

struct mapped_files;

/* `cache_root` is the build-id cache that sampled files go to, or NULL. `limit` must last. */
struct mapped_files *mapped_files_new(const char *cache_root, struct size_limit *limit,
				      struct warnings *warnings);
void mapped_files_free(struct mapped_files *files);

/* What the record of a mapping should say of its file. */
struct file_identity {
	struct build_id id; /* a build id or an encoded code id; empty to leave the record alone */
	/* A code id that perf is to pass by: as a build id, it would make perf refuse the file. */
	bool is_hidden_from_perf;
	const int *fd; /* if not NULL, open on the file */
};

/* Give it each mapping as early as possible, with its time of day in nanoseconds, or else 0. */
struct file_identity mapped_files_meet(struct mapped_files *files, const struct mmap_fields *mmap,
				       u64 mapped_at);

/*
 * In place of meeting a mapping that `earlier` has met: takes over its file. Unless that
 * `is_in_use`, it is let go if its path leads to it.
 */
void mapped_files_inherit(struct mapped_files *files, struct mapped_files *earlier,
			  const struct mmap_fields *mmap, bool is_in_use);

/* Every ELF file has been given an id, so only a map can name this code, unless it is [vsyscall].
 */
static inline bool has_only_a_map(const struct dso *dso)
{
	return dso->kind == DSO_FILE && *dso->path != '[' && !dso->build_id.size &&
	       !dso->code_id.basis;
}

/* A sample lies in the DSO, which was made from a record with that build id. */
void mapped_files_hit(struct mapped_files *files, const struct dso *dso);
bool mapped_files_was_hit(struct mapped_files *files, const struct dso *dso);
/* What a hit would now add to the recording, the cache or the desk. */
u64 mapped_files_size_not_hit(struct mapped_files *files, const struct dso *dso);
/* NULL unless the DSO is a file or the vdso, and once a file was found overwritten. */
struct unwind_tables *mapped_files_unwind_tables(struct mapped_files *files, const struct dso *dso);
/* Looks whether the files that its unwind tables are read from still hold them. */
bool mapped_files_is_unchanged(struct mapped_files *files, const struct dso *dso);

/* Frees all unwind tables, which no unwinder may have seen that is still in use. */
void mapped_files_forget_tables(struct mapped_files *files);
/* Unmaps the pages that unwinding has read, until it next reads them. */
void mapped_files_release_pages(const struct mapped_files *files);

/* How much of `room` the files that were hit would take if the recording ended now. */
u64 mapped_files_size_due(struct mapped_files *files, u64 room);
/*
 * Ends a recording. Lists and caches the files that were hit, or else `all`; sends those that could
 * not be found again, as far as there is room; appends their places to `index`; and forgets the
 * hits.
 */
void mapped_files_finish(struct mapped_files *files, bool all, struct writer *writer,
			 struct encoder *build_ids, struct encoder *index);
/* Appends, without copying them, those that were hit since the last call and would be attached. */
void mapped_files_lend(struct mapped_files *files, struct attachments *attachments);
/* Sends those that were first hit since the last call, if they are a vdso or hard to find again. */
void mapped_files_send_new(struct mapped_files *files, struct writer *writer, bool all_vdsos);
void mapped_files_attach_vdsos(const struct mapped_files *files, struct encoder *attachments);
