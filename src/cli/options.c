#include "cli/options.h"

#include <limits.h>
#include <math.h>
#include <unistd.h>

#include "base/built_with.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/spelling.h"
#include "cli/terminal.h"

#define NEGATION "no-"

struct option_parser {
	const struct command *command;
	option_list options;
	char **next, **end;
	u8 *settings;
	struct option_sieve sieve;
};

/* An option as it was named on the command line. */
struct use {
	const struct listed_option *listed;
	bool negated, by_letter;
};

static const char *title_of(const struct command *command)
{
	return command->title ?: command->name;
}

static bool takes_value(const struct option *option)
{
	switch (option->kind) {
	case OPTION_FLAG:
	case OPTION_CHOICE:
	case OPTION_COUNT:
		return false;
	case OPTION_CALL:
		return option->value;
	default:
		return true;
	}
}

static bool can_be_negated(const struct option *option)
{
	switch (option->kind) {
	case OPTION_UNSIGNED:
	case OPTION_U64:
	case OPTION_DOUBLE:
	case OPTION_CALL:
		return false;
	default:
		return true;
	}
}

/* "--no-children" or "-g". The caller frees it. */
static char *spell(struct use use)
{
	const char *name = use.listed->name;

	if (use.by_letter)
		return xasprintf("-%c", use.listed->letter);
	if (use.negated && starts_with(name, NEGATION))
		return xasprintf("--%s", name + strlen(NEGATION));
	return xasprintf("--%s%s", use.negated ? NEGATION : "", name);
}

static struct error *parse_whole_number(const char *text, u64 limit, u64 *number)
{
	bool only_digits = *text && !text[strspn(text, "0123456789")];
	bool parsed = text_to_u64(text, number);

	if (!parsed && !only_digits)
		return error_new("'%s' is not a whole number of 0 or more", text);
	if (!parsed || *number > limit)
		return error_new("%s is too large: the limit is %" PRIu64, text, limit);
	return NULL;
}

static struct error *store_number(enum option_kind kind, void *field, const char *text)
{
	u64 number;

	if (kind == OPTION_DOUBLE) {
		char *end;
		double real = strtod(text, &end);

		if (end == text || *end || !isfinite(real))
			return error_new("'%s' is not a number", text);
		*(double *)field = real;
		return NULL;
	}
	TRY(parse_whole_number(text, kind == OPTION_U64 ? UINT64_MAX : UINT_MAX, &number));
	if (kind == OPTION_U64)
		*(u64 *)field = number;
	else
		*(unsigned *)field = (unsigned)number;
	return NULL;
}

static struct error *store(const struct option *option, void *field, bool negated,
			   const char *value)
{
	switch (option->kind) {
	case OPTION_FLAG:
		*(bool *)field = !negated;
		return NULL;
	case OPTION_CHOICE:
		*(enum choice *)field = negated ? CHOICE_NO : CHOICE_YES;
		return NULL;
	case OPTION_COUNT:
		*(unsigned *)field = negated ? 0 : *(unsigned *)field + 1;
		return NULL;
	case OPTION_STRING:
		*(const char **)field = value || negated ? value : "";
		return NULL;
	case OPTION_LIST:
		if (negated)
			vec_free((string_list *)field);
		else
			vec_push((string_list *)field, value ? value : "");
		return NULL;
	case OPTION_CALL:
		return option->call(field, value);
	default:
		return value ? store_number(option->kind, field, value) : NULL;
	}
}

static struct error *missing_option(const struct command *command, const struct option *option,
				    const char *spelling)
{
	bool is_top = command->is_program;

	return error_new("%s is an option of perf%s%s that afar does not have%s%s", spelling,
			 is_top ? "" : " ", is_top ? "" : title_of(command),
			 option->help ? ": " : "", option->help ? option->help : "");
}

/* `value` is what the option's own word held, or NULL. */
static struct error *apply(struct option_parser *parser, struct use use, const char *value)
{
	const struct option *option = use.listed->option;
	bool wants_value = takes_value(option) && !use.negated;
	AUTO_FREE char *spelling = spell(use);

