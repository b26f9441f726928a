#include "probe/definition.h"

#include <ctype.h>

#include "base/text.h"
#include "probe/syntax.h"

#define BUILD_ID_WORD "build-id"
#define KERNEL_NAME "[kernel]"
#define RETURN_SUFFIX "%return"
#define BLANKS " \t"

struct stated_id {
	const char *subject;
	struct build_id id;
};

struct definition_reader {
	struct arena *arena;
	definition_list *definitions;
	VEC(struct stated_id) ids;
};

bool is_same_event(const struct probe_definition *left, const struct probe_definition *right)
{
	return !strcmp(left->event, right->event) && !strcmp(left->group, right->group);
}

bool is_first_of_event(const definition_list *definitions,
		       const struct probe_definition *definition)
{
	for (const struct probe_definition *earlier = definition; earlier > definitions->items;)
		if (is_same_event(--earlier, definition))
			return false;
	return true;
}

void definition_write_place(const struct probe_definition *definition, struct buffer *out)
{
	if (definition->kind != TARGET_KERNEL)
		buffer_printf(out, "%s:", definition->file);
	if (definition->symbol)
		buffer_printf(out, "%s+%" PRIu64, definition->symbol, definition->offset);
	else
		buffer_printf(out, "0x%" PRIx64, definition->offset);
	if (definition->semaphore)
		buffer_printf(out, "(0x%" PRIx64 ")", definition->semaphore);
}

void definition_write(const struct probe_definition *definition, struct buffer *out)
{
	buffer_char(out, definition->is_return ? 'r' : 'p');
	if (definition->most_active)
		buffer_unsigned(out, definition->most_active, 0);
	buffer_printf(out, ":%s/%s ", definition->group, definition->event);
	definition_write_place(definition, out);
	buffer_printf(out, "%s\n", definition->arguments);
}

/* What a build id is stated for: a path, [MODULE] or [kernel]. The caller frees it. */
static char *subject_of(const struct probe_definition *definition)
{
	if (definition->kind == TARGET_MODULE)
		return xasprintf("[%s]", definition->file);
	return xstrdup(definition->kind == TARGET_KERNEL ? KERNEL_NAME : definition->file);
}

void definitions_write(const definition_list *definitions, struct buffer *out)
{
	const struct build_id *stated = &(struct build_id){ 0 };

	vec_for_each(definition, definitions) {
		if (definition->build_id.size && !build_id_equal(stated, &definition->build_id)) {
			AUTO_FREE char *subject = subject_of(definition);

			stated = &definition->build_id;
			buffer_printf(out, "# " BUILD_ID_WORD " %s %s\n",
				      build_id_format(stated).hex, subject);
		}
		definition_write(definition, out);
	}
}

/* Ends the next word with a NUL. "" if there is none. */
static char *take_word(char **at)
{
	char *word = *at + strspn(*at, BLANKS), *end = word + strcspn(word, BLANKS);

	*at = end + (*end != 0);
	*end = 0;
	return word;
}

/* Ends `text` before its last `mark`, and gives what follows that; or NULL. */
static char *cut_at_last(char *text, char mark)
{
	char *found = strrchr(text, mark);

	if (found)
		*found++ = 0;
	return found;
}

static struct error *parse_head(char *word, struct probe_definition *definition)
{
	char *name = cut_at_last(word, ':'), *event = name ? cut_at_last(name, '/') : NULL;
	u64 most_active = 0;

	definition->is_return = *word == 'r';
	if (strcmp(word, "p") && strcmp(word, "r") &&
	    !(definition->is_return && text_to_u64(word + 1, &most_active) &&
	      most_active <= INT32_MAX))
		event = NULL;
	if (!event)
		return error_new("a definition starts with p:GROUP/EVENT or r:GROUP/EVENT, "
				 "as `afar probe -D` prints it");
	definition->most_active = most_active;
	definition->group = name;
	definition->event = event;
	/* The kernel lets a group have dashes. */
	AUTO_FREE char *group = xstrdup(name);

	for (char *dash = group; (dash = strchr(dash, '-'));)
		*dash = '_';
	TRY(check_probe_name(group, "a group", LONGEST_EVENT_NAME));
	return check_probe_name(event, "an event", LONGEST_EVENT_NAME);
}

