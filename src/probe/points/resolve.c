#include "probe/points/resolve.h"

#include <ctype.h>

#include "base/text.h"
#include "probe/machine_code.h"
#include "probe/points/arguments.h"
#include "probe/points/markers.h"
#include "probe/symbols.h"
#include "sys/kernel_file.h"

/* Leaves room for "_NNN", which tells events of one name apart. */
#define LONGEST_MADE_UP_NAME (LONGEST_EVENT_NAME - 4)

/* A name that the kernel accepts: "ns::f" becomes "ns_f", and "f.isra.0" becomes "f". */
static const char *event_name(struct arena *arena, const char *stem, const char *suffix)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };

	for (const char *at = stem; *at && (at == stem || !strchr(".@", *at)); at++) {
		if (isdigit((u8)*at) && !name.size)
			buffer_char(&name, '_');
		if (isalnum((u8)*at) || *at == '_')
			buffer_char(&name, *at);
		else if (!name.size || (name.data[name.size - 1] != '_' && at[1]))
			buffer_char(&name, '_');
	}
	return arena_printf(arena, "%.*s%s", (int)(LONGEST_MADE_UP_NAME - strlen(suffix)),
			    name.size ? buffer_text(&name) : "_", suffix);
}

static const char *group_of(struct probe_target *target, const struct probe_request *request,
			    const struct probe_site *site)
{
	struct arena *arena = &target->arena;

	if (request->group)
		return request->group;
	if (site->marker)
		return event_name(arena, arena_printf(arena, "sdt_%s", site->marker->provider), "");
	if (target->kind != TARGET_PROGRAM)
		return "probe";

	const char *whole = arena_printf(arena, "probe_%s", path_base_name(target->file));

	return arena_text(arena, whole, MIN(identifier_length(whole), LONGEST_EVENT_NAME));
}

static const char *event_of(struct probe_target *target, const struct probe_request *request,
			    const struct probe_site *site)
{
	const struct probe_point *point = &request->point;
	struct arena *arena = &target->arena;

	if (request->event)
		return request->event;
	if (site->marker)
		return event_name(arena, site->marker->name, "");
	if (point->kind == POINT_ADDRESS)
		return arena_printf(arena, "abs_%" PRIx64, point->number);

	const char *stem = point->function && !has_wildcard(point->function) ? point->function
			   : site->function ? readable_name(target, site->function)
					    : "unnamed";

	if (point->kind == POINT_LINE && point->function && point->number)
		return event_name(arena, stem, arena_printf(arena, "_L%" PRIu64, point->number));
	return event_name(arena, stem, point->kind == POINT_RETURN ? "__return" : "");
}

static struct error *place_in_program(struct probe_target *target, const struct probe_site *site,
				      struct probe_definition *definition)
{
	const struct elf_file *image = target->binary->image;
	const u64 address = breakpoint_address(target, site->address);

	TRY(check_uprobe_address(target, address));
	if (!elf_address_to_offset(image, address, &definition->offset))
		return error_new("%s holds nothing at address 0x%" PRIx64, image->path,
				 site->address);
	if (site->marker && site->marker->semaphore &&
	    !elf_address_to_offset(image, site->marker->semaphore, &definition->semaphore))
		return error_new("%s does not hold the marker's semaphore", image->path);
	return NULL;
}

static struct error *place_in_kernel(struct probe_target *target, const struct probe_site *site,
				     struct probe_definition *definition)
{
	const struct symbol_entry *base = NULL;

	/* A loaded module may have the same name. Only a name leads to a local entry. */
	if (target->kind == TARGET_KERNEL && target->is_running &&
	    !(target->arch && target->arch->has_local_entries))
		base = kernel_text_symbol(target);
	if (!base || base->start > site->address)
		base = probe_symbol_for_kernel(target, site->address, site->function);
	if (!base || base->start > site->address)
		return error_new("no symbol with a name of its own comes before address 0x%" PRIx64,
				 site->address);
	definition->symbol = base->name;
	definition->offset = breakpoint_address(target, site->address) - base->start;
	return NULL;
}

/* Why the kernel would refuse the site, or NULL. `blacklist` may be NULL. */
static const char *kernel_objection(const struct probe_target *target,
				    const struct probe_site *site, const char *blacklist)
{
	const struct elf_section *section = probe_section_at(target, site->address);
	const struct symbol_entry *symbol = probe_symbol_at(target, site->address, NULL);

	if (!symbol)
		return "code that another definition has replaced";
	if (target->is_running && section &&
	    (starts_with(section->name, ".init") ||
	     (target->kind == TARGET_KERNEL && starts_with(section->name, ".exit"))))
		return "start-up code, which the kernel has freed";

	AUTO_FREE char *line = target->kind == TARGET_KERNEL
				       ? xasprintf("\t%s\n", symbol->name)
				       : xasprintf("\t%s [%s]\n", symbol->name, target->file);

	return blacklist && strstr(blacklist, line) ? "code on the kernel's kprobe blacklist"
						    : NULL;
}

/* For the caller to free; NULL if it cannot be read. */
static char *read_blacklist(void)
{
	AUTO_FREE char *debugfs = mount_point_of("debugfs", NULL);
	AUTO_FREE char *text = debugfs ? kernel_file_text("%s/kprobes/blacklist", debugfs) : NULL;

	return text ? xasprintf("%s\n", text) : NULL;
}