	if (option->kind == OPTION_MISSING)
		return missing_option(parser->command, option, spelling);
	if (value && !wants_value)
		return error_new("%s takes no value", spelling);
	if (wants_value && !value && !option->value_is_attached) {
		bool has_next = parser->next < parser->end;

		if (has_next && !(option->value_is_optional && **parser->next == '-'))
			value = *parser->next++;
		else if (!option->value_is_optional)
			return error_new("%s needs a value", spelling);
	}
	if (parser->sieve.keeps &&
	    !parser->sieve.keeps(parser->sieve.context, option, spelling, value))
		return NULL;
	return error_wrap(store(option, parser->settings + use.listed->offset, use.negated, value),
			  "%s", spelling);
}

static _Noreturn void show_help(const struct command *command)
{
	struct buffer text = { 0 };

	help_describe(command, title_of(command), &text);
	_exit(terminal_finish(terminal_write(&text), EXIT_SUCCESS));
}

static struct error *unknown_option(const struct option_parser *parser, const char *name)
{
	const char *command = title_of(parser->command);
	AUTO_FREE string_list names = { 0 };
	bool negated = starts_with(name, NEGATION);

	vec_for_each(listed, &parser->options)
		if (listed->name && listed->option->kind != OPTION_MISSING)
			vec_push(&names, listed->name);

	const char *meant = spelling_nearest(name, names), *prefix = "";

	if (!meant && negated) {
		meant = spelling_nearest(name + strlen(NEGATION), names);
		prefix = NEGATION;
		if (meant && !can_be_negated(option_by_name(&parser->options, meant)->option))
			meant = NULL;
	}
	if (meant)
		return error_new("%s has no option --%s; did you mean --%s%s?", command, name,
				 prefix, meant);
	return error_new("%s has no option --%s; -h lists its options", command, name);
}

static bool spells(const char *typed, const char *name, bool whole)
{
	return whole ? !strcmp(name, typed) : *typed && starts_with(name, typed);
}

static bool names_use(const char *typed, struct use use, bool whole)
{
	const char *name = use.listed->name;

	if (!name || (use.negated && !can_be_negated(use.listed->option)))
		return false;
	if (!use.negated)
		return spells(typed, name, whole);
	if (starts_with(name, NEGATION))
		return spells(typed, name + strlen(NEGATION), whole);
	return starts_with(typed, NEGATION) && spells(typed + strlen(NEGATION), name, whole);
}

static bool have_same_effect(struct use left, struct use right)
{
	const struct option *one = left.listed->option, *other = right.listed->option;

	return left.negated == right.negated && left.listed->offset == right.listed->offset &&
	       one->kind == other->kind && one->call == other->call;
}

/* Leaves `found` alone if nothing matches. */
static struct error *search(const struct option_parser *parser, const char *typed, bool whole,
			    bool negated, struct use *found)
{
	vec_for_each(listed, &parser->options) {
		struct use use = { listed, negated };

		if (!names_use(typed, use, whole))
			continue;
		if (found->listed && !have_same_effect(*found, use)) {
			AUTO_FREE char *first = spell(*found), *second = spell(use);

			return error_new("--%s could be %s or %s", typed, first, second);
		}
		*found = use;
	}
	return NULL;
}

static struct error *parse_long(struct option_parser *parser, const char *word)
{
	const char *equals = strchr(word, '=');
	AUTO_FREE char *name = xstrndup(word, equals ? (size_t)(equals - word) : SIZE_MAX);
	struct use use = { option_by_name(&parser->options, name) };

	if (!use.listed && !strcmp(name, "help"))
		show_help(parser->command);
	if (!use.listed)
		TRY(search(parser, name, true, true, &use));
	if (!use.listed)
		TRY(search(parser, name, false, false, &use));
	if (!use.listed)
		TRY(search(parser, name, false, true, &use));
	if (!use.listed)
		return unknown_option(parser, name);
	return apply(parser, use, equals ? equals + 1 : NULL);
}

