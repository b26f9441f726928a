#include "base/config.h"

#include <ctype.h>
#include <strings.h>

#include "base/text.h"

#define END_OF_TEXT (-1)
#define LONGEST_SECTION 256

/* What may follow a backslash, and what that stands for. */
static const char escape_letters[] = "ntb\\\"", escaped_characters[] = "\n\t\b\\\"";

struct config_parser {
	struct config *config;
	const char *path;
	struct bytes text;
	size_t at, line;
	struct buffer section, word;
};

static int peek(const struct config_parser *parser)
{
	return parser->at < parser->text.size ? parser->text.data[parser->at] : END_OF_TEXT;
}

static bool is_blank(int c)
{
	return c == ' ' || c == '\t';
}

static bool is_in_name(int c)
{
	return c > 0 && c < 0x80 && (isalnum(c) || c == '-' || c == '_');
}

static bool at_line_end(const struct config_parser *parser)
{
	return peek(parser) == '\n' || peek(parser) == '\r' || peek(parser) == END_OF_TEXT;
}

static bool at_comment(const struct config_parser *parser)
{
	return peek(parser) == '#' || peek(parser) == ';';
}

static bool accept(struct config_parser *parser, int c)
{
	if (peek(parser) != c)
		return false;
	parser->at++;
	return true;
}

static bool accept_line_end(struct config_parser *parser)
{
	bool has_return = accept(parser, '\r'), ends = accept(parser, '\n') || has_return;

	parser->line += ends;
	return ends;
}

static void skip_blanks(struct config_parser *parser)
{
	while (is_blank(peek(parser)))
		parser->at++;
}

static void take(struct config_parser *parser, struct buffer *into)
{
	buffer_char(into, (char)parser->text.data[parser->at++]);
}

static struct error *mistake(const struct config_parser *parser, const char *cause)
{
	return error_new("%s: line %zu: %s", parser->path, parser->line, cause);
}

/* [name] or [name "part"], after the bracket. */
static struct error *parse_section(struct config_parser *parser)
{
	parser->section.size = 0;
	skip_blanks(parser);
	while (is_in_name(peek(parser)) || peek(parser) == '.')
		take(parser, &parser->section);
	skip_blanks(parser);
	if (parser->section.size && accept(parser, '"')) {
		buffer_char(&parser->section, '.');
		while (!at_line_end(parser) && !accept(parser, '"'))
			if (!accept(parser, '\\') || !at_line_end(parser))
				take(parser, &parser->section);
	}
	if (!parser->section.size || !accept(parser, ']'))
		return mistake(parser, "a section starts with a line such as [report]");
	if (parser->section.size > LONGEST_SECTION)
		return mistake(parser, "the section's name is longer than the limit of 256 bytes");
	return NULL;
}

/* After the backslash. One at the end of a line joins the next line to it. */
static struct error *parse_escape(struct config_parser *parser)
{
	if (accept_line_end(parser))
		return peek(parser) == END_OF_TEXT
			       ? mistake(parser, "nothing follows the backslash")
			       : NULL;

	const char *letter = peek(parser) > 0 ? strchr(escape_letters, peek(parser)) : NULL;

	if (!letter)
		return mistake(parser, "a backslash in a value must be doubled");
	buffer_char(&parser->word, escaped_characters[letter - escape_letters]);
	parser->at++;
	return NULL;
}

static struct error *parse_value(struct config_parser *parser, struct config_entry *entry)
{
	struct buffer *value = &parser->word;
	size_t kept = value->size = 0;
	bool is_quoted = false;

	entry->end = parser->at;
	skip_blanks(parser);
	while (!at_line_end(parser) && (is_quoted || !at_comment(parser))) {
		bool may_be_trailing = !is_quoted && is_blank(peek(parser));

		if (accept(parser, '"'))
			is_quoted = !is_quoted;
		else if (accept(parser, '\\'))
			TRY(parse_escape(parser));
		else
			take(parser, value);
		if (!may_be_trailing) {
			kept = value->size;
			entry->end = parser->at;
		}
	}
	if (is_quoted)
		return mistake(parser, "a quote is not closed");
	entry->value = arena_text(&parser->config->arena, buffer_text(value), kept);
	return NULL;
}

/* A name without a value means "true". */
static struct error *parse_entry(struct config_parser *parser)
{
	struct config_entry entry = { NULL, "true", parser->path, parser->line, parser->at };

