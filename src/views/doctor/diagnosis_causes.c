/* From what was found of a file to its problem, and the remedy. */
#include "base/built_with.h"
#include "base/text.h"
#include "elf/go_table.h"
#include "profile/hits.h"
#include "profile/location_table.h"
#include "symbols/kernel_evidence.h"
#include "views/doctor/diagnosis.h"

#define EXIDX_ENTRY_SIZE 8
#define EXIDX_CANNOT_UNWIND 1
#define EMPTY_EH_FRAME_SIZE 4

#define PACK_ON_BOARD "run 'afar archive --all' on the recording machine"
#define BPF_REMEDY \
	"for code that the kernel generates, set net.core.bpf_jit_kallsyms=1 before recording"
#define INIT_REMEDY "to name a module's __init function, build it without __init"
#define DSO_GAPS_REMEDY                                                                \
	"keep the module loaded while recording, and give --debug-dir its unstripped " \
	".ko; " INIT_REMEDY
#define DEBUG_FILE_REMEDY                                                                          \
	"give --debug-dir a tree with its debug file or an unstripped copy, built with -g; for a " \
	"distribution's file, install its debug package"
#define KALLSYMS_REMEDY                                                                     \
	"give --kallsyms a copy of /proc/kallsyms that root made in the recorded boot, or " \
	"--debug-dir the kernel's build tree"

const char *file_problem_key(enum file_problem problem)
{
	static const char *const keys[PROBLEM_COUNT] = {
		[PROBLEM_OTHER_BUILD] = "other-build",
		[PROBLEM_REFUSED_FILE] = "refused-file",
		[PROBLEM_FILE_MISSING] = "file-missing",
		[PROBLEM_DEBUG_FILE_MISSING] = "debug-file-missing",
		[PROBLEM_WRONG_KALLSYMS] = "wrong-kallsyms",
		[PROBLEM_KALLSYMS_MISSING] = "kallsyms-missing",
		[PROBLEM_JIT_MAP_MISSING] = "jit-map-missing",
		[PROBLEM_OUTSIDE_SYMBOLS] = "outside-symbols",
		[PROBLEM_UNMAPPED] = "unmapped",
	};

	return keys[problem];
}

static bool has_section(const struct elf_file *elf, const char *name)
{
	return elf && elf_find_section(elf, name);
}

/* The linker gives every ARM program a table, if only to say that nothing can be unwound. */
static bool has_exidx_rules(const struct elf_file *image)
{
	struct bytes table;

	error_free(elf_section_bytes(image, elf_find_section(image, ".ARM.exidx"), &table));
	for (size_t at = 0; at + EXIDX_ENTRY_SIZE <= table.size; at += EXIDX_ENTRY_SIZE)
		if (load_u32(table.data + at + sizeof(u32), image->big_endian) !=
		    EXIDX_CANNOT_UNWIND)
			return true;
	return false;
}

static const char *go_table_of(const struct binary *binary)
{
	struct go_table table;

	go_table_open(&table, binary->image);
	return table.count ? ".gopclntab" : NULL;
}

static const char *unwind_rules_of(const struct binary *binary)
{
	const struct elf_file *image = binary->image;
	const struct elf_section *eh_frame = image ? elf_find_section(image, ".eh_frame") : NULL;

	if (go_table_of(binary))
		return ".gopclntab";
	if (has_section(binary->debug, ".debug_frame"))
		return ".debug_frame";
	if (eh_frame && eh_frame->size > EMPTY_EH_FRAME_SIZE)
		return ".eh_frame";
	if (image && !image->section_count && elf_find_segment(image, PT_GNU_EH_FRAME))
		return ".eh_frame";
	return image && has_exidx_rules(image) ? ".ARM.exidx" : NULL;
}

static const char *symbols_of(const struct binary *binary)
{
	if (binary_symbol_file(binary))
		return ".symtab";
	if (go_table_of(binary))
		return ".gopclntab";
	if (has_section(binary->image, ".gnu_debugdata"))
		return ".gnu_debugdata";
	return has_section(binary->image, ".dynsym") ? ".dynsym" : NULL;
}

struct examination {
	struct profile *profile;
	struct file_finding *file;
	struct arena *arena;
};

