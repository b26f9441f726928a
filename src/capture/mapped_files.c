#include "capture/mapped_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "capture/machine.h"
#include "capture/process_files.h"
#include "finder/cache_store.h"
#include "sys/proc.h"

#define VDSO_NAME "[vdso]"
#define COMPAT_VDSO_NAME "[vdso32]"
#define LARGEST_VDSO MIB
/* Files are no longer held open once only these are left for all other work. */
#define SPARE_DESCRIPTORS 32
#define MADE_UP_ID_PREFIX "afar"

struct mapped_file {
	const char *path;
	struct build_id build_id;
	bool id_is_made_up;
	int fd;            /* or -1 */
	u64 stamp;         /* changes if the file is overwritten */
	struct bytes vdso; /* in place of `fd` */
	bool is_hit, is_cached, was_offered;

	struct elf_file *elf, *lent;
	struct binary binary;
	struct unwind_tables *tables;
};

struct mapped_files {
	const char *cache_root;
	struct notes *notes;
	struct containers containers;
	VEC(struct mapped_file *) all;
	/* A file has one key for how it was mapped, and one for its module. */
	struct interner keys;
	VEC(struct mapped_file *) by_key;
	VEC(struct mapped_file *) by_module;
	struct arena arena;

	struct search_paths paths;
	struct origin origin;
	struct finder *finder;
};

struct mapped_files *mapped_files_new(const char *cache_root, struct notes *notes)
{
	struct mapped_files *files = NEW(struct mapped_files);

	files->cache_root = cache_root;
	files->notes = notes;
	files->paths.no_servers = true;
	files->origin = (struct origin){ .arch = machine_arch(), .big_endian = HOST_BIG_ENDIAN };
	return files;
}

