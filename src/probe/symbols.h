/* Questions to a target's symbol table. */
#pragma once

#include "probe/target.h"

/* A function's name or a shell pattern. C++ and Rust names may leave out the outer scopes. */
struct name_pattern {
	const char *text;
	bool has_wildcard, demangles;
};

struct name_pattern name_pattern_of(const struct probe_target *target, const char *text);
/* A name_test, with a name_pattern as its context. */
bool name_pattern_matches(const void *pattern, const char *name);
/* `name`, demangled if the settings say so. It lives as long as the target. */
const char *readable_name(struct probe_target *target, const char *name);

/* The symbol that covers `address`, or NULL. Among aliases, one called `preferred` wins. */
const struct symbol_entry *probe_symbol_at(const struct probe_target *target, u64 address,
					   const char *preferred);
/* NULL unless exactly one address has that name. */
const struct symbol_entry *probe_symbol_named(const struct probe_target *target, const char *name);
/* The STT_GNU_IFUNC whose resolver starts at `address`, or NULL. */
const struct symbol_entry *indirect_function_at(const struct probe_target *target, u64 address);
bool is_function_symbol(const struct probe_target *target, const struct symbol_entry *symbol);
/* NULL if there is none, or only kallsyms. */
const struct elf_section *probe_section_at(const struct probe_target *target, u64 address);

/*
 * A symbol of a kernel or module that the kernel can look up without doubt, and that lies at a
 * fixed distance before `address`. NULL if there is none.
 */
const struct symbol_entry *probe_symbol_for_kernel(const struct probe_target *target, u64 address,
						   const char *preferred);
/* _text or _stext, or NULL. */
const struct symbol_entry *kernel_text_symbol(const struct probe_target *target);
