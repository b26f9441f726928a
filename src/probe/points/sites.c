#include "probe/points/sites.h"

#include "base/text.h"
#include "probe/machine_code.h"
#include "probe/points/lines.h"
#include "probe/points/markers.h"
#include "probe/symbols.h"

/*
 * The compiler may split the rest of a function off its first lines, as NAME.part.N, and may inline
 * that again. A call that reaches it has been counted at those first lines.
 */
static bool is_second_half(const struct probe_target *target, const struct entry *instance)
{
	if (instance->tag == DW_TAG_subprogram) {
		const struct symbol_entry *symbol =
			probe_symbol_at(target, entry_start(instance), NULL);

		return symbol && strstr(symbol->name, ".part.");
	}

	const char *own = entry_file(instance, DW_AT_decl_file);
	const char *caller = entry_file(instance, DW_AT_call_file);

	return entry_number(instance, DW_AT_call_line) == entry_number(instance, DW_AT_decl_line) &&
	       own && caller && !strcmp(own, caller);
}

static void add_instance_sites(const struct probe_target *target, const entry_list *instances,
			       bool takes_inlined, bool takes_halves, site_list *sites)
{
	vec_for_each(each, instances) {
		const struct entry *instance = *each;

		if ((takes_inlined || instance->tag == DW_TAG_subprogram) &&
		    (takes_halves || !is_second_half(target, instance)))
			vec_push(sites, (struct probe_site){ entry_start(instance),
							     entry_start_view(instance), instance,
							     entry_name(instance) });
	}
}

static void add_symbol_sites(struct probe_target *target, const char *function, site_list *sites)
{
	struct name_pattern pattern = name_pattern_of(target, function);

	vec_for_each(symbol, &target->symbols.table.entries) {
		/* A pattern is not meant to reach the cold half or the padding of a function. */
		if (pattern.has_wildcard &&
		    (strstr(symbol->name, ".cold") || starts_with(symbol->name, "__pfx_")))
			continue;
		if (name_pattern_matches(&pattern, symbol->name) &&
		    is_function_symbol(target, symbol))
			vec_push(sites,
				 (struct probe_site){ symbol->start, 0, NULL, symbol->name });
	}
}

static struct error *explain_inlined(struct probe_target *target, const struct probe_point *point,
				     const entry_list *instances, const site_list *sites)
{
	const char *lack = point->kind == POINT_RETURN ? "return" : "offsets";
	size_t inlined = 0;

	vec_for_each(instance, instances)
		inlined += (*instance)->tag == DW_TAG_inlined_subroutine;
	if (inlined && !sites->count)
		return error_new(
			"it is always inlined, so it has no %s to probe; probe one of its lines",
			lack);
	if (inlined)
		warnings_add(target->warnings,
			     "%s: %zu inlined calls are left out, as they have no %s", point->text,
			     inlined, lack);
	return NULL;
}

static struct error *move_by_offset(struct probe_target *target, u64 offset,
				    struct probe_site *site)
{
	const struct symbol_entry *symbol = probe_symbol_at(target, site->address, NULL);
	u64 address = site->address + offset;

	if (site->scope ? !entry_holds(site->scope, address)
			: symbol != probe_symbol_at(target, address, NULL))
		return error_new("the offset is past the end of the function");
	TRY(check_instruction_start(target, site->address, address));
	site->address = address;
	site->view = UNKNOWN_VIEW;
	return NULL;
}

static struct error *too_many_sites(const struct probe_target *target)
{
	return error_new("it stands for more places than the limit of %u; raise --max-probes, or "
			 "narrow it with @FILE or --no-inlines",
			 target->settings.most_sites);
}

static struct error *find_function_sites(struct probe_target *target,
					 const struct probe_point *point, site_list *sites)
{
	AUTO_FREE entry_list instances = { 0 };
	bool takes_inlined = point->kind == POINT_ENTRY;
	/* Few instances are dropped later, so a far too wide pattern is given up early. */
	size_t enough = takes_inlined
				? (size_t)MIN(2 * (u64)target->settings.most_sites + 1, SIZE_MAX)
				: SIZE_MAX;

	if (point->file)
		TRY(probe_target_require_dwarf(target));
	if (probe_target_catalog(target))
		find_instances(target, point->function, point->file, enough, &instances);
	if (instances.count > enough)
		return too_many_sites(target);
	add_instance_sites(target, &instances, takes_inlined, false, sites);
	if (!sites->count)
		add_instance_sites(target, &instances, takes_inlined, true, sites);
	if (!takes_inlined)
		TRY(explain_inlined(target, point, &instances, sites));
	if (!sites->count && !point->file)
		add_symbol_sites(target, point->function, sites);
	if (!sites->count)
		return explain_missing_function(target, point->function, point->file);
	if (point->kind == POINT_OFFSET)
		vec_for_each(site, sites)
			TRY(move_by_offset(target, point->number, site));
	return NULL;
}