void mapped_files_free(struct mapped_files *files)
{
	if (!files)
		return;
	vec_for_each(file, &files->all) {
		unwind_tables_free((*file)->tables);
		elf_close((*file)->elf);
		elf_close((*file)->lent);
		close_variable(&(*file)->fd);
	}
	finder_free(files->finder);
	vec_free(&files->all);
	vec_free(&files->by_key);
	vec_free(&files->by_module);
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

static u64 stamp_of(int fd)
{
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return 0;
	return hash_add(hash_add(hash_u64((u64)status.st_size), (u64)status.st_mtim.tv_sec),
			(u64)status.st_mtim.tv_nsec);
}

/* Tells a file without a build id from whatever else has its path. */
static struct build_id made_up_id(const struct mmap_fields *mmap, u64 stamp)
{
	u8 bytes[BUILD_ID_MAX_SIZE] = MADE_UP_ID_PREFIX;

	store_u64(bytes + 4, mmap->inode ^ (u64)mmap->major << 52 ^ (u64)mmap->minor << 40, false);
	store_u64(bytes + 12, stamp, false);
	return build_id_from((struct bytes){ bytes, sizeof(bytes) });
}

/* NULL if it cannot be had. Another process may then have better luck. */
static struct mapped_file *open_file(struct mapped_files *files, const struct mmap_fields *mmap)
{
	struct opened_file opened = process_open_mapped(&files->containers, mmap);

	if (opened.fd < 0)
		return NULL;

	struct mapped_file *file = new_file(files, mmap->path);

	if (!opened.is_elf) {
		close_variable(&opened.fd);
		return file;
	}
	file->fd = opened.fd;
	file->stamp = stamp_of(file->fd);
	file->build_id = opened.build_id;
	file->id_is_made_up =
		!file->build_id.size && (!file_is_at(file->fd, file->path) ||
					 *slot_of(files, file->path, &file->build_id, 0));
	if (file->id_is_made_up)
		file->build_id = made_up_id(mmap, file->stamp);

	struct mapped_file **of_module = slot_of(files, file->path, &file->build_id, 0);

	*of_module = *of_module ?: file;
	if (file->fd >= sysconf(_SC_OPEN_MAX) - SPARE_DESCRIPTORS) {
		close_variable(&opened.fd);
		file->fd = -1;
		file->stamp = 0;
	}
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
		return (*slot)->build_id;
	if (is_narrow != (sizeof(long) == 4)) {
		size_t size = (size_t)MIN(mmap->size, LARGEST_VDSO);
		AUTO_FREE u8 *copy = xmalloc(size);

		if (!proc_read_memory(mmap->tid, mmap->start, copy, size))
			return (struct build_id){ 0 };
		image = (struct bytes){ arena_copy(&files->arena, copy, size), size };
	}
	*slot = new_file(files, name);
	(*slot)->vdso = image;
	return (*slot)->build_id = build_id_in(image);
}

struct build_id mapped_files_meet(struct mapped_files *files, const struct mmap_fields *mmap)
{
	if (!strcmp(mmap->path, VDSO_NAME))
		return meet_vdso(files, mmap);
	if (!mmap->executable || mmap->path[0] != '/' || starts_with(mmap->path, "//"))
		return mmap->build_id;

	struct mapped_file *file = *slot_of(files, mmap->path, &mmap->build_id, mmap->inode);

	if (!file || (!mmap->build_id.size && file->stamp != stamp_of(file->fd))) {
		file = open_file(files, mmap);
		*slot_of(files, mmap->path, &mmap->build_id, mmap->inode) = file;
	}
	return file ? file->build_id : mmap->build_id;
}

static struct mapped_file *file_of(struct mapped_files *files, const struct module *module)
{
	if (likely(module->id < files->by_module.count && files->by_module.items[module->id]))
		return files->by_module.items[module->id];

	bool is_vdso = module->kind == MODULE_VDSO;
	const char *path = is_vdso ? vdso_name(files, module->is_below_4_gib) : module->path;
	struct mapped_file *file =
		*slot_of(files, path, is_vdso ? &(struct build_id){ 0 } : &module->build_id, 0);

	if (!file) {
		file = new_file(files, path);
		file->build_id = module->build_id;
	}
	return *vec_slot(&files->by_module, module->id) = file;
}

/* NULL if it was never reached, or has been overwritten since. */
static struct elf_file *open_elf(const struct mapped_file *file)
{
	AUTO_FREE char *path = path_of_open_file(file->fd);
	struct elf_file *elf = NULL;

	if (file->vdso.size)
		error_free(elf_open_bytes(file->path, file->vdso, &elf));
	else if (file->fd >= 0)
		error_free(elf_open(path, &elf));
	if (elf && !build_id_equal(&elf->build_id, &file->build_id) &&
	    stamp_of(file->fd) != file->stamp) {
		elf_close(elf);
		return NULL;
	}
	return elf;
}

static void cache(struct mapped_files *files, struct mapped_file *file)
{
	if (!files->cache_root || file->is_cached || !file->build_id.size || file->id_is_made_up)
		return;

	struct elf_file *elf = open_elf(file);

	if (!elf)
		return;

	struct error *error = cache_store_add(files->cache_root, file->path, elf);

	elf_close(elf);
	file->is_cached = !error;
	if (error)
		files->cache_root = NULL;
	notes_add_error(files->notes,
			error_wrap(error, "the build-id cache is left as it is (-N)"));
}

void mapped_files_hit(struct mapped_files *files, const struct module *module)
{
	if (module->kind != MODULE_FILE && module->kind != MODULE_VDSO)
		return;

	struct mapped_file *file = file_of(files, module);

	/* Only we can still reach it, and we may be killed. */
	if (!file->is_hit && file->fd >= 0 && !file_is_at(file->fd, file->path))
		cache(files, file);
	file->is_hit = true;
}

u64 mapped_files_size_not_hit(struct mapped_files *files, const struct module *module)
{
	const struct mapped_file *file =
		module->kind == MODULE_FILE ? file_of(files, module) : NULL;
	struct stat status;

	if (!file || file->is_hit || file->fd < 0 || fstat(file->fd, &status))
		return 0;
	return (u64)status.st_size;
}

/* The finder adds a debug file, which may have the only rules. */
static void find_binary(struct mapped_files *files, struct mapped_file *file)
{
	struct binary_query query = { BINARY_USER, file->path, file->build_id };

	file->binary.image = file->elf = open_elf(file);
	if (file->path[0] != '/' || file->id_is_made_up || (!file->build_id.size && !file->elf))
		return;
	if (!files->finder)
		files->finder = finder_new(&files->paths, &files->origin, NULL);

	const struct binary *found = finder_find(files->finder, &query);

	file->binary.image = file->elf ?: found->image;
	file->binary.debug = found->debug;
}

struct unwind_tables *mapped_files_unwind_tables(struct mapped_files *files,
						 const struct module *module)
{
	if (module->kind != MODULE_FILE && module->kind != MODULE_VDSO)
		return NULL;

	struct mapped_file *file = file_of(files, module);

	if (!file->tables) {
		find_binary(files, file);
		file->tables = unwind_tables_new(&file->binary, NULL);
	}
	return file->tables;
}

static bool must_be_attached(const struct mapped_file *file)
{
	return file->vdso.size || file->id_is_made_up ||
	       (file->fd >= 0 && !file->is_cached && !file_is_at(file->fd, file->path));
}

static void attach(struct mapped_files *files, const struct mapped_file *file,
		   struct encoder *attachments)
{
	struct elf_file *elf = open_elf(file);

	if (elf && attachments->out.size + elf->bytes.size > ATTACHED_FILES_LIMIT)
		notes_add(files->notes,
			  "%s: only its process could reach it, and it would take the recording's "
			  "attachments past %zu MiB; give --symfs a copy of it",
			  file->path, ATTACHED_FILES_LIMIT / MIB);
	else if (elf)
		encode_attachment(attachments,
				  &(struct attachment){ ATTACHMENT_FILE, 0, file->build_id,
							file->path, elf->bytes });
	elf_close(elf);
}

void mapped_files_finish(struct mapped_files *files, bool all, struct encoder *build_ids,
			 struct encoder *attachments)
{
	vec_for_each(each, &files->all) {
		struct mapped_file *file = *each;

		/* A stack copy can lead through the vdso, which no sample need be in. */
		if (!file->is_hit && !all && !file->vdso.size)
			continue;
		cache(files, file);
		if (file->build_id.size && !file->id_is_made_up)
			encode_build_id_entry(build_ids,
					      &(struct build_id_entry){ file->path, file->build_id,
									-1, CPU_MODE_USER });
		if (must_be_attached(file))
			attach(files, file, attachments);
		file->is_hit = false;
	}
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
				 (struct attachment){ ATTACHMENT_FILE, 0, file->build_id,
						      file->path, file->lent->bytes });
	}
}

void mapped_files_attach_own_vdso(struct encoder *attachments)
{
	struct bytes image = running_vdso();

	if (image.size)
		encode_attachment(attachments,
				  &(struct attachment){ ATTACHMENT_FILE, 0, build_id_in(image),
							VDSO_NAME, image });
}
