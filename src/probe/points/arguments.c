#include "probe/points/arguments.h"

#include "base/text.h"
#include "probe/points/markers.h"
#include "probe/points/variables.h"

/* All sites of an event need the same fields, so perf puts this in one that has no value. */
#define UNKNOWN_VALUE "0xdeade12d"
/* The kernel cannot read there, and records "(fault)". */
#define UNKNOWN_MEMORY "+0(\\0)"

struct argument_builder {
	struct probe_target *target;
	const struct probe_request *request;
	const site_list *sites;
	struct buffer *texts;
	struct interner names;
	size_t field_count;
};

/* One argument at one site. */
struct cell {
	const char *fetch; /* NULL if it cannot be had */
	const char *type;
};

bool request_wants_variables(const struct probe_request *request)
{
	for (size_t i = 0; i < request->argument_count; i++)
		if (request->arguments[i].kind != ARGUMENT_RAW)
			return true;
	return false;
}

/* a->len and b->len cannot both be called len. */
static const char *unique_name(struct argument_builder *builder, const char *wanted)
{
	struct arena *arena = &builder->target->arena;
	char *name = arena_text(arena, wanted, MIN(strlen(wanted), LONGEST_ARGUMENT_NAME));

	for (char *at = name; *(at += identifier_length(at));)
		*at = '_';

	const char *stem = name;

	for (unsigned suffix = 1;
	     interner_find(&builder->names, name, strlen(name)) != INTERNER_ABSENT; suffix++)
		name = arena_printf(arena, "%.*s_%u", LONGEST_ARGUMENT_NAME - 4, stem, suffix);
	return interner_string(&builder->names, name);
}

static struct error *build_cell(struct probe_target *target, const struct probe_site *site,
				const struct probe_argument *argument, struct cell *cell)
{
	CLEANUP(buffer_free) struct buffer fetch = { 0 };
	CLEANUP(buffer_free) struct buffer type = { 0 };
	const struct entry *variable = variable_named(site, argument->variable);
	struct object object;

	if (!site->scope)
		return error_new("the debug information does not describe the code there");
	if (!variable)
		return error_new("no variable %s is in scope; -V lists those that are",
				 argument->variable);
	TRY(variable_object(target, site, variable, argument->accesses, argument->access_count,
			    &object));
	TRY(object_write_type(&object, argument->cast, &type));
	if (argument->is_in_user_memory && !object.fetch.is_address)
		return error_new("@user is for what a pointer leads to, and this is not in memory");
	TRY(fetch_write(target, site, object.fetch, argument->is_in_user_memory, &fetch));
	*cell = (struct cell){ arena_strdup(&target->arena, buffer_text(&fetch)),
			       arena_strdup(&target->arena, buffer_text(&type)) };
	return NULL;
}

static void add_column(struct argument_builder *builder, const char *wanted_name,
		       const struct cell *cells, const char *type)
{
	const char *name = unique_name(builder, wanted_name);
	bool is_in_memory = strstr(type, "string") || strchr(type, '[');
	size_t unknown = 0;

	for (size_t i = 0; i < builder->sites->count; i++) {
		bool is_known = cells[i].fetch && !strcmp(cells[i].type, type);

		unknown += !is_known;
		buffer_printf(&builder->texts[i], " %s=%s%s", name,
			      is_known       ? cells[i].fetch
			      : is_in_memory ? UNKNOWN_MEMORY
					     : "\\" UNKNOWN_VALUE,
			      type);
	}
	builder->field_count++;
	if (unknown)
		warnings_add(builder->target->warnings,
			     "%s: %s cannot be had at %zu of %zu places, which record %s",
			     builder->request->point.text, name, unknown, builder->sites->count,
			     is_in_memory ? "a fault" : UNKNOWN_VALUE);
}

/* An error only if no site has it. */
static struct error *add_variable(struct argument_builder *builder,
				  const struct probe_argument *argument)
{
	AUTO_FREE struct cell *cells = xcalloc(builder->sites->count, sizeof(*cells));
	struct error *first_error = NULL;
	const char *type = NULL;

	for (size_t i = 0; i < builder->sites->count; i++) {
		struct error *error =
			build_cell(builder->target, &builder->sites->items[i], argument, &cells[i]);

		if (!type)
			type = cells[i].type;
		first_error = error_first(first_error, error);
	}
	if (!type)
		return error_wrap(first_error, "%s", argument->text);
	error_free(first_error);
	add_column(builder, argument->name, cells, type);
	return NULL;
}

