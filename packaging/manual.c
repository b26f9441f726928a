#include <ctype.h>

#include "generate.h"

static void add_text(struct buffer *out, const char *text)
{
	/* A line that starts with a dot or an apostrophe would be a request. */
	buffer_string(out, "\\&");
	for (; *text; text++) {
		if (*text == '-')
			buffer_string(out, "\\-");
		else if (*text == '\\')
			buffer_string(out, "\\e");
		else if (*text == '\'')
			buffer_string(out, "\\(aq");
		else if (*text == '~')
			buffer_string(out, "\\(ti");
		else
			buffer_char(out, *text);
	}
}

static void add_line(struct buffer *out, const char *text)
{
	add_text(out, text);
	buffer_char(out, '\n');
}

static void add_option(struct buffer *out, const struct listed_option *listed)
{
	const struct option *option = listed->option;

	buffer_string(out, ".TP\n");
	if (listed->letter)
		buffer_printf(out, "\\fB\\-%c\\fR%s", listed->letter, listed->name ? ", " : "");
	if (listed->name) {
		buffer_string(out, "\\fB\\-\\-");
		add_text(out, listed->name);
		buffer_string(out, "\\fR");
	}
	if (option->value) {
		bool may_lack = option->value_is_attached || option->value_is_optional;

		buffer_string(out, option->value_is_attached ? "[=" : may_lack ? " [" : " ");
		buffer_string(out, "\\fI");
		add_text(out, option->value);
		buffer_string(out, may_lack ? "\\fR]" : "\\fR");
	}
	buffer_char(out, '\n');
	add_line(out, option->help ?: "");
}

static void add_options(struct buffer *out, const struct command *command, const char *heading)
{
	option_list options = working_options(command);

	if (options.count)
		buffer_string(out, heading);
	vec_for_each(listed, &options)
		add_option(out, listed);
	vec_free(&options);
}

static void add_usage(struct buffer *out, const struct command *command)
{
	buffer_string(out, "\\fBafar ");
	add_text(out, command->is_program ? "" : command->title ?: command->name);
	buffer_string(out, "\\fR ");
	add_line(out, command->usage);
}

static void add_list_of_pages(struct buffer *out)
{
	buffer_string(out, ".SH COMMANDS\n");
	for_each_subcommand(each, program_command()) {
		buffer_string(out, ".TP\n\\fBafar\\-");
		add_text(out, (*each)->name);
		buffer_string(out, "\\fR(1)\n");
		add_line(out, (*each)->summary);
	}
}

static void add_subcommands(struct buffer *out, const struct command *command)
{
	for_each_subcommand(each, command) {
		buffer_printf(out, ".SH \"afar %s %s\"\n", command->title ?: command->name,
			      (*each)->name);
		add_usage(out, *each);
		buffer_string(out, ".PP\n");
		add_line(out, (*each)->summary);
		add_options(out, *each, "");
		add_subcommands(out, *each);
	}
}

void manual_page(const struct command *command, struct buffer *out)
{
	bool is_program = command->is_program;
	AUTO_FREE char *name = xasprintf("%s%s", is_program ? "" : "afar-", command->name);

	buffer_string(out, ".TH ");
	for (const char *at = name; *at; at++)
		buffer_char(out, (char)toupper(*at));
	buffer_string(out, " 1 \"\" \"afar " AFAR_VERSION "\" \"afar manual\"\n.ad l\n.nh\n");
	buffer_printf(out, ".SH NAME\n%s \\- ", name);
	add_line(out, command->summary);
	buffer_string(out, ".SH SYNOPSIS\n");
	add_usage(out, command);
	add_options(out, command, ".SH OPTIONS\n");
	if (is_program)
		add_list_of_pages(out);
	else
		add_subcommands(out, command);
	buffer_string(out, is_program ? ".SH SEE ALSO\n" : ".SH SEE ALSO\n\\fBafar\\fR(1).\n");
	add_line(out, "The manual, which starts at README.md in " DOCUMENTS_FOLDER ".");
}
