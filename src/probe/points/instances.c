#include "probe/points/instances.h"

#include "base/folder.h"
#include "base/text.h"
#include "probe/symbols.h"

bool path_has_ending(const char *path, const char *ending)
{
	if (!path || strcmp(path_base_name(path), path_base_name(ending)))
		return false;

	AUTO_FREE char *whole = path_simplified(path);
	AUTO_FREE char *part = path_simplified(ending);
	size_t rest = strlen(whole) - strlen(part);

	return ends_with(whole, part) && (!rest || whole[rest - 1] == '/');
}

static bool has_name(const struct entry *entry, const struct name_pattern *pattern)
{
	static const u16 kinds[] = { DW_AT_name, DW_AT_linkage_name, DW_AT_MIPS_linkage_name };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		const char *name = entry_string(entry, kinds[i]);

		if (name && name_pattern_matches(pattern, name))
			return true;
	}
	return false;
}

static void find_instances_by_symbol(struct probe_target *target,
				     const struct name_pattern *pattern, entry_list *instances)
{
	u64 previous = UINT64_MAX;

	vec_for_each(symbol, &target->symbols.table.entries) {
		if (symbol->start == previous || !name_pattern_matches(pattern, symbol->name))
			continue;

		const struct entry *function = catalog_function_at(target->catalog, symbol->start);

		previous = symbol->start;
		if (function && entry_start(function) == symbol->start)
			vec_push(instances, function);
	}
}

void find_instances(struct probe_target *target, const char *function, const char *file,
		    size_t enough, entry_list *instances)
{
	struct name_pattern pattern = name_pattern_of(target, function);
	AUTO_FREE unit_list units =
		catalog_units_with_function(target->catalog, name_pattern_matches, &pattern);

	for (size_t i = 0; i < units.count && instances->count <= enough; i++) {
		const struct entry *root = catalog_root(target->catalog, units.items[i]);

		if (!root)
			continue;
		for_each_descendant(entry, root) {
			if (entry->tag == DW_TAG_inlined_subroutine &&
			    target->settings.skips_inlines)
				continue;
			if (entry_is_instance(entry) && has_name(entry, &pattern) &&
			    (!file || path_has_ending(entry_file(entry, DW_AT_decl_file), file)))
				vec_push(instances, entry);
		}
	}
	/* DWARF knows malloc() as __libc_malloc(). */
	if (!instances->count && !file)
		find_instances_by_symbol(target, &pattern, instances);
}

struct error *explain_missing_function(struct probe_target *target, const char *function,
				       const char *file)
{
	return error_new("%s has no function %s%s%s; %s%s", probe_target_name(target), function,
			 file ? " from " : "", file ? file : "",
			 !target->catalog                 ? "if it is static or inlined, note that "
			 : target->settings.skips_inlines ? "--no-inlines leaves out inlined ones"
							  : "-F lists those that it has",
			 target->catalog ? "" : target->shortfall);
}

const struct entry *innermost_instance(const struct entry *function, u64 address)
{
	const struct entry *innermost = function;

	for_each_descendant(entry, function)
		if (entry->tag == DW_TAG_inlined_subroutine && entry_holds(entry, address))
			innermost = entry;
	return innermost;
}

/* gcc lists its options there, and the last -O counts. */
static bool producer_optimized(const struct entry *root)
{
	const char *producer = entry_string(root, DW_AT_producer), *level = NULL;

	for (const char *at = producer; at && (at = strstr(at, " -O"));)
		level = at += strlen(" -O");
	return level && *level != '0';
}

bool is_unoptimized(const struct entry *function)
{
	bool has_frame_variable = false;

	if (producer_optimized(function->tree->entries.items))
		return false;
	for_each_descendant(entry, function) {
		if (entry->tag != DW_TAG_formal_parameter && entry->tag != DW_TAG_variable)
			continue;

		struct attribute location = entry_own_attribute(entry, DW_AT_location);
		u8 operation = location.block.size ? location.block.data[0] : 0;

		if ((location.owner && !location.is_block) ||
		    (operation >= DW_OP_reg0 && operation <= DW_OP_reg31))
			return false;
		has_frame_variable |= operation == DW_OP_fbreg ||
				      (operation >= DW_OP_breg0 && operation <= DW_OP_breg31);
	}
	return has_frame_variable;
}
