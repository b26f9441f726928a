#include "record/guests/guest_kernels.h"

#include <sys/mman.h>

#include "elf/elf.h"
#include "record/synthesis.h"
#include "symbols/kallsyms.h"
#include "sys/kernel_file.h"

#define KALLSYMS_LIMIT (256 * MIB)

static struct mmap_fields code_of(s32 pid)
{
	return (struct mmap_fields){ .pid = pid,
				     .protection = PROT_READ | PROT_EXEC,
				     .executable = true };
}

static struct error *locate_image(const char *path, struct mmap_fields *image,
				  const char **reference)
{
	CLEANUP(file_release) struct file_content text = { 0 };
	CLEANUP(kallsyms_free) struct kallsyms table = { 0 };
	u64 end;

	TRY(file_read(path, KALLSYMS_LIMIT, &text));
	TRY(kallsyms_parse(path, text.bytes, &table));
	if (kallsyms_address(&table, "_text", &image->start))
		*reference = "_text";
	else if (kallsyms_address(&table, "_stext", &image->start))
		*reference = "_stext";
	else
		return NULL;
	image->file_offset = image->start;
	image->size = kallsyms_address(&table, "_etext", &end) && end > image->start
			      ? end - image->start
			      : UINT64_MAX - image->start;
	return NULL;
}

/* A vmlinux tells the build, but not where KASLR put it. */
static struct error *add_image(struct guest_kernels *kernels, s32 pid,
			       const struct guest_files *files)
{
	struct mmap_fields image = code_of(pid);
	const char *reference = "";
	struct elf_file *vmlinux;

	image.build_id = guest_kernel_build_id(files->mount);
	if (files->vmlinux) {
		TRY(elf_open(files->vmlinux, &vmlinux));
		image.build_id = vmlinux->build_id;
		elf_close(vmlinux);
	}
	if (files->kallsyms)
		TRY(locate_image(files->kallsyms, &image, &reference));
	image.path = arena_printf(&kernels->arena, "%s%s", guest_kernel_name(pid, &kernels->arena),
				  reference);
	vec_push(&kernels->mappings, image);
	return NULL;
}

static struct error *add_guest(struct guest_kernels *kernels, s32 pid,
			       const struct guest_files *files)
{
	AUTO_FREE listed_modules modules = { 0 };

	TRY(add_image(kernels, pid, files));
	if (files->modules)
		TRY(guest_modules_read(files->modules, &kernels->arena, &modules));
	vec_for_each(module, &modules) {
		struct mmap_fields mmap = code_of(pid);

		mmap.start = module->start;
		mmap.size = module->size;
		mmap.path = module->name;
		mmap.build_id = guest_module_build_id(files->mount, module->name);
		vec_push(&kernels->mappings, mmap);
	}
	return NULL;
}

/* One guest's bad file does not keep the others from being recorded. */
static struct error *add_mounted_guests(struct guest_kernels *kernels, const char *mount,
					struct warnings *warnings)
{
	AUTO_FREE string_list names = { 0 };
	size_t count = 0;

	if (!kernel_folder_names(&kernels->arena, &names, "%s", mount))
		return error_system("--guestmount: %s", mount);
	vec_for_each(name, &names) {
		struct guest_files own;
		u64 pid;

		if (!text_to_u64(*name, &pid) || pid > INT32_MAX ||
		    !guest_files_of(mount, (s32)pid, &kernels->arena, &own))
			continue;
		warnings_add_error(warnings, add_guest(kernels, (s32)pid, &own));
		count++;
	}
	if (!count)
		warnings_add(warnings, "--guestmount: %s has no folder that is named after a pid",
			     mount);
	return NULL;
}

struct error *guest_kernels_read(struct guest_kernels *kernels, const struct guest_files *files,
				 struct warnings *warnings)
{
	struct guest_files of_default = *files;

	of_default.mount = NULL;
	if (guest_files_are_given(&of_default))
		TRY(add_guest(kernels, DEFAULT_GUEST, &of_default));
	return files->mount ? add_mounted_guests(kernels, files->mount, warnings) : NULL;
}

void guest_kernels_free(struct guest_kernels *kernels)
{
	vec_free(&kernels->mappings);
	arena_free(&kernels->arena);
}

void guest_kernels_map(const struct guest_kernels *kernels, const struct event *event,
		       struct encoder *out)
{
	vec_for_each(mmap, &kernels->mappings)
		synthesize_mapping(out, event, CPU_MODE_GUEST_KERNEL, mmap, 0);
}

void guest_kernels_list_build_ids(const struct guest_kernels *kernels, struct encoder *out)
{
	vec_for_each(mmap, &kernels->mappings) {
		AUTO_FREE char *name = xstrndup(mmap->path, strcspn(mmap->path, "]") + 1);

		if (mmap->build_id.size)
			encode_build_id_entry(
				out, &(struct build_id_entry){ name, mmap->build_id, mmap->pid,
							       CPU_MODE_GUEST_KERNEL });
	}
}