static struct error *parse_letters(struct option_parser *parser, const char *letters)
{
	if (strlen(letters) > 2 && option_by_name(&parser->options, letters))
		return error_new("-%s needs two dashes: --%s", letters, letters);
	for (const char *at = letters; *at; at++) {
		struct use use = { option_by_letter(&parser->options, *at), .by_letter = true };

		if (!use.listed && *at == 'h')
			show_help(parser->command);
		if (!use.listed)
			return error_new("%s has no option -%s; -h lists its options",
					 title_of(parser->command),
					 (u8)*at < 0x80 ? (char[]){ *at, 0 } : at);
		if (takes_value(use.listed->option))
			return apply(parser, use, at[1] ? at + 1 : NULL);
		TRY(apply(parser, use, NULL));
	}
	return NULL;
}

static struct error *parse_words(struct option_parser *parser, string_list *operands)
{
	for (bool options_ended = false; parser->next < parser->end;) {
		const char *word = *parser->next++;

		if (options_ended || word[0] != '-' || !word[1]) {
			if (!operands)
				return error_new("%s takes only options, and '%s' is not one",
						 title_of(parser->command), word);
			vec_push(operands, word);
			options_ended |= parser->command->options_come_first;
		} else if (!strcmp(word, "--")) {
			options_ended = true;
		} else {
			TRY(word[1] == '-' ? parse_long(parser, word + 2)
					   : parse_letters(parser, word + 1));
		}
	}
	return NULL;
}

struct error *options_parse_some(const struct command *command, int argc, char **argv,
				 void *settings, string_list *operands, struct option_sieve sieve)
{
	AUTO_FREE option_list options = options_list(command);
	struct option_parser parser = { command, options, argv + 1, argv + argc, settings, sieve };

	return parse_words(&parser, operands);
}

struct error *options_parse(const struct command *command, int argc, char **argv, void *settings,
			    string_list *operands)
{
	return options_parse_some(command, argc, argv, settings, operands,
				  (struct option_sieve){ 0 });
}

static struct error *unknown_command(const struct command *parent, const char *name)
{
	bool is_top = parent->is_program;
	AUTO_FREE string_list names = { 0 };

	if (parent->missing_subcommands && is_among(name, parent->missing_subcommands))
		return error_new("'%s %s' is a command of perf that %s does not have", parent->name,
				 name, BUILT_WITH(desk_flags) ? "afar" : "the board build");
	for (const struct command *const *each = parent->subcommands; each && *each; each++)
		vec_push(&names, (*each)->name);

	const char *meant = spelling_nearest(name, names);
	AUTO_FREE char *advice = meant ? xasprintf("did you mean '%s'?", meant)
				       : xasprintf("see 'afar help%s%s'", is_top ? "" : " ",
						   is_top ? "" : parent->name);

	return error_new("'%s' is not a command of %s; %s", name, parent->name, advice);
}

struct error *command_find(const struct command *parent, const char *name,
			   const struct command **command)
{
	for (const struct command *const *each = parent->subcommands; each && *each; each++) {
		if (!strcmp((*each)->name, name)) {
			*command = *each;
			return NULL;
		}
	}
	return unknown_command(parent, name);
}

struct error *command_run_subcommand(const struct command *parent, void *scratch, int argc,
				     char **argv, int *status)
{
	const struct command *command = NULL;
	AUTO_FREE string_list words = { 0 };
	struct error *error = options_parse(parent, argc, argv, scratch, &words);
	int name_at = argc - (int)words.count;

	TRY(error);
	if (name_at == argc)
		return error_new("%s needs a command; see 'afar help %s'", parent->name,
				 parent->name);
	TRY(command_find(parent, argv[name_at], &command));

	/* Its letters mean other things: -i is not an input there. */
	if (command->options_come_first && name_at > 1)
		return error_new("the options of '%s' go after its name", command->title);

	char *name = argv[name_at];

	memmove(argv + 2, argv + 1, (size_t)(name_at - 1) * sizeof(*argv));
	argv[1] = name;
	return command->run(argc - 1, argv + 1, status);
}
