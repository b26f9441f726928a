/* afar help: the commands, or the options of one. */
#include "cli/help.h"

#include "cli/terminal.h"
#include "cmd/commands.h"

static struct error *run_help(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	CLEANUP(buffer_free) struct buffer title = { 0 };
	AUTO_FREE string_list words = { 0 }; /* a command, and then its subcommands */
	const struct command *command = program_command();

	TRY(options_parse(&help_command, argc, argv, NULL, &words));
	vec_for_each(word, &words) {
		TRY(command->is_program ? program_find_command(*word, &command)
					: command_find(command, *word, &command));
		buffer_printf(&title, "%s%s", title.size ? " " : "", command->name);
	}
	help_describe(command, buffer_text(&title), &text);
	if (!words.count)
		buffer_string(&text, "\n'afar help COMMAND' lists the options of a command.\n");
	terminal_start_pager();
	return terminal_write(&text);
}

const struct command help_command = {
	.name = "help",
	.summary = "List the commands, or the options of one",
	.usage = "[COMMAND]",
	.options =
		(const struct option[]){
			{ OPTION_MISSING, 'a', "all" },
			{ OPTION_MISSING, 'i', "info" },
			{ OPTION_MISSING, 'm', "man" },
			{ OPTION_MISSING, 'w', "web" },
			{ 0 },
		},
	.run = run_help,
};
