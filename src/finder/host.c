/* What this machine has, and whether the recording is of this machine. */
#include <sys/auxv.h>

#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "finder/finder.h"
#include "finder/search.h"

#define NOTES_LIMIT (64 * KIB)

struct build_id build_id_in_notes(const char *path)
{
	CLEANUP(file_release) struct file_content notes;

	error_free(file_read(path, NOTES_LIMIT, &notes));
	return elf_notes_build_id(notes.bytes, HOST_BIG_ENDIAN, sizeof(u32));
}

struct build_id running_kernel_build_id(void)
{
	return build_id_in_notes("/sys/kernel/notes");
}

struct build_id running_module_build_id(const char *name)
{
	AUTO_FREE char *path = xasprintf("/sys/module/%s/notes/.note.gnu.build-id", name);

	return build_id_in_notes(path);
}

static bool is_same(const char *recorded, const char *own)
{
	return is_known(recorded) && !strcmp(recorded, own);
}

bool runs_recorded_kernel(const struct finder *finder, const struct build_id *build_id)
{
	const struct origin *origin = finder->origin;

	if (origin->is_guest)
		return false;
	if (build_id->size) {
		struct build_id own = running_kernel_build_id();

		if (own.size)
			return build_id_equal(build_id, &own);
	}
	return origin->arch && origin->arch == arch_by_name(finder->host.machine) &&
	       is_same(origin->release, finder->host.release) &&
	       is_same(origin->host_name, finder->host.nodename);
}

bool recorded_elsewhere(const struct finder *finder)
{
	const struct origin *origin = finder->origin;

	return is_known(origin->release) && !is_same(origin->release, finder->host.release) &&
	       is_known(origin->host_name) && !is_same(origin->host_name, finder->host.nodename);
}

/* The kernel maps the whole file, which ends with its section headers. */
struct bytes running_vdso(void)
{
	const u8 *start = (const u8 *)getauxval(AT_SYSINFO_EHDR);
	const Elf64_Ehdr *wide = (const void *)start;
	const Elf32_Ehdr *narrow = (const void *)start;

	if (!start)
		return (struct bytes){ 0 };
	if (start[EI_CLASS] == ELFCLASS64)
		return (struct bytes){ start,
				       (size_t)wide->e_shoff + wide->e_shnum * sizeof(Elf64_Shdr) };
	return (struct bytes){ start, narrow->e_shoff + narrow->e_shnum * sizeof(Elf32_Shdr) };
}

static bool suits_task(const struct search *search, const struct elf_file *vdso)
{
	bool compat = strcmp(search->query.path, "[vdso]");

	return vdso->is_64_bit == (search->finder->origin->arch->word_size == 8 && !compat);
}

void offer_running_vdso(struct search *search)
{
	const struct finder *finder = search->finder;
	struct elf_file *vdso;

	error_free(elf_open_bytes("[vdso]", running_vdso(), &vdso));
	if (!vdso)
		return;
	if (search->wanted.size
		    ? build_id_equal(&search->wanted, &vdso->build_id)
		    : finder->origin->arch && suits_task(search, vdso) &&
			      runs_recorded_kernel(finder, &finder->origin->kernel_build_id)) {
		search_try_file(search, vdso);
		return;
	}
	elf_close(vdso);
	search_refuse(search, search->query.path, "this machine's is not the recorded one",
		      "run 'afar archive --all' on the recording machine, which packs its own");
}
