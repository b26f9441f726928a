#include "record/mapped_files.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/identity.h"
#include "elf/pages.h"
#include "finder/cache_copy.h"
#include "finder/cache_store.h"
#include "record/machine.h"
#include "record/process_files.h"
#include "sys/clock.h"
#include "sys/proc.h"
#include "unwind/tables.h"

#define VDSO_NAME "[vdso]"
#define COMPAT_VDSO_NAME "[vdso32]"
#define LARGEST_VDSO MIB
/* These are left for all other work. Half of them may go to files that no path leads to. */
#define SPARE_DESCRIPTORS 32
/* Copying a larger file while samples come would hold them up for too long. */
#define LARGEST_EARLY_COPY (64 * MIB)
#define SENT_AT_ONCE (256 * KIB)
/* A round reads many rules in a row, and a check costs more than a rule. */
#define CHECK_INTERVAL (NS_PER_MILLISECOND / 2)

struct mapped_file {
	const char *path;
	struct build_id id; /* its build id, else its encoded code id */
	bool has_code_id;
	bool was_reached, was_at_path;
	int fd;             /* -1 if it was not reached, or descriptors are scarce */
	struct stat status; /* when it was reached */
	struct bytes vdso;  /* in place of `fd` */
	bool is_hit, is_cached, was_offered, is_sent;

	struct elf_file *elf, *lent;
	struct binary binary;
	struct unwind_tables *tables;
	bool has_changed; /* since `tables` were made */
	u64 next_check;   /* of that, by monotonic_now() */
};

struct mapped_files {
	const char *cache_root;
	struct size_limit *limit;
	struct warnings *warnings;
	struct containers containers;
	VEC(struct mapped_file *) all, vdsos, newly_hit;
	struct encoder index; /* of the supplements that hold files */
	/* A file has one key for how it was mapped, and one for its DSO. */
	struct interner keys;
	VEC(struct mapped_file *) by_key;
	VEC(struct mapped_file *) by_dso;
	struct arena arena;

	struct search_paths paths;
	struct origin origin;
	struct finder *finder;
};

struct mapped_files *mapped_files_new(const char *cache_root, struct size_limit *limit,
				      struct warnings *warnings)
{
	struct mapped_files *files = NEW(struct mapped_files);

	files->cache_root = cache_root;
	files->limit = limit;
	files->warnings = warnings;
	files->index = HOST_ENCODER;
	files->paths.no_servers = true;
	files->origin = (struct origin){ .arch = machine_arch(), .big_endian = HOST_BIG_ENDIAN };
	return files;
}

void mapped_files_forget_tables(struct mapped_files *files)
{
	vec_for_each(each, &files->all) {
		struct mapped_file *file = *each;

		unwind_tables_free(file->tables);
		elf_close(file->elf);
		file->tables = NULL;
		file->elf = NULL;
		file->binary = (struct binary){ 0 };
	}
	finder_free(files->finder);
	files->finder = NULL;
}

void mapped_files_release_pages(const struct mapped_files *files)
{
	vec_for_each(file, &files->all) {
		const struct binary *binary = &(*file)->binary;

		if (binary->image)
			elf_release_pages(binary->image, binary->image->bytes);
		if (binary->debug)
			elf_release_pages(binary->debug, binary->debug->bytes);
	}
}

void mapped_files_free(struct mapped_files *files)
{
	if (!files)
		return;
	mapped_files_forget_tables(files);
	vec_for_each(file, &files->all) {
		elf_close((*file)->lent);
		close_variable(&(*file)->fd);
	}
	vec_free(&files->all);
	vec_free(&files->vdsos);
	vec_free(&files->newly_hit);
	encoder_free(&files->index);
	vec_free(&files->by_key);
	vec_free(&files->by_dso);
	interner_free(&files->keys);
	arena_free(&files->arena);
	free(files);
}

static struct mapped_file **slot_of(struct mapped_files *files, const char *path,
				    const struct build_id *id, u64 inode)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	buffer_add(&key, id->bytes, sizeof(id->bytes));
	buffer_add(&key, &inode, sizeof(inode));
	buffer_string(&key, path);
	return vec_slot(&files->by_key, interner_add(&files->keys, key.data, key.size));
}

