#include "cli/defaults.h"

#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/folder.h"
#include "base/names.h"
#include "base/text.h"
#include "cli/terminal.h"

/* The section of each key is the command's name, or "symbols" for all that read recordings. */
struct flag_key {
	const char *key, *flag;
};

static const struct flag_key flag_keys[] = {
	{ "annotate.objdump", "objdump" },
	{ "annotate.disassembler_style", "disassembler-style" },
	{ "annotate.show_nr_samples", "show-nr-samples" },
	{ "annotate.show_total_period", "show-total-period" },
	{ "diff.compute", "compute" },
	{ "report.children", "children" },
	{ "report.group", "group" },
	{ "report.percent-limit", "percent-limit" },
	{ "report.sort_order", "sort" },
	{ "stat.big-num", "big-num" },
	{ "top.children", "children" },
	{ "symbols.symfs", "symfs" },
	{ "symbols.kallsyms", "kallsyms" },
	{ "symbols.vmlinux", "vmlinux" },
};

char *defaults_user_path(void)
{
	const char *chosen = getenv("PERF_CONFIG"), *home = getenv("HOME");

	if (chosen && *chosen)
		return xstrdup(chosen);
	return home && *home ? xasprintf("%s/.perfconfig", home) : NULL;
}

struct error *defaults_read_file(struct config *config, const char *path)
{
	CLEANUP(file_release) struct file_content content = { 0 };
	struct stat status;

	/* Under sudo it could otherwise choose the programs that root runs. */
	if (!path || stat(path, &status) || (status.st_uid && status.st_uid != geteuid()))
		return NULL;
	TRY(file_read(path, LARGEST_CONFIG, &content));
	return config_parse(config, path, content.bytes);
}

struct error *defaults_read(struct config *config)
{
	AUTO_FREE char *user = defaults_user_path();

	if (!getenv("PERF_CONFIG"))
		TRY(defaults_read_file(config, SYSTEM_CONFIG));
	return defaults_read_file(config, user);
}

bool defaults_know_key(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(flag_keys); i++)
		if (!strcasecmp(key, flag_keys[i].key))
			return true;
	return !strcasecmp(key, "archive.max-mib") || !strcasecmp(key, "buildid.dir") ||
	       !strcasecmp(key, "events.dir") || !strcasecmp(key, "symbols.debug-dir") ||
	       !strcasecmp(key, "record.build-id");
}

static const char *with_home(struct config *config, const char *path)
{
	const char *home = getenv("HOME");

	return home && starts_with(path, "~/")
		       ? arena_printf(&config->arena, "%s%s", home, path + 1)
		       : path;
}

const char *defaults_path(struct config *config, const char *key)
{
	const struct config_entry *entry = config_find(config, key);

	return entry && *entry->value ? with_home(config, entry->value) : NULL;
}

static const struct option *option_named(const struct command *command, const char *name)
{
	AUTO_FREE option_list options = options_list(command);
	const struct listed_option *found = option_by_name(&options, name);

	return found && found->option->kind != OPTION_MISSING ? found->option : NULL;
}

struct error *defaults_as_flags(struct config *config, const struct command *command,
				string_list *flags)
{
	const char *section = arena_printf(&config->arena, "%s.", command->name);

	for (size_t i = 0; i < ARRAY_SIZE(flag_keys); i++) {
		const struct config_entry *entry = config_find(config, flag_keys[i].key);
		const struct option *option =
			entry && *entry->value && starts_with(flag_keys[i].key, section)
				? option_named(command, flag_keys[i].flag)
				: NULL;
		bool is_on = false;

		if (option && option->value) {
			vec_push(flags, arena_printf(&config->arena, "--%s=%s", option->name,
						     entry->value));
		} else if (option) {
			TRY(config_to_bool(entry, &is_on));
			vec_push(flags, arena_printf(&config->arena, "--%s%s", is_on ? "" : "no-",
						     option->name));
		}
	}
	return NULL;
}

static struct error *blame_entry(struct error *error, const struct config_entry *entry)
{
	return error_wrap(error, "%s: line %zu: %s", entry->path, entry->line, entry->key);
}

