#include "cmd/commands.h"
#include "base/names.h"

#include "cli/defaults.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "events/vendor_events.h"
#include "remote/agent.h"

static const char *const perf_names[] = {
	"annotate", "archive", "bench",  "buildid-cache", "buildid-list", "c2c",
	"check",    "config",  "daemon", "data",          "diff",         "evlist",
	"ftrace",   "inject",  "iostat", "kallsyms",      "kmem",         "kvm",
	"kwork",    "list",    "lock",   "mem",           "probe",        "record",
	"report",   "sched",   "script", "stat",          "test",         "timechart",
	"top",      "trace",   NULL
};

/* Those that this build lacks are NULL. */
static const struct {
	const char *identifier;
	const struct command *command;
} all_commands[] = {
#define COMMAND(identifier) { #identifier, BUILT_WITH(identifier) ? &identifier##_command : NULL },
#include "cmd/command_list.h"
};

struct error *program_find_command(const char *name, const struct command **command)
{
	struct error *error = command_find(program_command(), name, command);
	AUTO_FREE char *identifier = xstrdup(name);
	const char *reason =
		is_among(name, perf_names) ? "a command of perf that afar does not have" : NULL;

	for (char *dash = identifier; (dash = strchr(dash, '-'));)
		*dash = '_';
	for (size_t i = 0; i < ARRAY_SIZE(all_commands); i++)
		if (!all_commands[i].command && !strcmp(all_commands[i].identifier, identifier))
			reason = "not in the board build; run it on the host, with the full build";
	if (!error || !reason)
		return error;
	error_free(error);
	return error_new("'%s' is %s", name, reason);
}

struct program_settings {
	bool help, list_commands, paginate, no_pager, serves;
	unsigned version;
	const char *build_id_dir;
};

#define FIELD(name) offsetof(struct program_settings, name)

static const struct option program_options[] = {
	{ OPTION_FLAG, 'h', "help", FIELD(help), NULL, "Show this text" },
	{ OPTION_COUNT, 'v', "version", FIELD(version), NULL,
	  "Show the version; twice, the build's options too" },
	{ OPTION_FLAG, 0, "list-cmds", FIELD(list_commands), NULL,
	  "List the names of the commands on one line" },
	{ OPTION_FLAG, 0, "no-pager", FIELD(no_pager), NULL, "Write straight to the terminal" },
	{ OPTION_FLAG, 'p', "paginate", FIELD(paginate), NULL,
	  "Use the pager for any command's output" },
	{ OPTION_STRING, 0, "buildid-dir", FIELD(build_id_dir), "DIR",
	  "The build-id cache, in place of ~/.debug" },
	{ OPTION_FLAG, 0, "serve", FIELD(serves), NULL,
	  "Work for a desk through standard input and output; --host and --via start this" },
	{ OPTION_MISSING, 0, "debug" },
	{ OPTION_MISSING, 0, "debug-file" },
	{ OPTION_MISSING, 0, "debugfs-dir" },
	{ OPTION_MISSING, 0, "exec-path" },
	{ OPTION_MISSING, 0, "html-path" },
	{ OPTION_MISSING, 0, "list-opts" },
	{ 0 },
};

static struct error *list_commands(void)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	for (const struct command *const *each = program_command()->subcommands; *each; each++)
		buffer_printf(&text, "%s%c", (*each)->name, each[1] ? ' ' : '\n');
	return terminal_write(&text);
}

static struct error *run_with_defaults(const struct command *command, int argc, char **argv,
				       int *status)
{
	CLEANUP(config_free) struct config config = { 0 };
	AUTO_FREE string_list words = { 0 };

	TRY(defaults_read(&config));

	const char *cache = defaults_path(&config, "buildid.dir");
	const char *tables = defaults_path(&config, "events.dir");

	if (cache && setenv(BUILD_ID_DIR_VARIABLE, cache, false))
		return error_system("buildid.dir");
	if (tables && setenv(EVENTS_DIR_VARIABLE, tables, false))
		return error_system("events.dir");
	vec_push(&words, argv[0]);

	struct error *error = defaults_as_flags(&config, command, &words);

	for (int i = 1; i <= argc; i++)
		vec_push(&words, argv[i]);
	if (!error)
		error = defaults_blame(
			command->run((int)words.count - 1, (char **)words.items, status), &config,
			command, argv);
	return error;
}

int program_main(int argc, char **argv)
{
	int status = EXIT_SUCCESS;
	struct error *error = program_command()->run(argc, argv, &status);

	return terminal_finish(error, status);
}

static struct error *dispatch(const struct program_settings *settings, int argc, char **argv,
			      int *status)
{
	const struct command *command = NULL;

	if (settings->serves)
		return argc ? error_new("--serve takes its commands from the desk")
			    : agent_serve(program_main);
	if (settings->list_commands)
		return list_commands();
	if (settings->version) {
		char *words[] = { "version", "--build-options", NULL };

		return version_command.run(settings->version > 1 ? 2 : 1, words, status);
	}
	/* In both cases argv[-1] exists, and stands in for the name "help". */
	if (settings->help || !argc) {
		*status = settings->help ? EXIT_SUCCESS : EXIT_FAILURE;
		return help_command.run(argc + 1, argv - 1, status);
	}
	TRY(program_find_command(argv[0], &command));
	return run_with_defaults(command, argc, argv, status);
}

static struct error *run_program(int argc, char **argv, int *status)
{
	struct program_settings settings = { 0 };
	AUTO_FREE string_list words = { 0 };
	struct error *error = options_parse(program_command(), argc, argv, &settings, &words);
	int word_count = (int)words.count;

	TRY(error);
	if (settings.no_pager)
		terminal_forbid_pager();
	if (settings.paginate)
		terminal_start_pager();
	if (settings.build_id_dir && setenv(BUILD_ID_DIR_VARIABLE, settings.build_id_dir, true))
		return error_system("--buildid-dir");
	return dispatch(&settings, word_count, argv + argc - word_count, status);
}

const struct command *program_command(void)
{
	static const struct command *built[ARRAY_SIZE(all_commands) + 1];
	static const struct command program = {
		.name = "afar",
		.is_program = true,
		.summary = "Record a profile on one Linux machine and look at it on another",
		.usage = "[OPTIONS] COMMAND [ARGUMENTS]",
		.options = program_options,
		.options_come_first = true,
		.run = run_program,
		.subcommands = built,
	};

	for (size_t i = 0, count = 0; i < ARRAY_SIZE(all_commands); i++)
		if (all_commands[i].command)
			built[count++] = all_commands[i].command;
	return &program;
}
