#include "remote/desk/board_build.h"

#include "elf/elf.h"
#include "sys/kernel_file.h"

#define CHOICE_VARIABLE "AFAR_BOARD_BUILD"

/* As Debian names its cross compilers. */
static const struct {
	const char *arch, *little_endian, *big_endian;
} cross_prefixes[] = {
	{ "arm", "arm-linux-gnueabihf", "armeb-linux-gnueabihf" },
	{ "arm64", "aarch64-linux-gnu", "aarch64_be-linux-gnu" },
	{ "x86_64", "x86_64-linux-gnu" },
	{ "i386", "i686-linux-gnu" },
	{ "ppc64", "powerpc64le-linux-gnu", "powerpc64-linux-gnu" },
	{ "ppc", NULL, "powerpc-linux-gnu" },
	{ "mips", "mipsel-linux-gnu", "mips-linux-gnu" },
	{ "mips64", "mips64el-linux-gnuabi64", "mips64-linux-gnuabi64" },
};

const char *board_build_command(const struct survey *survey, struct arena *arena)
{
	const struct arch *arch = survey->kernel_arch ?: survey->shell_arch;
	const char *prefix = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(cross_prefixes); i++)
		if (!prefix && arch_by_name(cross_prefixes[i].arch) == arch)
			prefix = survey->big_endian ? cross_prefixes[i].big_endian
						    : cross_prefixes[i].little_endian;
	return arena_printf(arena, "make target CROSS=%s-",
			    prefix ?: arena_printf(arena, "%s-linux-gnu", arch->name));
}

/* 0 if it cannot run there. One of the kernel's word size sees all of its addresses. */
static int fitness_of(const char *path, const struct survey *survey)
{
	struct elf_file *elf = NULL;
	int fitness = 0;

	if (succeeded(elf_open(path, &elf)) && elf->big_endian == survey->big_endian &&
	    !elf_find_segment(elf, PT_INTERP)) {
		const struct arch *arch = arch_by_elf_machine(elf->machine, elf->is_64_bit);

		fitness = !arch ? 0 : arch == survey->kernel_arch ? 2 : arch == survey->shell_arch;
	}
	elf_close(elf);
	return fitness;
}

struct best_build {
	const char *path;
	int fitness;
	time_t written;
};

static void look_below(const char *folder, const struct survey *survey, struct arena *arena,
		       struct best_build *best)
{
	AUTO_FREE string_list names = { 0 };
	struct stat status;

	kernel_folder_names(arena, &names, "%s", folder);
	vec_for_each(name, &names) {
		const char *path = arena_printf(arena, "%s/%s/afar", folder, *name);
		int fitness = stat(path, &status) ? 0 : fitness_of(path, survey);

		if (fitness > best->fitness ||
		    (fitness && fitness == best->fitness && status.st_mtime > best->written))
			*best = (struct best_build){ path, fitness, status.st_mtime };
	}
}

static const char *parent_of(const char *path, struct arena *arena)
{
	return arena_text(arena, path, (size_t)MAX(path_base_name(path) - path - 1, 0));
}

struct error *board_build_find(const struct survey *survey, struct arena *arena, const char **path)
{
	AUTO_FREE char *program = realpath("/proc/self/exe", NULL);
	const char *beside = parent_of(program ?: "./afar", arena);
	const char *installed = arena_printf(arena, "%s/lib/afar", parent_of(beside, arena));
	struct best_build best = { 0 };

	*path = getenv(CHOICE_VARIABLE);
	if (is_known(*path))
		return NULL;
	look_below(beside, survey, arena, &best);
	look_below(installed, survey, arena, &best);
	*path = best.path;
	return best.path ? NULL
			 : error_new("it is %s, and there is no board build for that in %s or %s; "
				     "in afar's sources, run `%s`, and install again if this afar "
				     "is installed",
				     (survey->kernel_arch ?: survey->shell_arch)->name, beside,
				     installed, board_build_command(survey, arena));
}