static struct mapped_file *new_file(struct mapped_files *files, const char *path)
{
	struct mapped_file *file = ARENA_NEW(&files->arena, struct mapped_file);

	*file = (struct mapped_file){ arena_strdup(&files->arena, path), .fd = -1 };
	vec_push(&files->all, file);
	return file;
}

/* It can still be read, and has not been written to. */
static bool is_intact(const struct mapped_file *file)
{
	struct stat now;

	return file->was_reached &&
	       !(file->fd >= 0 ? fstat(file->fd, &now) : stat(file->path, &now)) &&
	       now.st_ino == file->status.st_ino && !was_written_between(&file->status, &now);
}

static bool is_out_of_reach_by_path(const struct mapped_file *file)
{
	return file->fd >= 0 && !file_is_at(file->fd, file->path);
}

static bool lies_since(struct timespec time, u64 moment)
{
	u64 nanoseconds = timespec_ns(time);

	/* A time in the future is of a clock that was wrong. */
	return moment && nanoseconds > moment && nanoseconds <= clock_now(CLOCK_REALTIME);
}

/* `cp -p` shows only in the inode's time, which adding or removing a link also sets. */
static bool was_changed_since(const struct stat *status, u64 moment)
{
	return lies_since(status->st_mtim, moment) ||
	       (status->st_nlink == 1 && lies_since(status->st_ctim, moment));
}

static struct build_id identity_of(const struct elf_file *elf)
{
	if (elf->build_id.size)
		return elf->build_id;

	struct code_id code_id = elf_code_id(elf);

	return code_id_encode(&code_id);
}

/* Empty unless it is an ELF file. */
static struct build_id identity_of_open_file(int fd)
{
	AUTO_FREE char *path = path_of_open_file(fd);
	struct elf_file *elf;

	error_free(elf_open(path, &elf));

	struct build_id id = elf ? identity_of(elf) : (struct build_id){ 0 };

	elf_close(elf);
	return id;
}

/* One build can be met again as another file, when it is put back or in a second container. */
static void offer_for_dso(struct mapped_files *files, struct mapped_file *file)
{
	struct mapped_file **slot = slot_of(files, file->path, &file->id, 0), *earlier = *slot;

	if (earlier && is_intact(earlier))
		return;
	*slot = file;
	if (!earlier)
		return;
	file->is_hit = earlier->is_hit;
	file->is_cached = earlier->is_cached;
	file->is_sent = earlier->is_sent;
	earlier->is_hit = earlier->was_reached = false;
	vec_free(&files->by_dso);
}

/* Takes over `fd`. */
static struct mapped_file *add_file(struct mapped_files *files, const char *path, int fd)
{
	struct mapped_file *file = new_file(files, path);
	long left = sysconf(_SC_OPEN_MAX) - fd;

	file->was_reached = true;
	file->was_at_path = file_is_at(fd, path);
	if (left > (file->was_at_path ? SPARE_DESCRIPTORS : SPARE_DESCRIPTORS / 2))
		file->fd = fd;
	else
		close(fd);
	return file;
}

/* Gives NULL if it cannot be had; another process may then have better luck. */
static struct mapped_file *open_file(struct mapped_files *files, const struct mmap_fields *mmap,
				     u64 mapped_at, bool *is_missed)
{
	struct opened_file opened = process_open_mapped(&files->containers, mmap);
	struct stat status;

	if (opened.fd < 0) {
		*is_missed = !mapped_file_is_at_path(mmap);
		return NULL;
	}

	struct build_id id =
		opened.build_id.size ? opened.build_id : identity_of_open_file(opened.fd);

	/* After the reading, so that a write during it shows. */
	*is_missed = fstat(opened.fd, &status) ||
		     (!mmap->build_id.size && was_changed_since(&status, mapped_at));
	if (*is_missed || !id.size) {
		close(opened.fd);
		return NULL;
	}

	struct mapped_file *file = add_file(files, mmap->path, opened.fd);

	file->status = status;
	file->id = id;
	file->has_code_id = !opened.build_id.size;
	offer_for_dso(files, file);
	return file;
}

