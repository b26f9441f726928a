/* The check that a vmlinux has each function where the kernel's own table has it. */
#include "base/file.h"
#include "base/text.h"
#include "elf/tables.h"
#include "symbols/elf_symbols.h"
#include "symbols/kallsyms.h"
#include "views/test/checks.h"

#define KALLSYMS_LIMIT (256 * MIB)
#define MOST_DETAILS 20

struct symbol_comparison {
	const struct elf_file *vmlinux;
	struct interner known; /* the vmlinux's symbols: an address, then a name */
	struct buffer key;
	char *path;
	struct file_content text;
	struct kallsyms kallsyms;
};

static void comparison_free(struct symbol_comparison *comparison)
{
	interner_free(&comparison->known);
	buffer_free(&comparison->key);
	free(comparison->path);
	kallsyms_free(&comparison->kallsyms);
	file_release(&comparison->text);
}

static void make_key(struct symbol_comparison *comparison, u64 address, struct bytes name)
{
	address = arch_code_address(comparison->vmlinux->arch, address);
	comparison->key.size = 0;
	buffer_add(&comparison->key, &address, sizeof(address));
	buffer_add(&comparison->key, name.data, name.size);
}

static struct error *read_vmlinux(struct symbol_comparison *comparison)
{
	const struct elf_file *vmlinux = comparison->vmlinux;
	struct elf_symbols symbols;

	TRY(elf_symbols_open(vmlinux, elf_find_section_of_type(vmlinux, SHT_SYMTAB), &symbols));
	for (size_t i = 1; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbol_at(&symbols, i);

		make_key(comparison, symbol.value, bytes_of(symbol.name));
		interner_add(&comparison->known, comparison->key.data, comparison->key.size);
	}
	return NULL;
}

static struct error *read_kallsyms(struct symbol_comparison *comparison, struct profile *profile)
{
	struct kallsyms_path places[MAX_KALLSYMS_PATHS];
	size_t count =
		finder_find_kallsyms(profile->finder, &profile->origin.kernel_build_id, places);

	if (!count)
		return error_new("there is no kallsyms of the recorded kernel; give --kallsyms");
	comparison->path = places[0].path;
	while (--count)
		free(places[count].path);
	TRY(file_read(comparison->path, KALLSYMS_LIMIT, &comparison->text));
	return kallsyms_parse(comparison->path, comparison->text.bytes, &comparison->kallsyms);
}

static void compare(struct symbol_comparison *comparison, const struct binary *binary,
		    struct verdict *verdict)
{
	u64 start, end, linked_start;
	size_t compared = 0, wrong = 0;

	if (!kallsyms_address(&comparison->kallsyms, "_stext", &start) ||
	    !kallsyms_address(&comparison->kallsyms, "_etext", &end) ||
	    !binary_symbol_value(binary, "_stext", &linked_start)) {
		verdict_set(verdict, OUTCOME_SKIPPED, "%s or %s lacks _stext or _etext",
			    comparison->path, comparison->vmlinux->path);
		return;
	}
	vec_for_each(entry, &comparison->kallsyms.core.entries) {
		struct bytes name = symbol_entry_name(entry);
		u64 address = entry->start - start + linked_start;

		if (entry->start < start || entry->start >= end || !name.size)
			continue;
		compared++;
		make_key(comparison, address, name);
		if (interner_find(&comparison->known, comparison->key.data, comparison->key.size) ==
			    INTERNER_ABSENT &&
		    wrong++ < MOST_DETAILS)
			warnings_add(&verdict->details, "the vmlinux has no %.*s at %#" PRIx64,
				     (int)name.size, (const char *)name.data, address);
	}
	if (wrong)
		verdict_set(verdict, OUTCOME_FAILED, "%zu of %zu functions in %s are not so in %s",
			    wrong, compared, comparison->path, comparison->vmlinux->path);
	else
		verdict_set(verdict, OUTCOME_PASSED, "%zu functions of %s", compared,
			    comparison->vmlinux->path);
}

void check_vmlinux(const struct check_subject *subject, struct verdict *verdict)
{
	struct profile *profile = subject->profile;
	const struct search_paths *given = &profile->options.paths;
	struct binary_query query = { BINARY_KERNEL, "[kernel.kallsyms]",
				      profile->origin.kernel_build_id };
	const struct binary *binary = finder_find(profile->finder, &query);
	CLEANUP(comparison_free)
	struct symbol_comparison comparison = { binary_symbol_file(binary) };

	if (!comparison.vmlinux) {
		vec_for_each(attempt, &binary->attempts)
			warnings_add(&verdict->details, "%s: %s", attempt->path,
				     attempt->refusal ?: "has no symbol table");
		verdict_set(verdict, given->vmlinux ? OUTCOME_FAILED : OUTCOME_SKIPPED, "%s",
			    binary->complaint
				    ?: "no vmlinux with symbols was found; give --vmlinux");
		return;
	}
	if (!verdict_from_error(verdict, given->kallsyms ? OUTCOME_FAILED : OUTCOME_SKIPPED,
				read_kallsyms(&comparison, profile)) &&
	    !verdict_from_error(verdict, OUTCOME_FAILED, read_vmlinux(&comparison)))
		compare(&comparison, binary, verdict);
}
