#include "probe/points/lines.h"

#include <ctype.h>

#include "base/text.h"
#include "base/wildcard.h"

#define MOST_LINES_TO_CLOSING_BRACE 8

/* An address at which a line starts. */
struct stop {
	u64 address;
	u32 view, line;
	const struct entry *function; /* not inlined */
	const struct entry *scope;    /* NULL until it is needed */
};

/* A function, in all its instances, or a file. */
struct listing_subject {
	const char *function, *path;
	u32 origin;
	const struct line_table *lines; /* one that lists `path` */
	VEC(struct stop) stops;
};

typedef VEC(struct listing_subject) subject_list;

/* What one unit's line table has of a subject's file. */
struct own_part {
	bool *is_own_file; /* by file number */
	size_t file_count;
	VEC(const struct line_row *) rows;
};

static void subject_list_free(subject_list *subjects)
{
	vec_for_each(subject, subjects)
		vec_free(&subject->stops);
	vec_free(subjects);
}

/* One file may be spelled in several ways, even within a unit. */
static bool is_same_path(const char *left, const char *right)
{
	return left && right && (!strcmp(left, right) || path_has_ending(left, right));
}

static struct listing_subject *subject_for(subject_list *subjects, struct listing_subject wanted)
{
	vec_for_each(subject, subjects)
		if (subject->origin == wanted.origin && is_same_path(subject->path, wanted.path))
			return subject;
	vec_push(subjects, wanted);
	return &vec_last(subjects);
}

/* Unoptimized code starts several statements in a row on one line, which runs only once. */
static bool continues_line(const struct line_table *lines, const struct line_row *row,
			   const struct entry *function)
{
	return row > lines->rows.items && row[-1].line == row->line && row[-1].file == row->file &&
	       entry_holds(function, row[-1].address) && is_unoptimized(function);
}

static struct own_part own_part_of(const struct listing_subject *subject,
				   const struct line_table *lines)
{
	size_t count = lines->files.files.count;
	struct own_part own = { xcalloc(count + 1, sizeof(*own.is_own_file)), count };

	for (size_t i = 0; i < count; i++)
		own.is_own_file[i] = is_same_path(line_files_path(&lines->files, i), subject->path);
	vec_for_each(row, &lines->rows)
		if (row->file < count && own.is_own_file[row->file] &&
		    row->line >= MAX(subject->origin, 1))
			vec_push(&own.rows, row);
	return own;
}

static void own_part_free(struct own_part *own)
{
	free(own->is_own_file);
	vec_free(&own->rows);
}

/* `within` is an instance of the subject, or else a function of the unit. */
static void add_statements(struct listing_subject *subject, const struct entry *within,
			   const struct own_part *own)
{
	const struct line_table *lines = tree_statements(within->tree);
	const struct entry *function = entry_function(within);

	vec_for_each(each, &own->rows) {
		const struct line_row *row = *each;

		if (entry_holds(within, row->address) && !continues_line(lines, row, function))
			vec_push(&subject->stops,
				 (struct stop){
					 row->address, lines->views.items[row - lines->rows.items],
					 row->line, function, subject->function ? within : NULL });
	}
}

static const struct entry *caller_of(const struct entry *call)
{
	do
		call = entry_parent(call);
	while (call->tag != DW_TAG_subprogram && call->tag != DW_TAG_inlined_subroutine);
	return call;
}

static bool has_stop(const struct listing_subject *subject, size_t from, u32 line,
		     const struct entry *scope)
{
	for (size_t i = from; i < subject->stops.count; i++)
		if (subject->stops.items[i].line == line &&
		    entry_holds(scope, subject->stops.items[i].address))
			return true;
	return false;
}

/* A line with nothing but an inlined call, or a function's heading, may start no statement. */
static void add_calls(struct listing_subject *subject, const struct entry *within,
		      const struct own_part *own, size_t first_stop)
{
	for_each_descendant(call, within) {
		if (call->tag != DW_TAG_inlined_subroutine || !entry_is_instance(call))
			continue;

		u64 file = entry_number(call, DW_AT_call_file);
		u32 line = entry_number(call, DW_AT_call_line);
		const struct entry *caller = caller_of(call);

		if (file < own->file_count && own->is_own_file[file] &&
		    line >= MAX(subject->origin, 1) && !has_stop(subject, first_stop, line, caller))
			vec_push(&subject->stops,
				 (struct stop){ entry_start(call), entry_start_view(call), line,
						entry_function(call), caller });
	}
}