static const char *vdso_name(const struct mapped_files *files, bool is_below_4_gib)
{
	const struct arch *arch = files->origin.arch;

	return is_below_4_gib && arch && arch->word_size == 8 ? COMPAT_VDSO_NAME : VDSO_NAME;
}

static struct build_id build_id_in(struct bytes image)
{
	struct elf_file *elf;

	error_free(elf_open_bytes(VDSO_NAME, image, &elf));

	struct build_id id = elf ? elf->build_id : (struct build_id){ 0 };

	elf_close(elf);
	return id;
}

/* Tasks of the other word size have another vdso than ours. */
static struct build_id meet_vdso(struct mapped_files *files, const struct mmap_fields *mmap)
{
	bool is_narrow = mmap->start <= UINT32_MAX;
	const char *name = vdso_name(files, is_narrow);
	struct mapped_file **slot = slot_of(files, name, &(struct build_id){ 0 }, 0);
	struct bytes image = running_vdso();

	if (*slot)
		return (*slot)->id;
	if (is_narrow != (sizeof(long) == 4)) {
		size_t size = (size_t)MIN(mmap->size, LARGEST_VDSO);
		AUTO_FREE u8 *copy = xmalloc(size);

		if (!proc_read_memory(mmap->tid, mmap->start, copy, size))
			return (struct build_id){ 0 };
		image = (struct bytes){ arena_copy(&files->arena, copy, size), size };
	}
	*slot = new_file(files, name);
	(*slot)->vdso = image;
	if (image.size)
		vec_push(&files->vdsos, *slot);
	return (*slot)->id = build_id_in(image);
}

struct file_identity mapped_files_meet(struct mapped_files *files, const struct mmap_fields *mmap,
				       u64 mapped_at)
{
	if (!strcmp(mmap->path, VDSO_NAME))
		return (struct file_identity){ meet_vdso(files, mmap) };
	if (!mmap->executable || mmap->path[0] != '/' || starts_with(mmap->path, "//"))
		return (struct file_identity){ 0 };

	/* Inodes are never 0, which sets these keys apart from those of DSOs. */
	u64 inode = mmap->build_id.size ? UINT64_MAX : mmap->inode;
	struct mapped_file *file = *slot_of(files, mmap->path, &mmap->build_id, inode);
	bool is_missed = false;

	if (!file || (file->id.size && !is_intact(file))) {
		file = open_file(files, mmap, mapped_at, &is_missed);
		/* A JIT can map such memory many times a second. */
		if (!file && starts_with(mmap->path, "/memfd:") && !mmap->build_id.size)
			file = new_file(files, mmap->path);
		*slot_of(files, mmap->path, &mmap->build_id, inode) = file;
	}
	if (file)
		return (struct file_identity){ file->id, file->has_code_id && file->was_at_path,
					       file->fd >= 0 ? &file->fd : NULL };
	if (is_missed && !mmap->build_id.size)
		return (struct file_identity){ code_id_encode(&(struct code_id){ CODE_ID_MISSED }),
					       true };
	return (struct file_identity){ 0 };
}

void mapped_files_inherit(struct mapped_files *files, struct mapped_files *earlier,
			  const struct mmap_fields *mmap, bool is_in_use)
{
	struct build_id id = mmap->build_id.size ? mmap->build_id : code_id_encode(&mmap->code_id);
	struct mapped_file *from = *slot_of(earlier, mmap->path, &id, 0);

	if (!strcmp(mmap->path, VDSO_NAME))
		meet_vdso(files, mmap);
	if (!from || !from->was_reached || (!is_in_use && !is_out_of_reach_by_path(from)))
		return;

	struct mapped_file *file = *slot_of(files, mmap->path, &id, 0) =
		new_file(files, mmap->path);

	*file = (struct mapped_file){ file->path,        from->id,          from->has_code_id,
				      from->was_reached, from->was_at_path, from->fd,
				      from->status };
	from->fd = -1;
	from->was_reached = false;
}

