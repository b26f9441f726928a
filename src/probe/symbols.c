#include "probe/symbols.h"

#include "base/text.h"
#include "base/wildcard.h"
#include "probe/syntax.h"
#include "symbols/demangle.h"

struct name_pattern name_pattern_of(const struct probe_target *target, const char *text)
{
	return (struct name_pattern){ text, has_wildcard(text), target->settings.demangles };
}

/* "malloc" also stands for "malloc@@GLIBC_2.2.5". */
static bool matches_whole(const struct name_pattern *pattern, const char *name)
{
	const char *wanted = pattern->text, *at = name;

	while (*wanted && *wanted == *at)
		wanted++, at++;
	if (!*wanted && (!*at || *at == '@'))
		return true;
	return pattern->has_wildcard && wildcard_matches(pattern->text, name);
}

bool name_pattern_matches(const void *context, const char *name)
{
	const struct name_pattern *pattern = context;

	if (matches_whole(pattern, name))
		return true;
	if (!pattern->demangles || !may_be_mangled(name))
		return false;

	CLEANUP(buffer_free) struct buffer readable = { 0 };

	if (!demangle(name, strchr(pattern->text, '('), &readable))
		return false;

	const char *text = buffer_text(&readable);
	size_t length = strlen(pattern->text);

	return matches_whole(pattern, text) ||
	       (readable.size > length && ends_with(text, pattern->text) &&
		text[readable.size - length - 1] == ':');
}

const char *readable_name(struct probe_target *target, const char *name)
{
	CLEANUP(buffer_free) struct buffer readable = { 0 };

	if (target->settings.demangles && may_be_mangled(name) && demangle(name, false, &readable))
		return arena_strdup(&target->arena, buffer_text(&readable));
	return name;
}

static const struct symbol_entry *alias_named(const struct symbol_table *table, u32 first,
					      const char *name)
{
	const struct symbol_entry *entries = table->entries.items;

	for (size_t i = first; i < table->entries.count && entries[i].start == entries[first].start;
	     i++)
		if (!strcmp(entries[i].name, name))
			return &entries[i];
	return NULL;
}

const struct symbol_entry *probe_symbol_at(const struct probe_target *target, u64 address,
					   const char *preferred)
{
	const struct symbol_table *table = &target->symbols.table;
	u32 first = symbol_table_find(table, address);

	if (first == NO_SYMBOL_ENTRY)
		return NULL;

	const struct symbol_entry *alias = preferred ? alias_named(table, first, preferred) : NULL;
	struct bytes best = symbol_table_name(table, first);

	return alias || !best.size ? alias : alias_named(table, first, (const char *)best.data);
}

const struct symbol_entry *probe_symbol_named(const struct probe_target *target, const char *name)
{
	const struct symbol_entry *found = NULL;

	vec_for_each(symbol, &target->symbols.table.entries) {
		if (*symbol->name != *name || strcmp(symbol->name, name))
			continue;
		if (found && found->start != symbol->start)
			return NULL;
		found = symbol;
	}
	return found;
}

const struct symbol_entry *indirect_function_at(const struct probe_target *target, u64 address)
{
	const struct symbol_table *table = &target->symbols.table;

	for (size_t i = symbol_table_find(table, address);
	     i < table->entries.count && table->entries.items[i].start == address; i++)
		if (table->entries.items[i].traits & SYMBOL_INDIRECT)
			return &table->entries.items[i];
	return NULL;
}

const struct elf_section *probe_section_at(const struct probe_target *target, u64 address)
{
	for (size_t i = 0; target->elf && i < target->elf->section_count; i++) {
		const struct elf_section *section = &target->elf->sections[i];

		if (section->flags & SHF_ALLOC && !(section->flags & SHF_TLS) &&
		    address - section->address < section->size)
			return section;
	}
	return NULL;
}

bool is_function_symbol(const struct probe_target *target, const struct symbol_entry *symbol)
{
	if (!target->elf)
		return symbol->traits & SYMBOL_TYPED;

	const struct elf_section *section = probe_section_at(target, symbol->start);

	if (section)
		return section->flags & SHF_EXECINSTR;
	array_for_each(segment, target->elf->segments, target->elf->segment_count)
		if (segment->type == PT_LOAD &&
		    symbol->start - segment->address < segment->memory_size)
			return segment->flags & PF_X;
	return false;
}

/* Where _text comes before _stext, kallsyms may not have it. */
const struct symbol_entry *kernel_text_symbol(const struct probe_target *target)
{
	const struct symbol_entry *text = probe_symbol_named(target, "_text");
	const struct symbol_entry *start = probe_symbol_named(target, "_stext");

	return text && (!start || text->start == start->start) ? text : start;
}

const struct symbol_entry *probe_symbol_for_kernel(const struct probe_target *target, u64 address,
						   const char *preferred)
{
	const struct symbol_entry *symbol = probe_symbol_at(target, address, preferred);

	if (!symbol || probe_symbol_named(target, symbol->name))
		return symbol;
	if (target->kind == TARGET_KERNEL)
		return kernel_text_symbol(target);

	/* The sections of a module are loaded apart. */
	const struct elf_section *section = probe_section_at(target, address);

	while (symbol-- > target->symbols.table.entries.items &&
	       probe_section_at(target, symbol->start) == section)
		if (probe_symbol_named(target, symbol->name))
			return symbol;
	return NULL;
}
