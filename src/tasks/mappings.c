#include "tasks/mappings.h"

#include <stdio.h>
#include <sys/mman.h>

#include "base/names.h"
#include "base/text.h"

static u64 last_byte(u64 start, u64 size)
{
	return size - 1 > UINT64_MAX - start ? UINT64_MAX : start + size - 1;
}

static bool has_no_file(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero",    "/anon_hugepage",
						"[stack", "[heap]",       "/SYSV",
						"[anon:", "[anon_shmem:", NULL };

	return !*path || starts_with_any(path, prefixes);
}

/*
 * A memfd with an id is a program that was run from memory; without one, generated code. No loader
 * maps code as shared, but a JIT does that writes through a second mapping of a file.
 */
bool is_generated_code(const struct mmap_fields *mmap)
{
	bool has_id = mmap->build_id.size || code_id_has_hashes(&mmap->code_id);

	return mmap->executable &&
	       (has_no_file(mmap->path) ||
		(!has_id && (starts_with(mmap->path, "/memfd:") || mmap->flags & MAP_SHARED)));
}

struct mapping generated_mapping_from(const struct mmap_fields *mmap, u64 process_born,
				      struct dsos *dsos)
{
	char map_file[32];
	struct dso wanted = {
		.kind = DSO_JIT, .path = map_file, .pid = mmap->pid, .born = process_born
	};

	snprintf(map_file, sizeof(map_file), "/tmp/perf-%d.map", mmap->pid);
	return (struct mapping){ mmap->start, last_byte(mmap->start, mmap->size), mmap->start,
				 dsos_intern(dsos, &wanted), true };
}

bool user_mapping_from(const struct mmap_fields *mmap, u64 process_born, struct dsos *dsos,
		       struct mapping *mapping)
{
	struct dso wanted = { .kind = DSO_FILE,
			      .path = mmap->path,
			      .build_id = mmap->build_id,
			      .code_id = mmap->code_id };
	u64 offset = mmap->file_offset;

	if (!mmap->size)
		return false;
	if (is_generated_code(mmap)) {
		*mapping = generated_mapping_from(mmap, process_born, dsos);
		return true;
	}
	if (has_no_file(mmap->path)) {
		wanted.kind = DSO_ANONYMOUS;
		offset = mmap->start;
	} else if (!strcmp(mmap->path, "[vdso]")) {
		wanted.kind = DSO_VDSO;
		/* A 32-bit task has a vdso of its own, though its name is the same. */
		wanted.is_below_4_gib = mmap->start <= UINT32_MAX;
		offset = 0;
	} else if (mmap->executable && mmap->time && mmap->inode) {
		wanted.as_loaded = (typeof(wanted.as_loaded)){ mmap->start, offset, mmap->size };
	}
	*mapping = (struct mapping){ mmap->start, last_byte(mmap->start, mmap->size), offset,
				     dsos_intern(dsos, &wanted), mmap->executable };
	return true;
}

static struct mapping identity_mapping(struct dso *dso, u64 start, u64 last)
{
	return (struct mapping){ start, last, start, dso, true };
}

static struct mapping kernel_image_mapping(const struct mmap_fields *mmap, struct dsos *dsos)
{
	const char *after_name = strchr(mmap->path, ']');
	struct dso wanted = { .kind = DSO_KERNEL,
			      .path = KERNEL_NAME,
			      .build_id = mmap->build_id,
			      .start = mmap->start,
			      .size = mmap->size };

	/* If kernel addresses were hidden from the recorder, the mapping is empty and at 0. */
	if (after_name && after_name[1] && mmap->file_offset) {
		wanted.reference_symbol = after_name + 1;
		wanted.reference_address = mmap->file_offset;
	}
	return identity_mapping(dsos_intern(dsos, &wanted), mmap->start,
				mmap->size ? last_byte(mmap->start, mmap->size) : UINT64_MAX);
}

bool kernel_mapping_from(const struct mmap_fields *mmap, struct dsos *dsos, struct mapping *mapping)
{
	if (starts_with(mmap->path, "[kernel.kallsyms")) {
		*mapping = kernel_image_mapping(mmap, dsos);
		return true;
	}
	if (!mmap->size || (mmap->path[0] != '/' && mmap->path[0] != '['))
		return false;

	struct dso wanted = { .kind = DSO_KERNEL_MODULE,
			      .path = mmap->path,
			      .build_id = mmap->build_id,
			      .start = mmap->start,
			      .size = mmap->size };

	*mapping = identity_mapping(dsos_intern(dsos, &wanted), mmap->start,
				    last_byte(mmap->start, mmap->size));
	return true;
}

bool symbol_mapping_from(const struct ksymbol_fields *ksymbol, struct dsos *dsos,
			 struct mapping *mapping)
{
	struct dso wanted = { .kind = DSO_KERNEL_SYMBOL,
			      .path = ksymbol->name,
			      .start = ksymbol->start,
			      .size = ksymbol->size };

	if (!ksymbol->size)
		return false;
	*mapping = identity_mapping(dsos_intern(dsos, &wanted), ksymbol->start,
				    last_byte(ksymbol->start, ksymbol->size));
	return true;
}
