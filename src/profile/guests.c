#include "profile/guests.h"

#include "finder/guest_files.h"
#include "profile/location_table.h"

/* Far from the versions that tasks give out. */
#define FIRST_SPACE_VERSION BIT(40)

struct guest {
	struct address_space space; /* first, so that it leads to its guest */
	struct profile *profile;
	s32 pid;       /* or DEFAULT_GUEST */
	s32 first_pid; /* of the processes that it stands for */
	struct search_paths paths;
	struct origin origin;
	struct attachments no_attachments;
	struct finder *finder;
	struct symbolizer_pool *symbolizers;
	struct dso *image;
	struct symbolizer *kernel;
};

struct guests {
	struct profile *profile;
	VEC(struct mmap_fields) recorded;
	listed_modules given_modules;
	struct map by_process;
	struct guest *default_guest;
	VEC(struct guest *) all;
	struct arena arena;
};

struct error *guests_new(struct profile *profile, struct guests **result)
{
	const struct guest_files *files = &profile->options.guests.files;
	struct guests *guests = *result = NEW(struct guests);

	guests->profile = profile;
	return files->modules
		       ? guest_modules_read(files->modules, &guests->arena, &guests->given_modules)
		       : NULL;
}

void guests_free(struct guests *guests)
{
	if (!guests)
		return;
	vec_for_each(guest, &guests->all) {
		mapping_tree_release((*guest)->space.mappings);
		symbolizer_pool_free((*guest)->symbolizers);
		finder_free((*guest)->finder);
	}
	vec_free(&guests->all);
	vec_free(&guests->recorded);
	vec_free(&guests->given_modules);
	map_free(&guests->by_process);
	arena_free(&guests->arena);
	free(guests);
}

static bool is_image(const char *path)
{
	return starts_with(path, GUEST_KERNEL_PREFIX);
}

/* perf lists a kernel under the path of its vmlinux, if it had one. */
static struct build_id listed_build_id(const struct recording *recording,
				       const struct mmap_fields *mmap)
{
	vec_for_each(entry, &recording->build_ids) {
		bool is_of_image = is_image(entry->path) ||
				   (entry->path[0] != '[' && !strstr(entry->path, ".ko"));

		if (entry->mode == CPU_MODE_GUEST_KERNEL && entry->pid == mmap->pid &&
		    (is_image(mmap->path) ? is_of_image : !strcmp(entry->path, mmap->path)))
			return entry->id;
	}
	return (struct build_id){ 0 };
}

/* The host's kernel knows nothing of a guest's mappings. Recorders write them before any sample. */
void guests_notice(struct guests *guests, const struct record *record, const struct event *event)
{
	struct mmap_fields mmap;

	if ((record_misc(record, event->big_endian) & MISC_CPU_MODE) != CPU_MODE_GUEST_KERNEL ||
	    guests->all.count || !mmap_decode(record, event, &mmap))
		return;
	mmap.path = arena_strdup(&guests->arena, mmap.path);
	if (!mmap.build_id.size)
		mmap.build_id = listed_build_id(guests->profile->recording, &mmap);
	vec_push(&guests->recorded, mmap);
}

static const struct mmap_fields *recorded_image(const struct guests *guests, s32 pid)
{
	vec_for_each(mmap, &guests->recorded)
		if (mmap->pid == pid && is_image(mmap->path))
			return mmap;
	return NULL;
}

/* Gives the DSO its symbolizer at once, so that none is made from the host's files. */
static struct dso *add_dso(const struct guest *guest, struct dso wanted)
{
	wanted.pid = guest->pid == DEFAULT_GUEST ? -1 : guest->pid;

	struct dso *dso = dsos_intern(&guest->profile->dsos, &wanted);
	struct dso_state *state = dso_state_of(dso);

	if (!once_begin(&state->symbolizer_made))
		return dso;
	state->symbolizer =
		dso->kind == DSO_KERNEL
			? symbolizer_for_kernel(guest->symbolizers, &dso->build_id,
						dso->reference_symbol, dso->reference_address)
			: symbolizer_for_kernel_module(guest->symbolizers, guest->kernel, dso->path,
						       &dso->build_id, dso->start, dso->size);
	once_end(&state->symbolizer_made);
	return dso;
}

static void map_dso(struct guest *guest, struct dso *dso)
{
	u64 last = dso->start + MIN(dso->size - 1, UINT64_MAX - dso->start);

	if (dso->size)
		guest->space.mappings = mapping_tree_add(
			guest->space.mappings,
			&(struct mapping){ dso->start, last, dso->start, dso, true });
}

static void add_image(struct guests *guests, struct guest *guest, const struct mmap_fields *mmap)
{
	const char *after_name = mmap ? strchr(mmap->path, ']') : NULL;
	struct dso wanted = { .kind = DSO_KERNEL,
			      .path = guest_kernel_name(guest->pid, &guests->arena),
			      .build_id = guest->origin.kernel_build_id };

	if (after_name && after_name[1] && mmap->file_offset) {
		wanted.reference_symbol = after_name + 1;
		wanted.reference_address = mmap->file_offset;
		wanted.start = mmap->start;
		wanted.size = mmap->size;
	}
	guest->image = add_dso(guest, wanted);
	guest->kernel = dso_state_of(guest->image)->symbolizer;
	symbolizer_set_kernel_end(guest->kernel, wanted.start + wanted.size);
	/* A mapping that was stretched to the end of memory would hide the modules. */
	if (wanted.size < UINT64_MAX - wanted.start)
		map_dso(guest, guest->image);
}