static void find_scope(struct probe_target *target, struct probe_site *site)
{
	const struct entry *function = probe_target_catalog(target)
					       ? catalog_function_at(target->catalog, site->address)
					       : NULL;

	site->scope = function ? innermost_instance(function, site->address) : NULL;
}

static struct error *find_address_site(struct probe_target *target, u64 address, site_list *sites)
{
	const struct symbol_entry *symbol = probe_symbol_at(target, address, NULL);
	struct symbol_entry stand_in = { address, .traits = 0 };

	if (!is_function_symbol(target, symbol ? symbol : &stand_in))
		return error_new("%s has no code at that address", probe_target_name(target));
	TRY(check_instruction_start(target, symbol ? symbol->start : address, address));
	vec_push(sites, (struct probe_site){ address, UNKNOWN_VIEW });
	find_scope(target, &vec_last(sites));
	return NULL;
}

/* The first statement has the prologue, so the second is past it. */
static u64 after_prologue(const struct entry *function, u64 start)
{
	u64 second = start;

	vec_for_each(row, &tree_statements(function->tree)->rows)
		if (row->address > start && (second == start || row->address < second) &&
		    entry_holds(function, row->address))
			second = row->address;
	return second;
}

static void settle_at_entry(struct probe_target *target, bool wants_variables,
			    struct probe_site *site)
{
	const struct entry *function = site->scope ? entry_function(site->scope) : NULL;
	const struct symbol_entry *symbol = probe_symbol_at(target, site->address, site->function);
	const struct symbol_entry *indirect = indirect_function_at(target, site->address);
	u64 start = site->address;

	if (function ? start != entry_start(function) : !symbol || start != symbol->start)
		return;
	if (indirect)
		warnings_add(
			target->warnings,
			"%s: an indirect function, so the probe is hit only when an implementation "
			"is chosen; -F lists the implementations, which can be probed",
			indirect->name);
	if (wants_variables && function && is_unoptimized(function))
		site->address = after_prologue(function, start);
	site->is_entry = site->address == start;
	if (site->is_entry)
		site->address += local_entry_offset(target, start);
}

/* A function and a call inlined at its start share an address, and may be two events. */
static void drop_repeats(site_list *sites)
{
	CLEANUP(interner_free) struct interner seen = { 0 };
	size_t kept = 0;

	vec_for_each(site, sites) {
		AUTO_FREE char *key =
			xasprintf("%" PRIx64 " %s", site->address,
				  site->scope && site->function ? site->function : "");

		if (interner_add(&seen, key, strlen(key)) == kept)
			sites->items[kept++] = *site;
	}
	sites->count = kept;
}

static struct error *find_sites(struct probe_target *target, const struct probe_point *point,
				bool wants_variables, site_list *sites)
{
	switch (point->kind) {
	case POINT_ADDRESS:
		return find_address_site(target, point->number, sites);
	case POINT_MARKER:
		TRY(find_marker_sites(target, point, sites));
		if (wants_variables)
			vec_for_each(site, sites)
				find_scope(target, site);
		return NULL;
	case POINT_OFFSET:
		return find_function_sites(target, point, sites);
	case POINT_LINE:
	case POINT_PATTERN:
		TRY(find_line_sites(target, point, sites));
		break;
	default:
		TRY(find_function_sites(target, point, sites));
	}
	vec_for_each(site, sites)
		settle_at_entry(target, wants_variables, site);
	return NULL;
}

struct error *probe_find_sites(struct probe_target *target, const struct probe_point *point,
			       bool wants_variables, site_list *sites)
{
	struct probe_point own = *point;

	if (own.kind == POINT_LINE && own.function && !own.number)
		own.kind = POINT_ENTRY;
	TRY(find_sites(target, &own, wants_variables, sites));
	drop_repeats(sites);
	return sites->count > target->settings.most_sites ? too_many_sites(target) : NULL;
}
