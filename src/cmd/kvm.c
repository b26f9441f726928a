/* afar kvm: profiles of KVM guests, and why they stop. */
#include "cmd/kvm.h"

#include "base/names.h"
#include "cli/guest_options.h"
#include "cmd/commands.h"

#define FIELD(name) offsetof(struct kvm_settings, name)
#define AT_DESK(command) (BUILT_WITH(guests) ? &(command) : NULL)

struct kvm_settings {
	struct guest_options guests;
	const char *file;
	unsigned verbose;
};

static const struct option options[] = {
	{ OPTION_STRING, 'i', "input", FIELD(file), "FILE", "The recording to read" },
	{ OPTION_STRING, 'o', "output", FIELD(file), "FILE", "The recording to write" },
	{ OPTION_COUNT, 'v', "verbose", FIELD(verbose), NULL, "Show more" },
	{ OPTION_GROUP, .offset = FIELD(guests), .group = guest_option_group },
	{ 0 },
};

static const struct command kvm_stat_command;

static void add_option(string_list *words, const char *option, const char *value)
{
	if (!value)
		return;
	vec_push(words, option);
	vec_push(words, value);
}

/* By their long names, since a letter can mean something else to the command that gets them. */
static void pass_options_on(const struct kvm_settings *settings, const struct command *command,
			    string_list *words)
{
	const struct guest_files *files = &settings->guests.files;

	add_option(words, strcmp(command->name, "record") ? "--input" : "--output", settings->file);
	add_option(words, "--guestkallsyms", files->kallsyms);
	add_option(words, "--guestmodules", files->modules);
	add_option(words, "--guestvmlinux", files->vmlinux);
	add_option(words, "--guestmount", files->mount);
	if (settings->guests.host)
		vec_push(words, "--host");
	if (!settings->guests.guest)
		vec_push(words, "--no-guest");
	for (unsigned i = 0; i < settings->verbose; i++)
		vec_push(words, "--verbose");
}

static struct error *find_command(const struct command *parent, const char *name,
				  const struct command **command)
{
	if (!BUILT_WITH(guests) && is_among(name, NAMES("report", "top", "buildid-list", "live")))
		return error_new("'%s %s' is not in the board build; run it with the full build",
				 parent->title ?: parent->name, name);
	return command_find(parent, name, command);
}

static struct error *run_below(const struct command *parent, struct kvm_settings *settings,
			       int argc, char **argv, int *status)
{
	const char *title = parent->title ?: parent->name;
	AUTO_FREE string_list rest = { 0 }, words = { 0 };
	const struct command *command = NULL;

	TRY(options_parse(parent, argc, argv, settings, &rest));
	if (!rest.count)
		return error_new("%s needs a command; see 'afar help %s'", title, title);
	TRY(find_command(parent, rest.items[0], &command));
	if (command->subcommands)
		return run_below(command, settings, (int)rest.count, argv + argc - rest.count,
				 status);
	vec_push(&words, rest.items[0]);
	pass_options_on(settings, command, &words);
	for (size_t i = 1; i < rest.count; i++)
		vec_push(&words, rest.items[i]);
	vec_push(&words, NULL);
	return command->run((int)words.count - 1, (char **)words.items, status);
}

static struct error *run_kvm(int argc, char **argv, int *status)
{
	struct kvm_settings settings = { .guests = GUESTS_BY_DEFAULT };

	return run_below(&kvm_command, &settings, argc, argv, status);
}

static struct error *run_stat(int argc, char **argv, int *status)
{
	struct kvm_settings settings = { .guests = GUESTS_BY_DEFAULT };

	return run_below(&kvm_stat_command, &settings, argc, argv, status);
}

static const struct option stat_options[] = {
	{ OPTION_MISSING, 'e', "event", .help = "count in guests with 'afar stat -e EVENT:G'" },
	{ 0 },
};

static const struct command kvm_stat_command = {
	.name = "stat",
	.title = "kvm stat",
	.summary = "Show why guests stop, and how long the host takes to let them go on",
	.usage = "COMMAND [ARGUMENTS]",
	.options = stat_options,
	.options_come_first = true,
	.run = run_stat,
	.subcommands = (const struct command *const[]){ &kvm_stat_record_command,
							AT_DESK(kvm_stat_report_command),
							AT_DESK(kvm_stat_live_command), NULL },
};

const struct command kvm_command = {
	.name = "kvm",
	.summary = "Profile KVM guests from their host, and show why they stop",
	.usage = "[OPTIONS] COMMAND [ARGUMENTS]",
	.options = options,
	.options_come_first = true,
	.run = run_kvm,
	.missing_subcommands = NAMES("diff"),
	.subcommands = (const struct command *const[]){ &kvm_record_command, &kvm_stat_command,
							AT_DESK(kvm_report_command),
							AT_DESK(kvm_top_command),
							AT_DESK(kvm_buildid_list_command), NULL },
};