static struct mapped_file *file_of(struct mapped_files *files, const struct dso *dso)
{
	if (likely(dso->id < files->by_dso.count && files->by_dso.items[dso->id]))
		return files->by_dso.items[dso->id];

	bool is_vdso = dso->kind == DSO_VDSO;
	const char *path = is_vdso ? vdso_name(files, dso->is_below_4_gib) : dso->path;
	struct build_id id = dso->build_id.size ? dso->build_id : code_id_encode(&dso->code_id);
	struct mapped_file **slot =
		slot_of(files, path, is_vdso ? &(struct build_id){ 0 } : &id, 0);
	struct mapped_file *file = *slot;

	if (!file) {
		file = new_file(files, path);
		file->id = id;
		file->has_code_id = dso->code_id.basis;
		/* The vdso's slot stays free for a process that can show it. */
		*slot = is_vdso ? NULL : file;
	}
	return *vec_slot(&files->by_dso, dso->id) = file;
}

/* NULL if it was never reached, or has become another build since. */
static struct elf_file *open_elf(const struct mapped_file *file)
{
	AUTO_FREE char *path = file->fd >= 0 ? path_of_open_file(file->fd) : xstrdup(file->path);
	struct elf_file *elf = NULL;

	if (file->vdso.size)
		error_free(elf_open_bytes(file->path, file->vdso, &elf));
	else if (file->was_reached)
		error_free(elf_open(path, &elf));
	if (!elf || file->vdso.size || (file->has_code_id && is_intact(file)))
		return elf;

	struct build_id id = identity_of(elf);

	if (build_id_equal(&id, &file->id))
		return elf;
	elf_close(elf);
	return NULL;
}

/* A file that is too large, or that changes meanwhile, is no reason to give up on the others. */
static void cache(struct mapped_files *files, struct mapped_file *file)
{
	if (!files->cache_root || file->is_cached || !file->id.size || file->has_code_id)
		return;

	struct elf_file *elf = open_elf(file);

	if (!elf)
		return;

	struct error *error = cache_store_add(files->cache_root, file->path, elf);

	elf_close(elf);
	file->is_cached = !error;
	if (!error || error->system_code == ESTALE) {
		error_free(error);
	} else if (error->system_code == ENOSPC) {
		error_free(error);
		warnings_add(
			files->warnings,
			"%s: left out of the build-id cache, since the disk of %s is nearly full; "
			"keep this build, or make room and run 'afar buildid-cache --add' on it",
			file->path, files->cache_root);
	} else {
		files->cache_root = NULL;
		warnings_add_error(files->warnings,
				   error_wrap(error, "the build-id cache is left as it is (-N)"));
	}
}

/* An open file keeps its bytes when it is deleted or replaced, but not when it is overwritten. */
static bool may_soon_be_lost(const struct mapped_file *file)
{
	return file->was_reached && (is_out_of_reach_by_path(file) || /* and we may be killed */
				     ((u64)file->status.st_size <= LARGEST_EARLY_COPY &&
				      (file->fd < 0 || !is_installed_file(&file->status))));
}

/* A desk has the afar that it sent, and gets other files that no path leads to in the recording. */
static void tell_desk(struct mapped_file *file)
{
	if (!destinations_are_elsewhere() || !file->was_reached || file->has_code_id)
		return;
	file->is_cached = file_is_at(file->fd, "/proc/self/exe");
	if (file->is_cached || !is_out_of_reach_by_path(file))
		destinations_tell_of_sampled_file(file->path, &file->id);
}

void mapped_files_hit(struct mapped_files *files, const struct dso *dso)
{
	if (dso->kind != DSO_FILE && dso->kind != DSO_VDSO)
		return;

	struct mapped_file *file = file_of(files, dso);

	if (file->is_hit)
		return;
	if (may_soon_be_lost(file))
		cache(files, file);
	tell_desk(file);
	file->is_hit = true;
	vec_push(&files->newly_hit, file);
}