/* Long names may be cut to a prefix, and letters be joined up to the first that takes a value. */
static bool word_gives(const char *word, const char *flag, const option_list *options)
{
	if (starts_with(word, "--"))
		return word[2] && !strncmp(word + 2, flag, strcspn(word + 2, "="));
	for (const char *letter = word + 1; *word == '-' && *letter; letter++) {
		const struct listed_option *listed = option_by_letter(options, *letter);

		if (listed && listed->name && !strcmp(listed->name, flag))
			return true;
		if (listed && listed->option->value)
			return false;
	}
	return false;
}

static bool user_gave(const char *flag, const struct command *command, char **argv)
{
	AUTO_FREE option_list options = options_list(command);
	bool gave = false;

	for (; *argv && !gave; argv++)
		gave = word_gives(*argv, flag, &options);
	return gave;
}

/* A message about a flag starts with it, and quotes a value that it refuses. */
static const struct config_entry *entry_at_fault(const char *message, const struct config *config,
						 struct flag_key key, const struct command *command,
						 char **argv)
{
	const struct config_entry *entry = config_find(config, key.key);

	if (!entry || !*entry->value)
		return NULL;

	AUTO_FREE char *subject = xasprintf("--%s", key.flag);
	AUTO_FREE char *refusal = xasprintf("--%s: '%s'", key.flag, entry->value);
	AUTO_FREE char *failed_start = xasprintf("cannot run %s: ", entry->value);

	return starts_with(message, refusal) || strstr(message, failed_start) ||
			       (starts_with(message, subject) &&
				!user_gave(key.flag, command, argv))
		       ? entry
		       : NULL;
}

struct error *defaults_blame(struct error *error, const struct config *config,
			     const struct command *command, char **argv)
{
	AUTO_FREE char *section = xasprintf("%s.", command->name);
	const struct config_entry *entry = NULL;

	for (size_t i = 0; error && !entry && i < ARRAY_SIZE(flag_keys); i++)
		if (starts_with_any(flag_keys[i].key, NAMES(section, "symbols.")))
			entry = entry_at_fault(error->message, config, flag_keys[i], command, argv);
	return entry ? blame_entry(error, entry) : error;
}

static struct error *add_debug_dirs(struct config *config, struct debug_dirs *dirs)
{
	const struct config_entry *entry = config_find(config, "symbols.debug-dir");
	AUTO_FREE string_list folders = { 0 };

	if (entry)
		text_split(entry->value, ':', &config->arena, &folders);
	/* A build tree comes and goes, and must not stop every command while it is gone. */
	vec_for_each(given, &folders) {
		const char *folder = with_home(config, *given);

		if (access(folder, F_OK))
			terminal_say("%s: line %zu: the folder %s is not there", entry->path,
				     entry->line, folder);
		else
			TRY(blame_entry(folder_check("--debug-dir", folder)
						?: debug_dirs_add(dirs, folder),
					entry));
	}
	return NULL;
}

/* The warning names the line, which the one for a --symfs that is no folder cannot. */
static const char *default_symfs(struct config *config)
{
	const struct config_entry *entry = config_find(config, "symbols.symfs");
	const char *folder = defaults_path(config, "symbols.symfs");

	if (folder && !strchr(folder, ',') && !succeeded(folder_check("", folder)))
		terminal_say("%s: line %zu: %s: no folder can be read at %s", entry->path,
			     entry->line, entry->key, folder);
	return folder;
}

struct error *defaults_for_reading(struct config *config, bool is_archive,
				   struct profile_options *options)
{
	const struct config_entry *limit = config_find(config, "archive.max-mib");
	struct search_paths *paths = &options->paths;

	if (limit && *limit->value && !text_to_u64(limit->value, &options->archive_limit_mib))
		return error_new("%s: line %zu: %s is '%s', but must be a number", limit->path,
				 limit->line, limit->key, limit->value);
	paths->symfs_is_checked = !paths->symfs;
	paths->symfs = paths->symfs ?: default_symfs(config);
	/* The two describe one kernel, so a flag for either sets both defaults aside. */
	if (!is_archive && !paths->kallsyms && !paths->vmlinux) {
		paths->kallsyms = defaults_path(config, "symbols.kallsyms");
		paths->vmlinux = defaults_path(config, "symbols.vmlinux");
	}
	return add_debug_dirs(config, &paths->debug_dirs);
}