/* A leading zero means octal to the kernel, which nobody intends. */
static struct error *parse_offset(const char *text, u64 *offset)
{
	if (!text_to_u64(text, offset) || (text[0] == '0' && isdigit((u8)text[1])))
		return error_new("'%s' is not an offset", text);
	return NULL;
}

static void cut_return_suffix(char *text, struct probe_definition *definition)
{
	if (ends_with(text, RETURN_SUFFIX)) {
		text[strlen(text) - strlen(RETURN_SUFFIX)] = 0;
		definition->is_return = true;
	}
}

static struct error *parse_program_place(char *word, struct probe_definition *definition)
{
	char *offset = cut_at_last(word, ':');

	if (!offset)
		return error_new("%s: a colon and an offset must follow the path", word);
	definition->kind = TARGET_PROGRAM;
	definition->file = word;
	if (ends_with(offset, ")") && strchr(offset, '(')) {
		offset[strlen(offset) - 1] = 0;
		TRY(parse_offset(cut_at_last(offset, '('), &definition->semaphore));
	}
	cut_return_suffix(offset, definition);
	return parse_offset(offset, &definition->offset);
}

static struct error *parse_kernel_place(char *word, struct probe_definition *definition)
{
	cut_return_suffix(word, definition);
	definition->file = "";
	if (isdigit((u8)*word) && !strchr(word, ':'))
		return parse_offset(word, &definition->offset);

	char *offset = cut_at_last(word, '+'), *symbol = cut_at_last(word, ':');

	definition->symbol = symbol ? symbol : word;
	if (symbol) {
		definition->kind = TARGET_MODULE;
		definition->file = word;
	}
	if (!*word || !*definition->symbol)
		return error_new("the place to probe is missing");
	return offset ? parse_offset(offset, &definition->offset) : NULL;
}

static struct error *parse_definition(struct definition_reader *reader, char *at)
{
	CLEANUP(buffer_free) struct buffer arguments = { 0 };
	struct probe_definition definition = { 0 };

	TRY(parse_head(take_word(&at), &definition));

	char *word = take_word(&at);

	TRY(strchr(word, '/') ? parse_program_place(word, &definition)
			      : parse_kernel_place(word, &definition));
	while (*(word = take_word(&at)))
		buffer_printf(&arguments, " %s", word);
	definition.arguments = arena_strdup(reader->arena, buffer_text(&arguments));

	AUTO_FREE char *subject = subject_of(&definition);

	vec_for_each(stated, &reader->ids)
		if (!strcmp(stated->subject, subject))
			definition.build_id = stated->id;
	vec_push(reader->definitions, definition);
	return NULL;
}

static struct error *parse_comment(struct definition_reader *reader, char *at)
{
	struct stated_id stated;

	if (strcasecmp(take_word(&at), BUILD_ID_WORD))
		return NULL;
	if (!build_id_parse(take_word(&at), &stated.id) || !*(stated.subject = take_word(&at)))
		return error_new("a build id is stated as '# " BUILD_ID_WORD " HEX PATH'");
	vec_push(&reader->ids, stated);
	return NULL;
}

static struct error *parse_line(struct definition_reader *reader, struct bytes line)
{
	if (line.size > LONGEST_DEFINITION)
		return error_new("longer than the kernel's limit of %d characters",
				 LONGEST_DEFINITION);
	for (size_t i = 0; i < line.size; i++)
		if (line.data[i] < ' ' && line.data[i] != '\t')
			return error_new(
				"holds the control character %#04x; save the file as plain "
				"UTF-8 text, one definition to a line",
				line.data[i]);

	char *text = arena_text(reader->arena, (const char *)line.data, line.size);

	if (*text == '#')
		return parse_comment(reader, text + 1);
	text[strcspn(text, "#")] = 0;
	return parse_definition(reader, text);
}

struct error *definitions_parse(const char *path, struct bytes text, struct arena *arena,
				definition_list *definitions)
{
	struct definition_reader reader = { arena, definitions };
	struct lines lines = lines_of(text);
	struct error *error = NULL;

	TRY(text_check_form(path, text));
	for (struct bytes line; !error && lines_next(&lines, &line);)
		error = parse_line(&reader, line);
	vec_free(&reader.ids);
	return error_wrap(error, "%s: line %zu", path, lines.number);
}