/* The folder of an unpacked archive means nothing to the user, and is soon gone. */
const char *path_as_shown(const struct profile *profile, const char *path, struct arena *arena)
{
	const char *folder = profile->options.paths.archive;

	if (!folder || !starts_with(path, folder))
		return path;
	return arena_printf(arena, "%s:%s", profile->recording->path, path + strlen(folder) + 1);
}

static void add_attempt(const struct examination *work, struct attempt attempt)
{
	attempt.path = path_as_shown(work->profile, attempt.path, work->arena);
	vec_push(&work->file->attempts, attempt);
}

static void set_problem(struct file_finding *file, enum file_problem problem, const char *cause,
			const char *remedy)
{
	file->problem = problem;
	file->cause = cause;
	file->remedy = remedy;
}

/* The last refusal is of the most specific place: --debug-dir comes after this machine's files. */
static bool blame_refusal(const struct examination *work, enum file_problem otherwise)
{
	struct file_finding *file = work->file;

	for (size_t i = file->attempts.count; i--;) {
		const struct attempt *attempt = &file->attempts.items[i];

		if (!attempt->remedy)
			continue;
		set_problem(file, attempt->is_other_build ? PROBLEM_OTHER_BUILD : otherwise,
			    arena_printf(work->arena, "%s %s%s", attempt->path, attempt->refusal,
					 attempt->is_other_build
						 ? ": it was rebuilt, or is of another version"
						 : ""),
			    attempt->remedy);
		return true;
	}
	return false;
}

static void examine_binary(const struct examination *work, const struct binary *binary)
{
	struct file_finding *file = work->file;
	const struct elf_file *taken = binary->image ?: binary->debug;

	file->build_id = taken && taken->build_id.size ? taken->build_id : binary->query->build_id;
	file->is_unverified = binary->is_unverified && file->counts.has_names;
	file->symbols = symbols_of(binary);
	file->lines =
		has_section(binary->debug, ".debug_line") ? ".debug_line" : go_table_of(binary);
	file->unwind_rules = file->needs_unwind_rules ? unwind_rules_of(binary) : NULL;
	vec_for_each(attempt, &binary->attempts)
		add_attempt(work, *attempt);
}

static void blame_gaps(struct file_finding *file)
{
	if (file->counts.any_unnamed)
		set_problem(file, PROBLEM_OUTSIDE_SYMBOLS, "some addresses lie in no symbol",
			    "give assembly functions a .type and a .size, and do not discard local "
			    "symbols");
}

static void examine_user_file(const struct examination *work, const struct binary *binary)
{
	struct file_finding *file = work->file;
	bool is_vdso = file->dso->kind == DSO_VDSO;

	if (binary->complaint && !is_vdso && blame_refusal(work, PROBLEM_REFUSED_FILE))
		return;
	if (!binary->image && (!binary->debug || file->counts.ended[VERDICT_FILE_MISSING] ||
			       file->counts.ended[VERDICT_UNCHECKED]))
		set_problem(file, PROBLEM_FILE_MISSING,
			    binary->debug ? "only its debug file was found, which lacks the code"
					  : "it was not found",
			    is_vdso               ? PACK_ON_BOARD
			    : file->build_id.size ? "give --debug-dir its build tree or --symfs "
						    "the recorded root file "
						    "system, or " PACK_ON_BOARD
						  : "the recording has no build id for it; give "
						    "--symfs the recorded root "
						    "file system, or " PACK_ON_BOARD);
	else if (is_vdso && file->counts.any_unnamed && !binary_symbol_file(binary))
		set_problem(file, PROBLEM_DEBUG_FILE_MISSING, "the kernel strips it",
			    "give --debug-dir the kernel's build tree or debug package");
	else if (!is_vdso && !file->lines)
		set_problem(file, PROBLEM_DEBUG_FILE_MISSING,
			    binary_symbol_file(binary)
				    ? "it has no lines, and no debug file was found"
				    : "it is stripped, and no debug file was found",
			    finder_servers(work->profile->finder) ? DEBUG_FILE_REMEDY
								  : DEBUG_FILE_REMEDY
				    " or set DEBUGINFOD_URLS");
	else
		blame_gaps(file);
}

