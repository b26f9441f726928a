#include "probe/syntax.h"

#include <ctype.h>

#include "base/text.h"
#include "base/wildcard.h"

#define BLANKS " \t\r\n\v\f"
#define DIGITS "0123456789"
#define USER_SUFFIX "@user"
#define MARKER_GROUP_PREFIX "sdt_"

size_t identifier_length(const char *text)
{
	size_t length = 0;

	while (isalnum((u8)text[length]) || text[length] == '_')
		length++;
	return isdigit((u8)*text) ? 0 : length;
}

struct error *check_probe_name(const char *name, const char *what, size_t longest)
{
	if (!*name || name[identifier_length(name)])
		return error_new("'%s' cannot name %s: use letters, digits and _, as in C", name,
				 what);
	if (strlen(name) > longest)
		return error_new("'%s' cannot name %s: the kernel allows %zu characters", name,
				 what, longest);
	return NULL;
}

/* The first of `stops` that is neither quoted, escaped nor part of "::"; else the end. */
static const char *find_unquoted(const char *at, const char *stops)
{
	for (bool is_quoted = false; *at; at++) {
		if (*at == '"')
			is_quoted = !is_quoted;
		else if ((*at == '\\' && at[1]) || starts_with(at, "::"))
			at++;
		else if (!is_quoted && strchr(stops, *at))
			break;
	}
	return at;
}

/* Takes the text up to one of `stops`, without its quotes and escapes. */
static const char *take_name(const char **at, const char *stops, struct arena *arena)
{
	const char *end = find_unquoted(*at, stops);
	char *name = arena_alloc(arena, (size_t)(end - *at) + 1), *out = name;

	for (const char *in = *at; in < end; in++) {
		if (*in == '\\' && in + 1 < end)
			*out++ = *++in;
		else if (*in != '"')
			*out++ = *in;
	}
	*at = end;
	return name;
}

static struct error *take_number(const char **at, const char *stops, const char *what, u64 *number)
{
	AUTO_FREE char *text = xstrndup(*at, strcspn(*at, stops));

	*at += strlen(text);
	if (!text_to_u64(text, number) || *number > INT32_MAX)
		return error_new("'%s' is not %s", text, what);
	return NULL;
}

/* FUNCTION, FUNCTION@FILE or FILE. Only a dot tells a file, and only where a line must follow. */
static struct error *take_subject(const char **at, bool is_for_lines, struct arena *arena,
				  const char **function, const char **file)
{
	const char *name = take_name(at, "@:+%;", arena);

	if (**at == '@') {
		++*at;
		*function = *name ? name : NULL;
		*file = take_name(at, is_for_lines ? ":" : ":+%;", arena);
		return **file ? NULL : error_new("a file must follow '@'");
	}
	if (!*name)
		return error_new("a function or a file must come first");
	if (strpbrk(name, "./") && (is_for_lines || **at == ':' || **at == ';'))
		*file = name;
	else
		*function = name;
	return NULL;
}

static struct error *take_suffix(const char **at, struct arena *arena, struct probe_point *point)
{
	char mark = *(*at)++;

	if (point->kind != POINT_ENTRY)
		return error_new("give only one of +OFFSET, :LINE, ;PATTERN and %%return");
	switch (mark) {
	case '+':
		point->kind = POINT_OFFSET;
		return take_number(at, "@:+%;", "an offset", &point->number);
	case ':':
		point->kind = POINT_LINE;
		return take_number(at, "@:+%;", "a line number", &point->number);
	case ';':
		point->kind = POINT_PATTERN;
		point->pattern = *at;
		*at += strlen(*at);
		return *point->pattern ? NULL : error_new("a pattern must follow ';'");
	default:
		point->kind = POINT_RETURN;
		return strcmp(take_name(at, "@:+%;", arena), "return")
			       ? error_new("only 'return' can follow '%%'")
			       : NULL;
	}
}

static struct error *parse_marker(const char *at, struct arena *arena, struct probe_point *point)
{
	point->kind = POINT_MARKER;
	at += *at == '%';
	point->function = take_name(&at, ":", arena);
	if (*at) {
		point->file = point->function;
		point->function = at + 1;
		if (starts_with(point->file, MARKER_GROUP_PREFIX))
			point->file += strlen(MARKER_GROUP_PREFIX);
	}
	return *point->function ? NULL : error_new("a marker is written %%PROVIDER:NAME");
}

static bool is_marker(const char *text)
{
	const char *colon = strchr(text, ':');

	return *text == '%' ||
	       (starts_with(text, MARKER_GROUP_PREFIX) && colon && !isdigit((u8)colon[1]));
}

