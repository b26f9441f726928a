/* `afar version`: the version, and the features that this build has. */
#include "cli/capabilities.h"
#include "cli/terminal.h"
#include "cmd/commands.h"

static struct error *run_version(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	bool build_options = false;

	TRY(options_parse(&version_command, argc, argv, &build_options, NULL));
	buffer_string(&text, "afar version " AFAR_VERSION "\n");
	for (const struct capability *each = capabilities; build_options && each->name; each++)
		capability_print(each, &text);
	return terminal_write(&text);
}

const struct command version_command = {
	.name = "version",
	.summary = "Show afar's version",
	.usage = "[--build-options]",
	.options =
		(const struct option[]){
			{ OPTION_FLAG, 0, "build-options", 0, NULL,
			  "Also list what this build can do" },
			{ 0 },
		},
	.run = run_version,
};