/* The message of a refused table starts with its path. */
static struct attempt attempt_from_message(const char *path, const char *message)
{
	const char *reason =
		message && starts_with(message, path) ? message + strlen(path) : message;

	return (struct attempt){ path, reason ? reason + strspn(reason, ": ") : NULL,
				 reason ? KALLSYMS_REMEDY : NULL };
}

/* Gives whether one of them fits. */
static bool add_kallsyms_attempts(const struct examination *work, struct symbolizer *kernel)
{
	struct kallsyms_attempt tables[MAX_KALLSYMS_PATHS];
	size_t count = kernel_kallsyms_attempts(kernel, tables);
	bool fits = false;

	for (size_t i = 0; i < count; i++) {
		add_attempt(work, attempt_from_message(tables[i].path, tables[i].refusal));
		fits |= !tables[i].refusal;
	}
	return fits;
}

static bool blame_dso_init(struct file_finding *file, enum file_problem problem)
{
	if (2 * file->counts.unnamed_in_init <= file->counts.unnamed)
		return false;
	set_problem(file, problem,
		    "they lie in a module's __init code, which the kernel frees once it has run",
		    INIT_REMEDY);
	return true;
}

static void examine_in_kernel(const struct examination *work, const struct binary *binary)
{
	struct file_finding *file = work->file;
	const struct dso *kernel = work->profile->location_table->kernel;
	struct symbolizer *symbolizer = kernel ? profile_symbolizer(work->profile, kernel) : NULL;
	const char *misfit = file->dso == kernel ? kernel_vmlinux_refusal(symbolizer) : NULL;

	if (misfit) {
		vec_for_each(attempt, &file->attempts)
			if (!attempt->refusal)
				*attempt = attempt_from_message(attempt->path, misfit);
		file->symbols = file->lines = NULL;
	}

	size_t file_attempts = file->attempts.count;
	bool has_kallsyms = symbolizer && add_kallsyms_attempts(work, symbolizer);
	bool refused_kallsyms = !has_kallsyms && file->attempts.count > file_attempts;

	if (file->counts.has_names) {
		file->symbols = file->symbols ?: has_kallsyms ? "kallsyms" : "recording";
		if (file->counts.unnamed && !blame_dso_init(file, PROBLEM_OUTSIDE_SYMBOLS))
			set_problem(file, PROBLEM_OUTSIDE_SYMBOLS,
				    "some addresses lie in no symbol",
				    file->dso != kernel ? DSO_GAPS_REMEDY
				    : has_kallsyms ? "check that the kallsyms is whole; " BPF_REMEDY
						   : BPF_REMEDY);
		return;
	}
	file->symbols = NULL;
	if (refused_kallsyms)
		blame_refusal(work, PROBLEM_WRONG_KALLSYMS);
	else if (!(binary->complaint || misfit) || !blame_refusal(work, PROBLEM_REFUSED_FILE))
		set_problem(file, PROBLEM_KALLSYMS_MISSING,
			    has_kallsyms ? "the kallsyms is cut short, or does not have it where "
					   "the recording does"
					 : "neither a kallsyms nor its own file was found",
			    KALLSYMS_REMEDY ", or " PACK_ON_BOARD);
}

static void examine_generated(const struct examination *work)
{
	struct file_finding *file = work->file;
	struct symbolizer *symbolizer = profile_symbolizer(work->profile, file->dso);
	const struct jitdump *dump = symbolizer ? symbolizer_jitdump(symbolizer) : NULL;

	if (file->counts.has_names)
		file->symbols = file->dso->kind == DSO_JIT ? "JIT map" : "recording";
	if (dump && dump->functions.count) {
		file->symbols = "jitdump";
		vec_for_each(function, &dump->functions)
			if (function->lines.size)
				file->lines = "jitdump";
	}
	if (!file->counts.any_unnamed)
		return;

	const struct runtime_advice *runtime = file->counts.runtime ?: &unknown_runtime;

	set_problem(
		file, PROBLEM_JIT_MAP_MISSING,
		file->symbols ? "the map of its generated code has gaps"
			      : "it is generated code, and no map of it was found",
		dso_is_in_kernel(file->dso)
			? BPF_REMEDY
			: arena_printf(work->arena, "%s, then " PACK_ON_BOARD, runtime->for_names));
}

