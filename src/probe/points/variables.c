#include "probe/points/variables.h"

#include "probe/symbols.h"

/* The kernel's functions start with room for ftrace, which DWARF may leave out of its ranges. */
#define LONGEST_FTRACE_PATCH 16

static const struct entry **slot_named(entry_list *variables, const char *name)
{
	vec_for_each(variable, variables)
		if (!strcmp(entry_name(*variable), name))
			return variable;
	return NULL;
}

static bool is_variable(const struct entry *entry, enum variable_reach reach)
{
	return (entry->tag == DW_TAG_formal_parameter ||
		(entry->tag == DW_TAG_variable && reach != REACH_PARAMETERS)) &&
	       entry_name(entry);
}

static void add_variables(const struct entry *scope, enum variable_reach reach, bool hides_others,
			  entry_list *variables)
{
	for_each_child(child, scope) {
		if (!is_variable(child, reach))
			continue;

		const struct entry **slot = slot_named(variables, entry_name(child));

		if (!slot)
			vec_push(variables, child);
		else if (hides_others)
			*slot = child;
	}
}

/* What an instance leaves to its abstract origin is static, or is optimized out. */
static void add_scope(const struct entry *scope, u64 address, enum variable_reach reach,
		      entry_list *variables)
{
	const struct entry *origin =
		attribute_entry(entry_own_attribute(scope, DW_AT_abstract_origin));

	if (origin)
		add_variables(origin, reach, true, variables);
	add_variables(scope, reach, true, variables);
	if (reach == REACH_PARAMETERS)
		return;
	for_each_child(child, scope)
		if (child->tag == DW_TAG_lexical_block && entry_holds(child, address))
			add_scope(child, address, reach, variables);
}

static void add_globals(const struct entry *scope, entry_list *variables)
{
	add_variables(scope, REACH_GLOBALS, false, variables);
	for_each_child(child, scope)
		if (child->tag == DW_TAG_namespace)
			add_globals(child, variables);
}

void variables_in_scope(const struct probe_site *site, enum variable_reach reach,
			entry_list *variables)
{
	if (!site->scope)
		return;
	add_scope(site->scope, site->address, reach, variables);
	if (reach != REACH_GLOBALS)
		return;

	/* After link-time optimization, the source file's own unit is that of the origin. */
	const struct entry *declared = entry_attribute(site->scope, DW_AT_name).owner;

	add_globals(site->scope->tree->entries.items, variables);
	if (declared && declared->tree != site->scope->tree)
		add_globals(declared->tree->entries.items, variables);
}

const struct entry *variable_named(const struct probe_site *site, const char *name)
{
	for (enum variable_reach reach = REACH_LOCALS; reach <= REACH_GLOBALS; reach++) {
		AUTO_FREE entry_list variables = { 0 };

		variables_in_scope(site, reach, &variables);

		const struct entry **slot = slot_named(&variables, name);

		if (slot)
			return *slot;
	}
	return NULL;
}

static struct bytes location_after_patch(struct attribute attribute, u64 address)
{
	AUTO_FREE location_list locations = locations_of(attribute);
	struct bytes expression = { 0 };

	if (locations.count && locations.items[0].start - address <= LONGEST_FTRACE_PATCH &&
	    locations.items[0].expression.size == 1)
		expression = locations.items[0].expression;
	return expression;
}

static struct error *locate_declared(struct probe_target *target, const struct entry *variable,
				     struct part part, struct fetch *fetch)
{
	const char *linkage_name = entry_string(variable, DW_AT_linkage_name);
	const struct symbol_entry *symbol =
		probe_symbol_named(target, linkage_name ? linkage_name : entry_name(variable));

	if (!symbol)
		return error_new("it is declared here, but %s has no single symbol for it",
				 probe_target_name(target));
	*fetch = (struct fetch){ FROM_FILE, .addend = (s64)(symbol->start + part.offset),
				 .is_address = true };
	return NULL;
}