static void add_all_variables(struct argument_builder *builder, enum variable_reach reach)
{
	CLEANUP(interner_free) struct interner names = { 0 };

	vec_for_each(site, builder->sites) {
		AUTO_FREE entry_list variables = { 0 };

		variables_in_scope(site, reach, &variables);
		vec_for_each(variable, &variables)
			interner_string(&names, entry_name(*variable));
	}
	vec_for_each(key, &names.keys) {
		const char *name = (const char *)key->data;
		struct error *error = add_variable(
			builder,
			&(struct probe_argument){ .text = name, .name = name, .variable = name });

		/* Most local variables have no value at a given site, so that is no warning. */
		warnings_add_error(reach == REACH_PARAMETERS ? builder->target->warnings : NULL,
				   error_wrap(error, "%s: $params leaves out a parameter",
					      builder->request->point.text));
	}
}

static void add_marker_arguments(struct argument_builder *builder)
{
	AUTO_FREE struct cell *cells = xcalloc(builder->sites->count, sizeof(*cells));

	for (size_t index = 0; index < builder->sites->items[0].marker->operand_count; index++) {
		AUTO_FREE char *name = xasprintf("arg%zu", index + 1);
		const char *type = NULL;

		for (size_t i = 0; i < builder->sites->count; i++) {
			cells[i].fetch = marker_operand(builder->target, &builder->sites->items[i],
							index, &cells[i].type);
			if (!type && cells[i].fetch)
				type = cells[i].type;
		}
		if (type)
			add_column(builder, name, cells, type);
		else
			warnings_add(builder->target->warnings,
				     "%s: %s is left out, as the kernel cannot fetch %s",
				     builder->request->point.text, name,
				     builder->sites->items[0].marker->operands[index]);
	}
}

static void write_raw_argument(const struct probe_target *target, const char *text,
			       struct buffer *out)
{
	const char *stand_in =
		target->kind == TARGET_PROGRAM ? target->arch->user_return_value : NULL;
	const char *at = stand_in ? strstr(text, "$retval") : NULL;

	if (at)
		buffer_printf(out, " %.*s%s%s", (int)(at - text), text, stand_in,
			      at + strlen("$retval"));
	else
		buffer_printf(out, " %s", text);
}

static struct error *add_argument(struct argument_builder *builder,
				  const struct probe_argument *argument)
{
	switch (argument->kind) {
	case ARGUMENT_VARIABLE:
		return add_variable(builder, argument);
	case ARGUMENT_RAW:
		if (argument->name)
			interner_string(&builder->names, argument->name);
		for (size_t i = 0; i < builder->sites->count; i++)
			write_raw_argument(builder->target, argument->text, &builder->texts[i]);
		builder->field_count++;
		return NULL;
	default:
		add_all_variables(builder, argument->kind == ARGUMENT_PARAMETERS ? REACH_PARAMETERS
										 : REACH_LOCALS);
		return NULL;
	}
}

struct error *arguments_for_sites(struct probe_target *target, const struct probe_request *request,
				  const site_list *sites, const char **texts)
{
	struct argument_builder builder = { target, request, sites,
					    xcalloc(sites->count, sizeof(*builder.texts)) };
	struct error *error = NULL;

	if (request->point.kind == POINT_MARKER)
		add_marker_arguments(&builder);
	for (size_t i = 0; i < request->argument_count && !error; i++)
		error = add_argument(&builder, &request->arguments[i]);
	if (!error && builder.field_count > MOST_PROBE_ARGUMENTS)
		error = error_new("it has %zu arguments, and the kernel allows %d",
				  builder.field_count, MOST_PROBE_ARGUMENTS);
	for (size_t i = 0; i < sites->count; i++) {
		texts[i] = arena_strdup(&target->arena, buffer_text(&builder.texts[i]));
		buffer_free(&builder.texts[i]);
	}
	free(builder.texts);
	interner_free(&builder.names);
	return error;
}
