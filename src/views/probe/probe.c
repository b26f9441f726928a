#include "views/probe/probe.h"

#include "base/text.h"
#include "probe/points/markers.h"
#include "probe/points/variables.h"
#include "probe/symbols.h"

#define NUMBER_WIDTH 7
#define EVENT_WIDTH 20

static void print_source_text(struct bytes line, struct buffer *out)
{
	for (const u8 *tab; line.size && (tab = memchr(line.data, '\t', line.size));) {
		size_t length = (size_t)(tab - line.data);

		buffer_untrusted(out, (const char *)line.data, length);
		buffer_char(out, '\t');
		line = (struct bytes){ tab + 1, line.size - length - 1 };
	}
	buffer_untrusted(out, (const char *)line.data, line.size);
}

static void print_listing(const struct line_listing *listing, struct buffer *out)
{
	struct bytes line;

	buffer_char(out, '<');
	if (listing->function) {
		buffer_name(out, listing->function, 0);
		buffer_char(out, '@');
	}
	buffer_name(out, listing->source->path, 0);
	buffer_printf(out, ":%u>\n", listing->first - listing->origin);
	for (u32 number = listing->first;
	     number <= listing->last && source_file_line(listing->source, number, &line);
	     number++) {
		if (number < listing->has_site.count && listing->has_site.items[number])
			buffer_unsigned(out, number - listing->origin, NUMBER_WIDTH);
		else
			buffer_repeat(out, ' ', NUMBER_WIDTH);
		buffer_string(out, "  ");
		print_source_text(line, out);
		buffer_char(out, '\n');
	}
}

void print_line_listings(const listing_list *listings, struct buffer *out)
{
	vec_for_each(listing, listings) {
		buffer_string(out, listing == listings->items ? "" : "\n");
		print_listing(listing, out);
	}
}

/* Sorts and frees `lines`, and prints each once. */
static void print_sorted(string_list *lines, const char *indent, struct buffer *out)
{
	vec_sort(lines, compare_strings);
	vec_for_each(line, lines) {
		if (line > lines->items && !strcmp(*line, line[-1]))
			continue;
		buffer_string(out, indent);
		print_source_text(bytes_of(*line), out);
		buffer_char(out, '\n');
	}
	vec_free(lines);
}

static void print_ranges(struct probe_target *target, const struct probe_site *site,
			 const struct entry *variable, struct buffer *out)
{
	const struct symbol_entry *open = NULL;
	AUTO_FREE range_list ranges = { 0 };

	variable_ranges(site, variable, &ranges);
	vec_for_each(range, &ranges) {
		const struct symbol_entry *symbol =
			probe_symbol_at(target, range->start, site->function);

		if (!symbol)
			continue;
		if (symbol == open)
			buffer_char(out, ',');
		else
			buffer_printf(out, "%s@<%s+[", open ? "]> " : "\t",
				      readable_name(target, symbol->name));
		buffer_printf(out, "%" PRIu64 "-%" PRIu64, range->start - symbol->start,
			      range->end - symbol->start);
		open = symbol;
	}
	buffer_string(out, open ? "]>" : "");
}

static void print_site_variables(struct probe_target *target, const struct probe_site *site,
				 const struct variable_view *view, struct buffer *out)
{
	AUTO_FREE entry_list variables = { 0 };
	string_list lines = { 0 };

	variables_in_scope(site, view->shows_globals ? REACH_GLOBALS : REACH_LOCALS, &variables);
	vec_for_each(variable, &variables) {
		CLEANUP(buffer_free) struct buffer line = { 0 };
		const char *name = entry_name(*variable);

		if (!name_filter_passes(view->filter, name))
			continue;

		bool is_available = variable_is_available(target, site, *variable);

		if (view->shows_ranges)
			buffer_string(&line, is_available ? "[VAL]\t" : "[INV]\t");
		else if (!is_available)
			continue;
		write_type_name(*variable, &line);
		buffer_printf(&line, "\t%s", name);
		if (view->shows_ranges)
			print_ranges(target, site, *variable, &line);
		vec_push(&lines, arena_strdup(&target->arena, buffer_text(&line)));
	}
	if (!lines.count)
		buffer_string(out, "\t\t(none)\n");
	print_sorted(&lines, "\t\t", out);
}

void print_variables(struct probe_target *target, const struct probe_point *point,
		     const site_list *sites, const struct variable_view *view, struct buffer *out)
{
	buffer_string(out, "Available variables at ");
	buffer_name(out, point->text, 0);
	buffer_char(out, '\n');
	vec_for_each(site, sites) {
		const struct symbol_entry *symbol =
			probe_symbol_at(target, site->address, site->function);

		buffer_string(out, "\t@<");
		if (symbol) {
			buffer_name(out, readable_name(target, symbol->name), 0);
			buffer_printf(out, "+%" PRIu64 ">\n", site->address - symbol->start);
		} else {
			buffer_printf(out, "0x%" PRIx64 ">\n", site->address);
		}
		print_site_variables(target, site, view, out);
	}
}

void print_functions(struct probe_target *target, const struct name_filter *filter,
		     struct buffer *out)
{
	string_list names = { 0 };

	vec_for_each(symbol, &target->symbols.table.entries) {
		const char *name = readable_name(target, symbol->name);

		if (name_filter_passes(filter, name) && is_function_symbol(target, symbol))
			vec_push(&names, name);
	}
	print_sorted(&names, "", out);
}

struct error *print_markers(struct probe_target *target, const struct name_filter *filter,
			    struct buffer *out)
{
	AUTO_FREE marker_list markers = { 0 };
	string_list names = { 0 };
	struct error *error = read_markers(target, &markers);

	vec_for_each(marker, &markers) {
		const char *name = arena_printf(&target->arena, "%%sdt_%s:%s", (*marker)->provider,
						(*marker)->name);

		if (name_filter_passes(filter, name))
			vec_push(&names, name);
	}
	print_sorted(&names, "", out);
	return error;
}

void print_events(const definition_list *definitions, struct buffer *out)
{
	vec_for_each(definition, definitions) {
		AUTO_FREE char *name = xasprintf("%s:%s", definition->group, definition->event);

		buffer_string(out, "  ");
		buffer_name(out, name, -EVENT_WIDTH);
		buffer_string(out, " (on ");
		buffer_name(out, definition->where, 0);
		buffer_string(out, ")\n");
	}
}

void print_added_events(const definition_list *definitions, bool is_dry_run, struct buffer *out)
{
	const struct probe_definition *last = &vec_last(definitions);

	buffer_printf(out, "%s new event%s:\n", is_dry_run ? "Would add" : "Added",
		      definitions->count > 1 ? "s" : "");
	print_events(definitions, out);
	if (!is_dry_run)
		buffer_printf(out, "\nTo record it:\n\n\tafar record -e %s:%s -a sleep 1\n\n",
			      last->group, last->event);
}

struct error *print_boot_configuration(const definition_list *definitions, struct buffer *out)
{
	vec_for_each(definition, definitions) {
		if (definition->kind == TARGET_PROGRAM)
			return error_new("--bootconfig: the boot configuration has no uprobes");
		if (is_first_of_event(definitions, definition))
			buffer_printf(out, "%sftrace.event.kprobes.%s.probes = '",
				      out->size ? "\n" : "", definition->event);
		else
			buffer_string(out, ", '");
		definition_write_place(definition, out);
		buffer_printf(out, "%s%s'", definition->is_return ? "%return" : "",
			      definition->arguments);
	}
	buffer_char(out, '\n');
	return NULL;
}