static bool is_number(struct attribute attribute)
{
	u16 form = attribute.value.form;

	return form == DW_FORM_data1 || form == DW_FORM_data2 || form == DW_FORM_data4 ||
	       form == DW_FORM_data8 || form == DW_FORM_sdata || form == DW_FORM_udata ||
	       form == DW_FORM_implicit_const;
}

static struct error *locate(struct probe_target *target, const struct probe_site *site,
			    const struct entry *variable, struct part part, struct fetch *fetch)
{
	struct attribute location = entry_attribute(variable, DW_AT_location);
	struct attribute constant = entry_attribute(variable, DW_AT_const_value);

	if (!location.owner && is_number(constant) && part.is_whole) {
		*fetch = (struct fetch){ FROM_CONSTANT, .addend = (s64)constant.value.number };
		return NULL;
	}
	if (!location.owner && entry_attribute(variable, DW_AT_declaration).owner)
		return locate_declared(target, variable, part, fetch);

	struct bytes expression = location_at(location, site->address, site->view);

	if (!expression.size && site->is_entry && target->kind != TARGET_PROGRAM &&
	    variable->tag == DW_TAG_formal_parameter && site->scope->tag == DW_TAG_subprogram)
		expression = location_after_patch(location, site->address);
	return fetch_from_expression(target, site,
				     (location.owner ? location.owner : variable)->tree->unit,
				     expression, part, fetch);
}

struct error *variable_object(struct probe_target *target, const struct probe_site *site,
			      const struct entry *variable, const struct access *accesses,
			      size_t access_count, struct object *object)
{
	bool big_endian = target->elf->big_endian;
	size_t done = 0;

	*object = object_of(variable);
	if (!object->type)
		return error_new(
			"its type is missing, or lies in a type unit, which afar does not read");

	u64 whole_size = object_size(object);

	/* Each member may have a place of its own, so the member is settled first. */
	object->fetch.is_address = true;
	while (done < access_count && object_contains(object, &accesses[done]))
		TRY(object_access(object, &accesses[done++], big_endian));

	struct part part = { (u64)object->fetch.addend, object_size(object) };

	part.is_whole = !part.offset && part.size == whole_size;
	TRY(locate(target, site, variable, part, &object->fetch));
	object->fetch.name = entry_name(variable);
	while (done < access_count)
		TRY(object_access(object, &accesses[done++], big_endian));
	return NULL;
}

bool variable_is_available(struct probe_target *target, const struct probe_site *site,
			   const struct entry *variable)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct object object;

	return succeeded(variable_object(target, site, variable, NULL, 0, &object)
				 ?: fetch_write(target, site, object.fetch, false, &text));
}

static void add_overlap(const struct range *scope, const struct variable_location *location,
			range_list *ranges)
{
	struct range overlap = { MAX(scope->start, location->start),
				 MIN(scope->end, location->end) };

	if (overlap.start >= overlap.end)
		return;
	if (ranges->count && vec_last(ranges).end == overlap.start)
		vec_last(ranges).end = overlap.end;
	else
		vec_push(ranges, overlap);
}

void variable_ranges(const struct probe_site *site, const struct entry *variable,
		     range_list *ranges)
{
	const struct entry *parent = entry_parent(variable);
	const struct entry *scope =
		entry_function(parent) && parent->range_count ? parent : site->scope;
	struct attribute attribute = entry_attribute(variable, DW_AT_location);
	AUTO_FREE location_list locations = locations_of(attribute);

	if (!attribute.owner && (entry_attribute(variable, DW_AT_const_value).owner ||
				 entry_attribute(variable, DW_AT_declaration).owner))
		vec_push(&locations, (struct variable_location){ 0, UINT64_MAX });
	for (u32 i = 0; i < scope->range_count; i++) {
		vec_for_each(location, &locations) {
			u8 operation = location->expression.size ? location->expression.data[0] : 0;

			if (operation != DW_OP_entry_value && operation != DW_OP_GNU_entry_value)
				add_overlap(&scope->tree->ranges.items[scope->first_range + i],
					    location, ranges);
		}
	}
}