static void add_heading(struct listing_subject *subject, const struct entry *instance,
			size_t first_stop)
{
	u32 line = entry_number(instance, DW_AT_decl_line);

	if (line && !has_stop(subject, first_stop, line, instance))
		vec_push(&subject->stops,
			 (struct stop){ entry_start(instance), entry_start_view(instance), line,
					entry_function(instance), instance });
}

/* The function, among those at the address, that starts closest above the line. */
static const struct entry *scope_of(const struct listing_subject *subject, const struct stop *stop)
{
	const struct entry *best = stop->function;
	u64 best_line = 0;

	for (const struct entry *entry = stop->function;
	     entry <= stop->function + stop->function->descendant_count; entry++) {
		if (!entry_is_instance(entry) || !entry_holds(entry, stop->address))
			continue;

		u64 line = entry_number(entry, DW_AT_decl_line);

		if (line >= best_line && line <= stop->line &&
		    is_same_path(entry_file(entry, DW_AT_decl_file), subject->path)) {
			best = entry;
			best_line = line;
		}
	}
	return best;
}

/* Functions further down in the file may have been inlined into this one. */
static void drop_foreign_stops(struct listing_subject *subject, size_t first_stop)
{
	size_t kept = first_stop;

	for (size_t i = first_stop; i < subject->stops.count; i++) {
		const struct stop *stop = &subject->stops.items[i];

		if (entry_number(scope_of(subject, stop), DW_AT_decl_line) <= subject->origin)
			subject->stops.items[kept++] = *stop;
	}
	subject->stops.count = kept;
}

static void add_instance(const struct entry *instance, subject_list *subjects)
{
	const struct line_table *lines = tree_statements(instance->tree);
	const char *name = entry_name(instance);
	struct listing_subject wanted = { name ? name : "", entry_file(instance, DW_AT_decl_file),
					  entry_number(instance, DW_AT_decl_line), lines };

	if (!wanted.path)
		return;

	struct listing_subject *subject = subject_for(subjects, wanted);
	CLEANUP(own_part_free) struct own_part own = own_part_of(subject, lines);
	size_t first_stop = subject->stops.count;

	add_statements(subject, instance, &own);
	add_calls(subject, instance, &own, first_stop);
	drop_foreign_stops(subject, first_stop);
	add_heading(subject, instance, first_stop);
}

static void add_functions_of_unit(struct listing_subject *subject, const struct entry *root)
{
	CLEANUP(own_part_free)
	struct own_part own = own_part_of(subject, tree_statements(root->tree));

	for_each_descendant(function, root) {
		if (function->tag != DW_TAG_subprogram || !entry_is_instance(function))
			continue;

		size_t first_stop = subject->stops.count;

		add_statements(subject, function, &own);
		add_calls(subject, function, &own, first_stop);
		if (is_same_path(entry_file(function, DW_AT_decl_file), subject->path))
			add_heading(subject, function, first_stop);
	}
}

static void add_unit(const struct entry *root, const char *file, subject_list *subjects)
{
	const struct line_table *lines = tree_statements(root->tree);
	const char *previous = NULL;

	for (size_t i = 0; i < lines->files.files.count; i++) {
		const char *path = line_files_path(&lines->files, i);

		if (!path_has_ending(path, file) || is_same_path(path, previous))
			continue;
		add_functions_of_unit(
			subject_for(subjects, (struct listing_subject){ NULL, path, 0, lines }),
			root);
		previous = path;
	}
}

static struct error *find_subjects(struct probe_target *target, const char *function,
				   const char *file, subject_list *subjects)
{
	TRY(probe_target_require_dwarf(target));
	if (function) {
		AUTO_FREE entry_list instances = { 0 };

		find_instances(target, function, file, SIZE_MAX, &instances);
		vec_for_each(instance, &instances)
			add_instance(*instance, subjects);
		return subjects->count ? NULL : explain_missing_function(target, function, file);
	}

	AUTO_FREE unit_list units = catalog_units_with_file(target->catalog, path_base_name(file));

	vec_for_each(unit, &units) {
		const struct entry *root = catalog_root(target->catalog, *unit);

		if (root)
			add_unit(root, file, subjects);
	}
	return subjects->count ? NULL
			       : error_new("%s has no code from a file %s",
					   probe_target_name(target), file);
}

static void add_site(const struct probe_target *target, const struct listing_subject *subject,
		     const struct stop *stop, site_list *sites)
{
	const struct entry *scope = stop->scope ? stop->scope : scope_of(subject, stop);

	if (scope->tag == DW_TAG_subprogram || !target->settings.skips_inlines)
		vec_push(sites, (struct probe_site){ stop->address, stop->view, scope,
						     entry_name(scope) });
}