static struct error *drop_refused_sites(const struct probe_target *target, const char *text,
					site_list *sites)
{
	AUTO_FREE char *blacklist = target->is_running ? read_blacklist() : NULL;
	const char *objection = NULL;
	size_t kept = 0;

	vec_for_each(site, sites) {
		const char *own = kernel_objection(target, site, blacklist);

		if (own)
			objection = own;
		else
			sites->items[kept++] = *site;
	}
	if (!kept)
		return error_new("it is in %s", objection);
	if (objection)
		warnings_add(target->warnings,
			     "%s: %zu of %zu places are left out, such as one in %s", text,
			     sites->count - kept, sites->count, objection);
	sites->count = kept;
	return NULL;
}

/* Names and paths come from files, and must not end a word or a line of the kernel's. */
static struct error *check_text(const struct probe_definition *definition)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	definition_write_place(definition, &text);

	size_t place_length = text.size;

	buffer_string(&text, definition->arguments);
	for (size_t i = 0; i < text.size; i++) {
		u8 c = text.data[i];

		if (c < ' ' || c == 0x7f || c == '#' || (c == ' ' && i < place_length))
			return error_new(
				"the kernel takes no blank, control character or '#' in '%s'",
				buffer_text(&text));
	}
	text.size = 0;
	definition_write(definition, &text);
	if (text.size > LONGEST_DEFINITION)
		return error_new(
			"its definition is longer than the kernel's limit of %d characters",
			LONGEST_DEFINITION);
	return NULL;
}

static const char *where_of(struct probe_target *target, const struct probe_request *request,
			    const struct probe_site *site)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (site->marker)
		buffer_printf(&text, "%%%s", site->marker->name);
	else if (request->point.function && has_wildcard(request->point.function) && site->function)
		buffer_printf(&text, "%s, for %s", readable_name(target, site->function),
			      request->point.text);
	else
		buffer_string(&text, request->point.text);
	if (target->kind != TARGET_KERNEL)
		buffer_printf(&text, " in %s", target->file);
	for (size_t i = 0; i < request->argument_count; i++)
		buffer_printf(&text, "%s %s", i ? "" : " with", request->arguments[i].text);
	return arena_strdup(&target->arena, buffer_text(&text));
}

static struct error *define_event(struct probe_target *target, const struct probe_request *request,
				  const site_list *sites, struct probe_definition common,
				  definition_list *definitions)
{
	AUTO_FREE const char **arguments = xcalloc(sites->count, sizeof(*arguments));

	TRY(arguments_for_sites(target, request, sites, arguments));
	for (size_t i = 0; i < sites->count; i++) {
		const struct probe_site *site = &sites->items[i];
		struct probe_definition definition = common;

		definition.arguments = arguments[i];
		definition.where = where_of(target, request, site);
		TRY(target->kind == TARGET_PROGRAM ? place_in_program(target, site, &definition)
						   : place_in_kernel(target, site, &definition));
		TRY(check_text(&definition));
		vec_push(definitions, definition);
	}
	return NULL;
}

/* Two probes of one command may come to the same name, as f and f+4 do. */
static void avoid_earlier_names(struct arena *arena, const definition_list *definitions,
				struct probe_definition *definition)
{
	const char *stem = definition->event;
	unsigned suffix = 0;

	for (size_t i = 0; i < definitions->count;) {
		if (is_same_event(&definitions->items[i++], definition)) {
			definition->event = arena_printf(arena, "%.*s_%u", LONGEST_MADE_UP_NAME,
							 stem, ++suffix);
			i = 0;
		}
	}
}

static bool has_address(const site_list *sites, u64 address)
{
	vec_for_each(site, sites)
		if (site->address == address)
			return true;
	return false;
}

static struct error *define_events(struct probe_target *target, const struct probe_request *request,
				   const site_list *sites, definition_list *definitions)
{
	AUTO_FREE struct probe_definition *named = xcalloc(sites->count, sizeof(*named));
	const char *function = request->point.function;

	for (size_t i = 0; i < sites->count; i++)
		named[i] = (struct probe_definition){
			.is_return = request->point.kind == POINT_RETURN,
			.group = group_of(target, request, &sites->items[i]),
			.event = event_of(target, request, &sites->items[i]),
			.kind = target->kind,
			.file = target->file,
			.build_id = target->build_id,
			.may_be_renamed = function && has_wildcard(function) && !request->event,
		};
	for (size_t i = 0; i < sites->count; i++) {
		AUTO_FREE site_list own = { 0 };
		struct probe_definition common = named[i];

		if (!is_first_of_event(&(definition_list){ named, sites->count }, &named[i]))
			continue;
		for (size_t j = i; j < sites->count; j++)
			if (is_same_event(&named[i], &named[j]) &&
			    !has_address(&own, sites->items[j].address))
				vec_push(&own, sites->items[j]);
		avoid_earlier_names(&target->arena, definitions, &common);
		TRY(define_event(target, request, &own, common, definitions));
	}
	return NULL;
}

static struct error *resolve(struct probe_target *target, const struct probe_request *request,
			     definition_list *definitions)
{
	AUTO_FREE site_list sites = { 0 };
	bool wants_variables = request_wants_variables(request);

	if (wants_variables)
		TRY(probe_target_require_dwarf(target));
	TRY(probe_find_sites(target, &request->point, wants_variables, &sites));
	if (target->kind != TARGET_PROGRAM)
		TRY(drop_refused_sites(target, request->point.text, &sites));
	return define_events(target, request, &sites, definitions);
}

struct error *probe_resolve(struct probe_target *target, const struct probe_request *request,
			    definition_list *definitions)
{
	return error_wrap(resolve(target, request, definitions), "%s", request->point.text);
}