bool mapped_files_was_hit(struct mapped_files *files, const struct dso *dso)
{
	return (dso->kind == DSO_FILE || dso->kind == DSO_VDSO) && file_of(files, dso)->is_hit;
}

/* The finder adds a debug file, which may have the only rules. */
static void find_binary(struct mapped_files *files, struct mapped_file *file)
{
	struct binary_query query = { BINARY_USER, file->path,
				      .code_id = code_id_decode(&file->id) };

	if (!file->has_code_id)
		query.build_id = file->id;
	file->binary.image = file->elf = open_elf(file);
	if (file->path[0] != '/' || !(query.build_id.size || code_id_has_hashes(&query.code_id)))
		return;
	if (!files->finder)
		files->finder = finder_new(&files->paths, &files->origin, NULL);

	const struct binary *found = finder_find(files->finder, &query);

	file->binary.image = file->elf ?: found->image;
	file->binary.debug = found->debug;
}

struct unwind_tables *mapped_files_unwind_tables(struct mapped_files *files, const struct dso *dso)
{
	if (dso->kind != DSO_FILE && dso->kind != DSO_VDSO)
		return NULL;

	struct mapped_file *file = file_of(files, dso);

	if (!file->tables) {
		find_binary(files, file);
		file->tables = unwind_tables_new(&file->binary, NULL);
	}
	return file->has_changed ? NULL : file->tables;
}

bool mapped_files_is_unchanged(struct mapped_files *files, const struct dso *dso)
{
	struct mapped_file *file = file_of(files, dso);
	const u64 now = monotonic_now();

	if (now < file->next_check)
		return !file->has_changed;
	file->next_check = now + CHECK_INTERVAL;

	/* Asking by descriptor spares the kernel a walk through /proc. */
	bool is_image_intact = file->elf && file->fd >= 0 && is_intact(file);
	struct error *changed = is_image_intact ? NULL : elf_check_unchanged(file->binary.image);

	changed = changed ?: elf_check_unchanged(file->binary.debug);
	file->has_changed |= !!changed;
	error_free(changed);
	return !file->has_changed;
}

/* A desk's cache has no place for a file without a build id. */
static bool must_be_attached(const struct mapped_file *file)
{
	return !file->is_sent &&
	       (file->vdso.size || (!file->is_cached && is_out_of_reach_by_path(file)) ||
		(file->has_code_id && file->was_reached && destinations_are_elsewhere()));
}

static void warn_if_lost(struct mapped_files *files, const struct mapped_file *file)
{
	if (!file->was_reached || file->is_cached || file->is_sent || is_intact(file))
		return;

	struct elf_file *elf = open_elf(file);

	if (!elf)
		warnings_add(files->warnings,
			     "%s: %s; give --debug-dir or --symfs the build that ran", file->path,
			     file->fd < 0 ? "could not be kept, for want of descriptors (ulimit -n)"
					  : "was overwritten while it was being recorded");
	elf_close(elf);
}

u64 mapped_files_size_due(struct mapped_files *files, u64 room)
{
	u64 due = 0;

	vec_for_each(each, &files->all) {
		u64 size = (u64)(*each)->status.st_size;

		if ((*each)->is_hit && size <= room - due && must_be_attached(*each))
			due += size;
	}
	return due;
}

u64 mapped_files_size_not_hit(struct mapped_files *files, const struct dso *dso)
{
	struct mapped_file *file = dso->kind == DSO_FILE ? file_of(files, dso) : NULL;
	bool would_be_stored =
		file && !file->is_hit &&
		(files->cache_root || destinations_are_elsewhere() || must_be_attached(file));

	return would_be_stored ? (u64)file->status.st_size : 0;
}

static struct attachment attachment_of(const struct mapped_file *file, struct bytes content)
{
	return (struct attachment){ ATTACHMENT_FILE, 0, file->id, file->path, content };
}