static struct error *add_numbered_sites(const struct probe_target *target,
					const subject_list *subjects, u64 number, site_list *sites)
{
	u64 nearest = UINT32_MAX * UINT64_C(4);

	vec_for_each(subject, subjects) {
		vec_for_each(stop, &subject->stops) {
			u64 own = stop->line - subject->origin;

			if (own == number)
				add_site(target, subject, stop, sites);
			else if (llabs((s64)(own - number)) < llabs((s64)(nearest - number)))
				nearest = own;
		}
	}
	if (sites->count)
		return NULL;
	if (nearest > UINT32_MAX)
		return error_new("no code was made from it");
	return error_new("no code starts at that line; the nearest is %" PRIu64
			 ", and -L numbers all that can be probed",
			 nearest);
}

/* The caller frees it. */
static char *without_blanks(struct bytes text)
{
	char *packed = xcalloc(text.size + 1, 1), *out = packed;

	for (size_t i = 0; i < text.size; i++)
		if (!isspace(text.data[i]))
			*out++ = (char)text.data[i];
	return packed;
}

static bool line_matches(const struct source_file *source, u32 number, const char *pattern)
{
	struct bytes line;

	if (!source_file_line(source, number, &line))
		return false;

	AUTO_FREE char *packed = without_blanks(line);

	return wildcard_matches(pattern, packed);
}

static struct error *add_matching_sites(struct probe_target *target, const subject_list *subjects,
					const char *text, site_list *sites)
{
	/* Quotes around the pattern let it have blanks. */
	bool is_quoted = strlen(text) > 1 && *text == '"' && ends_with(text, "\"");
	AUTO_FREE char *pattern = without_blanks(
		(struct bytes){ (const u8 *)text + is_quoted, strlen(text) - 2 * is_quoted });

	vec_for_each(subject, subjects) {
		const struct source_file *source;

		TRY(probe_target_source(target, subject->lines, subject->path, &source));
		vec_for_each(stop, &subject->stops)
			if (line_matches(source, stop->line, pattern))
				add_site(target, subject, stop, sites);
	}
	return sites->count
		       ? NULL
		       : error_new("no line with code matches; the pattern must match the whole "
				   "line, apart from blanks");
}

struct error *find_line_sites(struct probe_target *target, const struct probe_point *point,
			      site_list *sites)
{
	CLEANUP(subject_list_free) subject_list subjects = { 0 };

	TRY(find_subjects(target, point->function, point->file, &subjects));
	return point->kind == POINT_LINE
		       ? add_numbered_sites(target, &subjects, point->number, sites)
		       : add_matching_sites(target, &subjects, point->pattern, sites);
}

/* DWARF does not say where a function ends. A brace at the margin does, in most styles. */
static u32 end_of_function(const struct source_file *source, u32 last_with_code)
{
	struct bytes line;

	for (u32 number = last_with_code; number - last_with_code <= MOST_LINES_TO_CLOSING_BRACE &&
					  source_file_line(source, number, &line);
	     number++) {
		if (line.size && line.data[0] == '}')
			return number;
		if (line.size && (isalpha(line.data[0]) || line.data[0] == '_') &&
		    line.data[line.size - 1] != ':')
			break;
	}
	return last_with_code;
}

static struct error *list_subject(struct probe_target *target,
				  const struct listing_subject *subject,
				  const struct line_request *request, struct line_listing *listing)
{
	TRY(probe_target_source(target, subject->lines, subject->path, &listing->source));

	u64 line_count = listing->source->lines.count, last = (u64)subject->origin + request->last;
	u64 first = MAX((u64)subject->origin + request->first, 1), last_with_code = first;

	if (first > line_count)
		return error_new("%s has only %" PRIu64 " lines", listing->source->path,
				 line_count);
	vec_for_each(stop, &subject->stops) {
		if (stop->line > line_count)
			continue;
		*vec_slot(&listing->has_site, stop->line) = true;
		last_with_code = MAX(last_with_code, stop->line);
	}
	if (subject->function && request->last == UINT32_MAX)
		last = end_of_function(listing->source, last_with_code);
	listing->function = subject->function;
	listing->origin = subject->origin;
	listing->first = first;
	listing->last = MIN(last, line_count);
	return NULL;
}

struct error *probe_list_lines(struct probe_target *target, const struct line_request *request,
			       listing_list *listings)
{
	CLEANUP(subject_list_free) subject_list subjects = { 0 };

	TRY(find_subjects(target, request->function, request->file, &subjects));
	vec_for_each(subject, &subjects)
		TRY(list_subject(target, subject, request, vec_add(listings)));
	return NULL;
}

void listing_list_free(listing_list *listings)
{
	vec_for_each(listing, listings)
		vec_free(&listing->has_site);
	vec_free(listings);
}