static void add_module(struct guest *guest, const struct listed_module *module, struct build_id id)
{
	symbolizer_add_loaded_module(guest->kernel, module->name);
	map_dso(guest, add_dso(guest, (struct dso){ .kind = DSO_KERNEL_MODULE,
						    .path = module->name,
						    .build_id = id,
						    .start = module->start,
						    .size = module->size }));
}

static size_t add_recorded_modules(struct guests *guests, struct guest *guest, s32 pid)
{
	size_t count = 0;

	vec_for_each(mmap, &guests->recorded) {
		if (mmap->pid != pid || is_image(mmap->path))
			continue;
		add_module(guest, &(struct listed_module){ mmap->start, mmap->size, mmap->path },
			   mmap->build_id);
		count++;
	}
	return count;
}

static void add_listed_modules(struct guests *guests, struct guest *guest,
			       const struct guest_files *files)
{
	AUTO_FREE listed_modules own = { 0 };
	struct error *error = files->mount && files->modules
				      ? guest_modules_read(files->modules, &guests->arena, &own)
				      : NULL;
	const listed_modules *modules = files->mount ? &own : &guests->given_modules;

	if (error) {
		warnings_add_error(guests->profile->warnings, error);
		return;
	}
	vec_for_each(module, modules)
		add_module(guest, module, guest_module_build_id(files->mount, module->name));
}

/* The guest may have started another kernel since. */
static bool is_other_kernel(const struct guests *guests, const char *root,
			    const struct mmap_fields *image)
{
	struct build_id now = guest_kernel_build_id(root);

	if (!image || !image->build_id.size || !now.size || build_id_equal(&now, &image->build_id))
		return false;
	warnings_add(guests->profile->warnings,
		     "%s: is of another kernel, with the build id %s in place of the recorded %s",
		     root, build_id_format(&now).hex, build_id_format(&image->build_id).hex);
	return true;
}

static void open_finder(struct guests *guests, struct guest *guest, const struct guest_files *files,
			const struct mmap_fields *image)
{
	struct profile *profile = guests->profile;

	guest->paths = profile->options.paths;
	guest->paths.symfs = files->mount;
	guest->paths.kallsyms = files->kallsyms;
	guest->paths.vmlinux = files->vmlinux;
	guest->paths.archive = NULL;
	guest->origin = (struct origin){ .arch = profile->origin.arch,
					 .big_endian = profile->origin.big_endian,
					 .release = guest_release(files->mount, &guests->arena),
					 .attachments = &guest->no_attachments,
					 .written = profile->origin.written,
					 .is_guest = true };
	guest->origin.kernel_build_id =
		image ? image->build_id : guest_kernel_build_id(files->mount);
	guest->finder = finder_new(&guest->paths, &guest->origin, profile->warnings);
	guest->symbolizers =
		symbolizer_pool_new(guest->finder, &profile->options.symbols, profile->warnings);
}

static struct guest *guest_new(struct guests *guests, s32 pid, struct guest_files files)
{
	struct guest *guest = ARENA_NEW(&guests->arena, struct guest);
	const struct mmap_fields *image =
		recorded_image(guests, pid) ?: recorded_image(guests, DEFAULT_GUEST);

	guest->space.version = guest->space.code_version = FIRST_SPACE_VERSION + guests->all.count;
	guest->profile = guests->profile;
	guest->pid = pid;
	vec_push(&guests->all, guest);
	if (is_other_kernel(guests, files.mount, image))
		files = (struct guest_files){ 0 };
	open_finder(guests, guest, &files, image);
	add_image(guests, guest, image);
	if ((image && add_recorded_modules(guests, guest, image->pid)) || !files.modules)
		return guest;
	/* Beside a recorded address, only the kallsyms can show that it is of the same boot. */
	if (!guest->image->reference_address)
		add_listed_modules(guests, guest, &files);
	return guest;
}

static struct guest *guest_of(struct guests *guests, s32 pid)
{
	struct guest_files files = guests->profile->options.guests.files;
	const char *mount = files.mount;

	files.mount = NULL;
	if (guest_files_of(mount, pid, &guests->arena, &files) ||
	    (pid > 0 && recorded_image(guests, pid)))
		return guest_new(guests, pid, files);
	if (!guests->default_guest) {
		guests->default_guest = guest_new(guests, DEFAULT_GUEST, files);
		guests->default_guest->first_pid = pid;
	} else if (files.kallsyms || files.vmlinux) {
		warnings_add(guests->profile->warnings,
			     "%s: names the guests of both process %d and process %d; unless they "
			     "have one kernel at one address, use --guestmount",
			     files.kallsyms ?: files.vmlinux, guests->default_guest->first_pid,
			     pid);
	}
	return guests->default_guest;
}

const struct address_space *guests_kernel_space(struct guests *guests, s32 pid)
{
	struct guest *guest = map_get(&guests->by_process, (u32)pid);

	if (!guest) {
		guest = guest_of(guests, pid);
		map_put(&guests->by_process, (u32)pid, guest);
	}
	return &guest->space;
}

const struct dso *guest_dso_at(const struct address_space *space, u64 address,
			       bool may_read_symbols)
{
	const struct guest *guest = (const struct guest *)space;
	const struct mapping *mapping = address_space_find(space, address);
	struct dso module = { .kind = DSO_KERNEL_MODULE };

	if (mapping)
		return mapping->dso;
	if (may_read_symbols)
		module.path =
			symbolizer_module_at(guest->kernel, address, &module.start, &module.size);
	if (module.path)
		return add_dso(guest, module);

	bool has_bounds = address_space_find(space, guest->image->start);

	return !has_bounds || (may_read_symbols && symbolizer_symbol(guest->kernel, address))
		       ? guest->image
		       : NULL;
}
