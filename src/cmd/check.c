/* `afar check feature`: tells a script whether this build can do something. */
#include <strings.h>

#include "base/text.h"
#include "cli/capabilities.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "cmd/commands.h"

static const struct command feature_command;

static const struct option options[] = {
	{ OPTION_FLAG, 'q', "quiet", 0, NULL, "Print nothing; the exit status tells" },
	{ 0 },
};

static const struct capability *find_capability(const char *name)
{
	for (const struct capability *each = capabilities; each->name; each++)
		if (!strcasecmp(each->name, name))
			return each;
	return NULL;
}

static struct error *run_feature(int argc, char **argv, int *status)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE string_list lists = { 0 }, names = { 0 };
	bool quiet = false;

	TRY(options_parse(&feature_command, argc, argv, &quiet, &lists));
	vec_for_each(list, &lists)
		text_split(*list, ',', &arena, &names);
	if (!names.count)
		return error_new("name a feature; 'afar version --build-options' lists them");
	vec_for_each(name, &names) {
		const struct capability *capability = find_capability(*name);

		if (capability)
			capability_print(capability, &text);
		else if (!quiet)
			terminal_say("'%s' is not a feature that afar has; 'afar version "
				     "--build-options' lists them",
				     *name);
		if (!capability || !capability->is_on)
			*status = EXIT_FAILURE;
	}
	return quiet ? NULL : terminal_write(&text);
}

static const struct command feature_command = {
	.name = "feature",
	.title = "check feature",
	.summary = "Exit with status 0 if this build has all of these features",
	.usage = "[-q] NAME[,NAME...]",
	.options = options,
	.run = run_feature,
};

static struct error *run(int argc, char **argv, int *status)
{
	return command_run_subcommand(&check_command, &(bool){ false }, argc, argv, status);
}

const struct command check_command = {
	.name = "check",
	.summary = "Tell whether this build has a feature",
	.usage = "[-q] COMMAND [ARGUMENTS]",
	.options = options,
	.options_come_first = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &feature_command, NULL },
};