	parser->word.size = 0;
	while (is_in_name(peek(parser)))
		take(parser, &parser->word);
	entry.end = parser->at;
	entry.key = arena_printf(&parser->config->arena, "%s.%s", buffer_text(&parser->section),
				 buffer_text(&parser->word));
	skip_blanks(parser);
	if (!parser->word.size ||
	    (peek(parser) != '=' && !at_line_end(parser) && !at_comment(parser)))
		return mistake(parser, "expected 'name = value', '[section]' or a comment");
	if (!parser->section.size)
		return mistake(parser, "a setting must follow a line such as [report]");
	if (accept(parser, '='))
		TRY(parse_value(parser, &entry));
	vec_push(&parser->config->entries, entry);
	return NULL;
}

static struct error *parse_all(struct config_parser *parser)
{
	while (skip_blanks(parser), peek(parser) != END_OF_TEXT) {
		if (at_comment(parser)) {
			while (!at_line_end(parser))
				parser->at++;
		} else if (accept(parser, '[')) {
			TRY(parse_section(parser));
		} else if (!accept_line_end(parser)) {
			TRY(parse_entry(parser));
		}
	}
	return NULL;
}

struct error *config_parse(struct config *config, const char *path, struct bytes text)
{
	struct config_parser parser = { config, arena_strdup(&config->arena, path), text,
					.at = text.size - without_byte_order_mark(text).size,
					.line = 1 };

	TRY(text_check_form(path, text));
	if (text.size && memchr(text.data, 0, text.size))
		return error_new("%s: holds NUL bytes; save it as UTF-8", path);

	struct error *error = parse_all(&parser);

	buffer_free(&parser.section);
	buffer_free(&parser.word);
	return error;
}

void config_free(struct config *config)
{
	vec_free(&config->entries);
	arena_free(&config->arena);
}

const struct config_entry *config_find(const struct config *config, const char *key)
{
	for (size_t i = config->entries.count; i--;)
		if (!strcasecmp(config->entries.items[i].key, key))
			return &config->entries.items[i];
	return NULL;
}

struct error *config_check_key(const char *key)
{
	const char *dot = strrchr(key, '.');
	bool is_good = dot && dot != key && dot[1] && dot - key <= LONGEST_SECTION;

	for (const char *at = key; *at; at++)
		is_good &= is_in_name((u8)*at) || *at == '.';
	return is_good ? NULL
		       : error_new("'%s' is not a key, which looks like report.children", key);
}

struct error *config_to_bool(const struct config_entry *entry, bool *value)
{
	static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(entry->value, words[i])) {
			*value = i % 2;
			return NULL;
		}
	}
	return error_new("%s: line %zu: %s is '%s', but must be true or false", entry->path,
			 entry->line, entry->key, entry->value);
}

static void add_setting(struct buffer *out, const char *name, const char *value)
{
	bool needs_quotes = *value && (strpbrk(value, "#;") || is_blank(value[0]) ||
				       is_blank(value[strlen(value) - 1]));

	buffer_printf(out, "%s = %s", name, needs_quotes ? "\"" : "");
	for (; *value; value++) {
		const char *special = strchr(escaped_characters, *value);

		if (special)
			buffer_printf(out, "\\%c", escape_letters[special - escaped_characters]);
		else
			buffer_char(out, *value);
	}
	buffer_string(out, needs_quotes ? "\"" : "");
}

/* The end of the line of the section's last entry; 0 if it has none. */
static size_t end_of_section(const struct config *config, struct bytes text, const char *key,
			     size_t length)
{
	size_t end = 0;

	vec_for_each(entry, &config->entries)
		if (!strncasecmp(entry->key, key, length) && !strchr(entry->key + length, '.'))
			end = entry->end;
	while (end && end < text.size && text.data[end] != '\n' && text.data[end] != '\r')
		end++;
	return end;
}

struct error *config_edit(const char *path, struct bytes text, const char *key, const char *value,
			  struct buffer *edited)
{
	CLEANUP(config_free) struct config config = { 0 };

	TRY(config_check_key(key));
	if (strchr(value, '\r'))
		return error_new("%s: a value cannot hold a carriage return", key);
	TRY(config_parse(&config, path, text));

	const struct config_entry *old = config_find(&config, key);
	const char *name = strrchr(key, '.') + 1;
	size_t section_end = end_of_section(&config, text, key, (size_t)(name - key));
	size_t start = old ? old->start : section_end ?: text.size, end = old ? old->end : start;

	buffer_add(edited, text.data, start);
	if (!old && start && (section_end || text.data[start - 1] != '\n'))
		buffer_char(edited, text.data[start - 1] == '\r' ? '\r' : '\n');
	if (!old && !section_end)
		buffer_printf(edited, "[%.*s]\n", (int)(name - key - 1), key);
	buffer_string(edited, old ? "" : "\t");
	add_setting(edited, name, value);
	if (end < text.size)
		buffer_add(edited, text.data + end, text.size - end);
	else
		buffer_char(edited, '\n');
	return NULL;
}