static void send_file(struct mapped_files *files, struct mapped_file *file, struct writer *writer)
{
	CLEANUP(encoder_free) struct encoder head = HOST_ENCODER;
	struct elf_file *elf = open_elf(file);

	if (!elf)
		return;

	struct attachment attachment = attachment_of(file, elf->bytes);
	size_t last = elf->bytes.size - 1;

	encode_attachment_head(&head, &attachment);
	writer_add_to_supplement(writer, encoder_bytes(&head));
	for (size_t at = 0; at < last; at += SENT_AT_ONCE) {
		struct bytes part = { elf->bytes.data + at, MIN(last - at, SENT_AT_ONCE) };

		writer_add_to_supplement(writer, part);
		elf_release_pages(elf, part);
	}

	/* Without its last byte, no reader takes a file that changed on the way. */
	struct error *changed = elf_check_unchanged(elf);

	writer_end_supplement(writer, (struct bytes){ elf->bytes.data + last, !changed },
			      changed ? NULL : &files->index);
	size_limit_spend(files->limit, elf->bytes.size);
	file->is_sent = true;
	warnings_add_error(files->warnings, changed);
	elf_close(elf);
}

/* It is small, and nowhere else to be had, so it needs no room. */
static void send_vdso(struct mapped_file *file, struct writer *writer)
{
	struct attachment attachment = attachment_of(file, file->vdso);

	if (!file->is_sent)
		writer_add_attachment(writer, &attachment, NULL);
	file->is_sent = true;
}

static bool fits(const struct mapped_files *files, const struct mapped_file *file)
{
	return (u64)file->status.st_size <= files->limit->room;
}

void mapped_files_send_new(struct mapped_files *files, struct writer *writer, bool all_vdsos)
{
	vec_for_each(file, &files->vdsos)
		if (all_vdsos || (*file)->is_hit)
			send_vdso(*file, writer);
	vec_for_each(file, &files->newly_hit)
		if (must_be_attached(*file) && fits(files, *file))
			send_file(files, *file, writer);
	files->newly_hit.count = 0;
}

void mapped_files_attach_vdsos(const struct mapped_files *files, struct encoder *attachments)
{
	vec_for_each(file, &files->vdsos) {
		struct attachment attachment = attachment_of(*file, (*file)->vdso);

		encode_attachment(attachments, &attachment);
	}
}

static void send_if_room(struct mapped_files *files, struct mapped_file *file,
			 struct writer *writer)
{
	if (fits(files, file))
		send_file(files, file, writer);
	else
		warnings_add(files->warnings,
			     "%s: only its process could reach it, and its %" PRIu64
			     " KiB do not fit "
			     "in the %" PRIu64 " KiB that the recording has left for files; give "
			     "--symfs or --debug-dir a copy of it",
			     file->path, (u64)file->status.st_size / KIB, files->limit->room / KIB);
}

void mapped_files_finish(struct mapped_files *files, bool all, struct writer *writer,
			 struct encoder *build_ids, struct encoder *index)
{
	vec_for_each(each, &files->all) {
		struct mapped_file *file = *each;

		/* A stack copy can lead through the vdso, which no sample need be in. */
		if (!file->is_hit && !all && !file->vdso.size)
			continue;
		cache(files, file);
		if (!file->is_hit)
			tell_desk(file);
		warn_if_lost(files, file);
		if (file->id.size && !file->has_code_id)
			encode_build_id_entry(build_ids,
					      &(struct build_id_entry){ file->path, file->id, -1,
									CPU_MODE_USER });
		if (!file->vdso.size && must_be_attached(file))
			send_if_room(files, file, writer);
		file->is_hit = file->is_sent = false;
	}
	encode_bytes(index, encoder_bytes(&files->index));
	files->index.out.size = files->newly_hit.count = 0;
}

void mapped_files_lend(struct mapped_files *files, struct attachments *attachments)
{
	vec_for_each(each, &files->all) {
		struct mapped_file *file = *each;

		if (file->was_offered || !(file->is_hit || file->vdso.size))
			continue;
		file->was_offered = true;
		file->lent = must_be_attached(file) ? open_elf(file) : NULL;
		if (file->lent)
			vec_push(&attachments->all,
				 (struct attachment){ ATTACHMENT_FILE, 0, file->id, file->path,
						      file->lent->bytes });
	}
}
