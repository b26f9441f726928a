#include "cli/help.h"

#include <string.h>

#define LINE_WIDTH 80
#define OPTION_HELP_COLUMN 30
#define COMMAND_HELP_COLUMN 17

/* Continues the line that began at `line_start`, with `text` wrapped from `column` on. */
static void add_wrapped(struct buffer *out, size_t line_start, size_t column, const char *text)
{
	for (bool first = true; *text; first = false) {
		size_t length = strcspn(text, " "), used = out->size - line_start;

		if (first ? used + 2 > column : used + 1 + length > LINE_WIDTH) {
			buffer_char(out, '\n');
			line_start = out->size;
			used = 0;
		}
		buffer_repeat(out, ' ', used < column ? column - used : 1);
		buffer_add(out, text, length);
		text += length + strspn(text + length, " ");
	}
	buffer_char(out, '\n');
}

static void add_option(struct buffer *out, const struct listed_option *listed)
{
	const struct option *option = listed->option;
	size_t line_start = out->size;

	buffer_string(out, "  ");
	if (listed->letter)
		buffer_printf(out, "-%c%s", listed->letter, listed->name ? ", " : "");
	else
		buffer_string(out, "    ");
	if (listed->name)
		buffer_printf(out, "--%s", listed->name);
	if (option->value_is_attached)
		buffer_printf(out, "[=%s]", option->value);
	else if (option->value)
		buffer_printf(out, option->value_is_optional ? " [%s]" : " %s", option->value);
	add_wrapped(out, line_start, OPTION_HELP_COLUMN, option->help ? option->help : "");
}

static void add_options(struct buffer *out, const struct command *command)
{
	AUTO_FREE option_list options = options_list(command);

	if (options.count)
		buffer_string(out, "\nOptions:\n");
	vec_for_each(listed, &options)
		if (listed->option->kind != OPTION_MISSING)
			add_option(out, listed);
}

static void add_commands(struct buffer *out, const struct command *const *commands)
{
	buffer_string(out, "\nCommands:\n");
	for (; *commands; commands++) {
		size_t line_start = out->size;

		buffer_printf(out, "  %s", (*commands)->name);
		add_wrapped(out, line_start, COMMAND_HELP_COLUMN, (*commands)->summary);
	}
}

void help_describe(const struct command *command, const char *title, struct buffer *out)
{
	buffer_printf(out, "Usage: afar %s%s%s\n\n%s\n", title, *title ? " " : "", command->usage,
		      command->summary);
	if (command->subcommands)
		add_commands(out, command->subcommands);
	add_options(out, command);
}