static struct error *parse_point(const char *at, struct arena *arena, struct probe_point *point)
{
	point->text = at;
	if (is_marker(at))
		return parse_marker(at, arena, point);
	if (starts_with(at, "0x")) {
		point->kind = POINT_ADDRESS;
		return text_to_u64(at, &point->number) ? NULL : error_new("not an address");
	}
	TRY(take_subject(&at, false, arena, &point->function, &point->file));
	while (*at) {
		if (*at != '@') {
			TRY(take_suffix(&at, arena, point));
			continue;
		}
		at++;
		if (point->file || !*(point->file = take_name(&at, "@:+%;", arena)))
			return error_new("one file must follow '@'");
	}
	if (!point->function && point->kind != POINT_LINE && point->kind != POINT_PATTERN)
		return error_new("a file needs :LINE or ;PATTERN");
	/* Both are the entry, which an inlined call has too. */
	if (point->kind == POINT_OFFSET && !point->number)
		point->kind = POINT_ENTRY;
	return NULL;
}

static struct error *take_event_name(const char **at, struct arena *arena,
				     struct probe_request *request)
{
	if (*find_unquoted(*at, "=;@+%") != '=')
		return NULL;
	request->event = take_name(at, ":=", arena);
	if (*(*at)++ == ':') {
		request->group = request->event;
		request->event = take_name(at, "=", arena);
		*at += **at == '=';
		TRY(check_probe_name(request->group, "a group", LONGEST_EVENT_NAME));
	}
	return check_probe_name(request->event, "an event", LONGEST_EVENT_NAME);
}

static struct error *take_access(const char **at, struct arena *arena, struct access *access)
{
	if (**at == '[') {
		bool is_negative = *++*at == '-';
		u64 index;

		*at += is_negative;
		TRY(take_number(at, "]", "an index", &index));
		if (!**at)
			return error_new("']' is missing");
		++*at;
		*access = (struct access){ ACCESS_INDEX, NULL,
					   is_negative ? -(s64)index : (s64)index };
		return NULL;
	}
	if (**at != '.' && !starts_with(*at, "->"))
		return error_new("only '->', '.' or '[' can stand before '%s'", *at);
	access->kind = **at == '.' ? ACCESS_DOT : ACCESS_ARROW;
	*at += access->kind == ACCESS_DOT ? 1 : 2;

	size_t length = identifier_length(*at);

	access->member = arena_text(arena, *at, length);
	*at += length;
	return length ? NULL : error_new("a member's name is missing");
}

static bool is_cast(const char *cast)
{
	static const char *const types[] = {
		"[usx]",   "[usx]8", "[usx]16", "[usx]32", "[usx]64", "string",
		"ustring", "char",   "symbol",  "symstr",  "%p[dD]",  "b[0-9]*@[0-9]*/[0-9]*"
	};
	size_t length = strcspn(cast, "[");
	AUTO_FREE char *type = xstrndup(cast, length);
	const char *count = cast + length;

	if (*count &&
	    (!isdigit((u8)count[1]) || strcmp(count + 1 + strspn(count + 1, DIGITS), "]")))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (wildcard_matches(types[i], type))
			return length > 1 || !*count;
	return false;
}

/* As in perf: the last member, else the variable, with its cast if it is all there is. */
static const char *default_name(const struct probe_argument *argument, struct arena *arena)
{
	const char *name = argument->variable;

	for (size_t i = 0; i < argument->access_count; i++)
		if (argument->accesses[i].member)
			name = argument->accesses[i].member;
	if (!argument->access_count && argument->cast)
		name = arena_printf(arena, "%s_%.*s", name, (int)identifier_length(argument->cast),
				    argument->cast);
	return arena_text(arena, name, MIN(strlen(name), LONGEST_ARGUMENT_NAME));
}

static bool cut_user_suffix(char *text)
{
	if (!ends_with(text, USER_SUFFIX))
		return false;
	text[strlen(text) - strlen(USER_SUFFIX)] = 0;
	return true;
}

static struct error *parse_variable(char *text, struct arena *arena,
				    struct probe_argument *argument)
{
	argument->is_in_user_memory = cut_user_suffix(text);

	char *colon = strchr(text, ':');

	if (colon) {
		*colon = 0;
		argument->cast = colon + 1;
		argument->is_in_user_memory |= cut_user_suffix(text);
		if (!is_cast(argument->cast))
			return error_new(
				"'%s' is not a type: use u8 to u64, s8 to s64, x8 to x64, u, s, "
				"x, char, string, ustring, symbol or bWIDTH@SHIFT/SIZE",
				argument->cast);
	}