static void examine_runtime(struct file_finding *file)
{
	file->symbols = file->lines = "recording";
	if (file->counts.any_unnamed)
		set_problem(file, PROBLEM_JIT_MAP_MISSING,
			    "some code was gone before the recorder could read its name",
			    "none: it lived for less than a tenth of a second");
}

/* A server that failed may well have the file that was not found. */
static void blame_server(const struct examination *work)
{
	struct file_finding *file = work->file;

	if (file->problem != PROBLEM_FILE_MISSING && file->problem != PROBLEM_DEBUG_FILE_MISSING &&
	    file->problem != PROBLEM_KALLSYMS_MISSING)
		return;
	vec_for_each(attempt, &file->attempts) {
		if (!attempt->server_remedy)
			continue;
		file->cause = arena_printf(work->arena, "%s; debuginfod: %s", file->cause,
					   attempt->refusal);
		file->remedy = arena_printf(work->arena, "%s; without the server, %s",
					    attempt->server_remedy, file->remedy);
		return;
	}
}

/* A recorder that may not see the kernel's addresses maps no kernel, or maps it at 0. */
static bool knows_kernel_address(const struct profile *profile)
{
	const struct dso *kernel = profile->location_table->kernel;

	return kernel && (kernel->start || kernel->reference_address);
}

static void examine_unmapped(const struct examination *work)
{
	struct file_finding *file = work->file;
	const struct record_counts *counts = &work->profile->recording->counts;
	const char *cause = "the recording maps no code at these addresses";

	if (2 * file->counts.unnamed_in_kernel <= file->counts.unnamed)
		set_problem(
			file, PROBLEM_UNMAPPED, cause,
			counts->lost_records
				? "records were lost, so record with a larger -m"
				: "none: the kernel reported no mapping there, as for code that "
				  "a program has moved with mremap");
	else if (!knows_kernel_address(work->profile))
		set_problem(file, PROBLEM_UNMAPPED, cause,
			    "they are the kernel's, whose addresses were hidden: record as root "
			    "with kernel.kptr_restrict below 2");
	else if (!blame_dso_init(file, PROBLEM_UNMAPPED))
		set_problem(file, PROBLEM_UNMAPPED,
			    "they are kernel code that came and went: a module's __init code, a "
			    "module that was unloaded, or generated code",
			    INIT_REMEDY "; keep modules loaded to the end; " BPF_REMEDY);
}

static void examine_given(struct file_finding *file)
{
	const bool is_in_kernel = dso_is_in_kernel(file->dso);

	file->symbols = file->counts.has_names ? "store" : NULL;
	if (file->counts.any_unnamed)
		set_problem(file,
			    is_in_kernel                 ? PROBLEM_KALLSYMS_MISSING
			    : file->dso->kind == DSO_JIT ? PROBLEM_JIT_MAP_MISSING
							 : PROBLEM_FILE_MISSING,
			    "it is named on its machine, and had no name there",
			    is_in_kernel
				    ? "run the agent as root, with kernel.kptr_restrict below 2"
			    : file->dso->kind == DSO_JIT ? unknown_runtime.for_names
							 : "link it with --build-id");
}

void diagnose_file(struct profile *profile, struct file_finding *file, struct arena *arena)
{
	const struct examination work = { profile, file, arena };
	const struct binary *binary = file->dso ? profile_binary(profile, file->dso) : NULL;

	if (!file->dso || file->dso->kind == DSO_ANONYMOUS) {
		examine_unmapped(&work);
		return;
	}
	if (BUILT_WITH(runtimes) && file->dso->is_runtime) {
		examine_runtime(file);
		return;
	}
	if (file->dso->has_given_names) {
		examine_given(file);
		return;
	}
	if (!binary) {
		examine_generated(&work);
		return;
	}
	file->needs_unwind_rules = !dso_is_in_kernel(file->dso);
	examine_binary(&work, binary);
	if (file->needs_unwind_rules)
		examine_user_file(&work, binary);
	else
		examine_in_kernel(&work, binary);
	blame_server(&work);
}
