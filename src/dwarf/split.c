#include "dwarf/split.h"

#include "base/text.h"
#include "dwarf/die.h"
#include "dwarf/package.h"

#define DEBUG_SUFFIX ".debug"

struct split_file {
	struct sections sections;
	struct package_index index; /* empty in a .dwo file */
};

static struct split_file *open_split_file(struct split_files *files,
					  const struct dwarf_file *program,
					  const struct elf_file *referrer, const char *path)
{
	const struct companion_finder *finder = &program->finder;
	const struct elf_file *elf = finder->open ? finder->open(finder->context, referrer, path,
								 &(struct build_id){ 0 })
						  : NULL;

	if (!elf)
		return NULL;
	GUARD(&files->lock);
	struct split_file *file = map_get(&files->by_elf, (uintptr_t)elf);

	if (!file) {
		file = NEW(struct split_file);
		file->sections.elf = elf;
		file->sections.warnings = program->sections.warnings;
		file->sections.is_split = true;
		map_put(&files->by_elf, (uintptr_t)elf, file);
	}
	return file;
}

/* That of NAME, or of NAME.debug, is NAME.dwp. */
static struct split_file *open_package_beside(struct split_files *files,
					      const struct dwarf_file *program,
					      const struct elf_file *neighbour)
{
	const char *name = path_base_name(neighbour->path);
	AUTO_FREE char *path = xasprintf("%s.dwp", name);
	struct split_file *package = open_split_file(files, program, neighbour, path);

	if (package || !ends_with(name, DEBUG_SUFFIX))
		return package;

	AUTO_FREE char *shorter =
		xasprintf("%.*s.dwp", (int)(strlen(name) - strlen(DEBUG_SUFFIX)), name);

	return open_split_file(files, program, neighbour, shorter);
}

static struct split_file *package_of(struct split_files *files, const struct dwarf_file *program)
{
	if (once_begin(&files->package_sought)) {
		files->package = open_package_beside(files, program, program->sections.elf);
		if (!files->package && files->image && files->image != program->sections.elf)
			files->package = open_package_beside(files, program, files->image);
		if (files->package)
			package_index_read(&files->package->index, &files->package->sections);
		once_end(&files->package_sought);
	}
	return files->package;
}

static struct dwarf_file *new_view(struct split_file *split, const struct unit *skeleton)
{
	struct dwarf_file *view = dwarf_file_new(split->sections.elf, split->sections.warnings);

	view->sections.is_split = true;
	view->sections.whole = &split->sections;
	view->code = skeleton->file->code;
	view->skeleton = skeleton;
	return view;
}

/* Frees the view if it does not have the skeleton's unit. */
static const struct unit *take_matching_unit(struct dwarf_file *view)
{
	struct unit_run *run = dwarf_file_run(view, 0);

	vec_for_each(unit, &run->units)
		if (unit_open(unit) && unit->dwo_id == view->skeleton->dwo_id)
			return unit;
	dwarf_file_free(view);
	return NULL;
}

static const struct unit *find_in_package(struct split_files *files, const struct unit *skeleton)
{
	struct split_file *package = package_of(files, skeleton->file);

	if (!package)
		return NULL;

	struct dwarf_file *view = new_view(package, skeleton);

	if (package_index_select(&package->index, skeleton->dwo_id, &view->sections))
		return take_matching_unit(view);
	dwarf_file_free(view);
	return NULL;
}

static const struct unit *find_in_dwo(struct split_files *files, const struct unit *skeleton,
				      const struct elf_file *referrer, const char *path)
{
	struct split_file *dwo = open_split_file(files, skeleton->file, referrer, path);

	return dwo ? take_matching_unit(new_view(dwo, skeleton)) : NULL;
}

/* A build that was copied elsewhere has its .dwo files beside the program, or below it. */
static const struct unit *find_moved_dwo(struct split_files *files, const struct unit *skeleton,
					 const struct elf_file *neighbour, const char *name)
{
	const struct unit *unit = find_in_dwo(files, skeleton, neighbour, name);

	return unit || !strchr(name, '/')
		       ? unit
		       : find_in_dwo(files, skeleton, neighbour, path_base_name(name));
}

const struct unit *split_unit_open(struct split_files *files, const struct unit *skeleton)
{
	const struct sections *program = &skeleton->file->sections;
	struct die root;

	if (!die_read_at(skeleton, skeleton->root_offset, &root) || !die_has(&root, SLOT_DWO_NAME))
		return NULL;

	const struct unit *unit = find_in_package(files, skeleton);
	const char *name = die_string(skeleton, &root, SLOT_DWO_NAME);
	const char *folder = die_string(skeleton, &root, SLOT_COMP_DIR);

	if (!unit && name && *name != '/' && folder && *folder) {
		AUTO_FREE char *path = xasprintf("%s/%s", folder, name);

		unit = find_in_dwo(files, skeleton, program->elf, path);
	}
	if (!unit && name)
		unit = find_moved_dwo(files, skeleton, program->elf, name);
	if (!unit && name && files->image && files->image != program->elf)
		unit = find_moved_dwo(files, skeleton, files->image, name);
	/* No .dwo file is named, so that a thousand missing ones make one line. */
	if (!unit)
		warnings_add(
			program->warnings,
			"%s: .dwo files are missing or from another build, so inlined calls are "
			"not shown; put them, or their .dwp file, beside it",
			program->elf->path);
	return unit;
}

void split_files_free(struct split_files *files)
{
	map_for_each(slot, &files->by_elf) {
		struct split_file *file = slot->value;

		vec_free(&file->index.units);
		free(file);
	}
	map_free(&files->by_elf);
}