	size_t length = identifier_length(text);
	/* Each access takes two characters or more. */
	struct access *accesses = arena_alloc(arena, (strlen(text) / 2 + 1) * sizeof(*accesses));

	if (!length)
		return error_new("a variable's name is missing");
	argument->variable = arena_text(arena, text, length);
	argument->accesses = accesses;
	for (const char *at = text + length; *at;)
		TRY(take_access(&at, arena, &accesses[argument->access_count++]));
	if (!argument->name)
		argument->name = default_name(argument, arena);
	return NULL;
}

static struct error *parse_argument(const char *word, const struct probe_point *point,
				    struct arena *arena, struct probe_argument *argument)
{
	char *text = arena_strdup(arena, word), *equals = strchr(text, '=');

	argument->text = word;
	if (strchr(word, '#'))
		return error_new("the kernel takes '#' for the start of a comment");
	if (equals && *text != '\\') {
		*equals = 0;
		argument->name = text;
		text = equals + 1;
		TRY(check_probe_name(argument->name, "an argument", LONGEST_ARGUMENT_NAME));
	}
	if (!strcmp(text, "$params") || !strcmp(text, "$vars")) {
		argument->kind = text[1] == 'p' ? ARGUMENT_PARAMETERS : ARGUMENT_ALL_VARIABLES;
		if (argument->name)
			return error_new("it stands for several variables, so it takes no name");
	} else if (*text && strchr("%@$+-\\", *text)) {
		argument->kind = ARGUMENT_RAW;
		return strstr(text, "$retval") && point->kind != POINT_RETURN
			       ? error_new("only a %%return probe has a return value")
			       : NULL;
	} else {
		TRY(parse_variable(text, arena, argument));
	}
	if (point->kind == POINT_RETURN)
		return error_new("a function's variables are gone when it returns; "
				 "use $retval, or probe its last line");
	return NULL;
}

static struct error *parse_arguments(const char *at, struct arena *arena,
				     struct probe_request *request)
{
	struct probe_argument *arguments =
		arena_alloc(arena, MOST_PROBE_ARGUMENTS * sizeof(*arguments));

	request->arguments = arguments;
	while (*(at += strspn(at, BLANKS))) {
		const char *word = arena_text(arena, at, strcspn(at, BLANKS));

		if (request->argument_count == MOST_PROBE_ARGUMENTS)
			return error_new("the kernel allows %d arguments", MOST_PROBE_ARGUMENTS);
		TRY(error_wrap(parse_argument(word, &request->point, arena,
					      &arguments[request->argument_count++]),
			       "%s", word));
		at += strlen(word);
	}
	return NULL;
}

struct error *probe_request_parse(const char *text, struct arena *arena,
				  struct probe_request *request)
{
	*request = (struct probe_request){ 0 };
	if (strlen(text) > LONGEST_DEFINITION)
		return error_new("a probe is longer than the limit of %d characters",
				 LONGEST_DEFINITION);
	text += strspn(text, BLANKS);
	if (!*text)
		return error_new("a probe is empty");

	const char *end = find_unquoted(text, BLANKS);
	const char *word = arena_text(arena, text, (size_t)(end - text)), *at = word;

	TRY(error_wrap(take_event_name(&at, arena, request), "%s", word));
	TRY(error_wrap(parse_point(at, arena, &request->point), "%s", word));
	return parse_arguments(end, arena, request);
}

static struct error *parse_line_range(const char *at, struct arena *arena,
				      struct line_request *request)
{
	u64 first, second;

	TRY(take_subject(&at, true, arena, &request->function, &request->file));
	if (!*at)
		return NULL;
	if (*at++ != ':')
		return error_new("only :FIRST, :FIRST-LAST or :FIRST+COUNT can follow the name");
	TRY(take_number(&at, "+-", "a line number", &first));
	request->first = first;
	if (!*at)
		return NULL;

	bool is_count = *at++ == '+';

	TRY(take_number(&at, "", is_count ? "a number of lines" : "a line number", &second));
	if (is_count ? !second : second < first)
		return error_new("the range has no lines");
	request->last = is_count ? first + second - 1 : second;
	return NULL;
}

struct error *line_request_parse(const char *text, struct arena *arena,
				 struct line_request *request)
{
	*request = (struct line_request){ .last = UINT32_MAX };
	return error_wrap(parse_line_range(text, arena, request), "%s", text);
}
