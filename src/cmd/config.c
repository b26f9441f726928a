/* `afar config`: shows and changes the defaults in ~/.perfconfig. */
#include <sys/stat.h>

#include "base/file.h"
#include "base/folder.h"
#include "cli/defaults.h"
#include "cli/terminal.h"
#include "cmd/commands.h"

struct config_settings {
	bool list, system, user;
};

#define FIELD(name) offsetof(struct config_settings, name)

static const struct option options[] = {
	{ OPTION_FLAG, 'l', "list", FIELD(list), NULL, "Show every key that is set" },
	{ OPTION_FLAG, 0, "system", FIELD(system), NULL, "Read or change only " SYSTEM_CONFIG },
	{ OPTION_FLAG, 0, "user", FIELD(user), NULL,
	  "Read only ~/.perfconfig, which is where changes go by default" },
	{ 0 },
};

static char *chosen_path(const struct config_settings *settings)
{
	return settings->system ? xstrdup(SYSTEM_CONFIG) : defaults_user_path();
}

/* Every key, if `key` is NULL. */
static struct error *show(const struct config_settings *settings, const char *key)
{
	CLEANUP(config_free) struct config config = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE char *path = chosen_path(settings);

	TRY(key ? config_check_key(key) : NULL);
	TRY(settings->system || settings->user ? defaults_read_file(&config, path)
					       : defaults_read(&config));
	vec_for_each(entry, &config.entries) {
		if (entry != config_find(&config, key ?: entry->key))
			continue;
		buffer_name(&text, entry->key, 0);
		buffer_char(&text, '=');
		buffer_name(&text, entry->value, 0);
		buffer_char(&text, '\n');
	}
	return terminal_write(&text);
}

static struct error *set(const struct config_settings *settings, const char *key, const char *value)
{
	CLEANUP(file_release) struct file_content old = { 0 };
	CLEANUP(buffer_free) struct buffer edited = { 0 };
	AUTO_FREE char *chosen = chosen_path(settings);
	struct stat status = { .st_mode = S_IFREG | 0644 };

	if (!chosen)
		return error_new("HOME is not set; name the file in PERF_CONFIG");

	/* The file may be a link into a folder of dotfiles. */
	AUTO_FREE char *path = realpath(chosen, NULL) ?: xstrdup(chosen);
	bool exists = !stat(path, &status);

	if (!S_ISREG(status.st_mode))
		return error_new("%s: not a regular file", path);
	if (exists)
		TRY(file_read(path, LARGEST_CONFIG, &old));
	TRY(config_edit(path, old.bytes, key, value, &edited));
	TRY(file_replace(path, buffer_bytes(&edited), status.st_mode & 0777));
	if (!defaults_know_key(key))
		terminal_say("%s is set, but afar does not use that key", key);
	return NULL;
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	struct config_settings settings = { 0 };
	AUTO_FREE string_list words = { 0 };

	TRY(options_parse(&config_command, argc, argv, &settings, &words));
	if (settings.system && settings.user)
		return error_new("give either --system or --user");
	if (settings.list && words.count)
		return error_new("--list takes no keys");
	if (!words.count)
		return show(&settings, NULL);
	vec_for_each(word, &words) {
		const char *equals = strchr(*word, '=');
		AUTO_FREE char *key = xstrndup(*word, strcspn(*word, "="));

		TRY(equals ? set(&settings, key, equals + 1) : show(&settings, key));
	}
	return NULL;
}

const struct command config_command = {
	.name = "config",
	.summary = "Show and set defaults, such as symbols.debug-dir and symbols.symfs",
	.usage = "[OPTIONS] [SECTION.NAME[=VALUE]...]",
	.options = options,
	.run = run,
};
