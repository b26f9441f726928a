/* `afar buildid-cache`: adds, lists and removes the files of the build-id cache. */
#include <unistd.h>

#include "base/folder.h"
#include "base/text.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "finder/cache_store.h"
#include "finder/source_files.h"
#include "profile/hits.h"

struct buildid_cache_settings {
	string_list add, update, remove, purge;
	bool purge_all, list, force, verbose;
	const char *missing;
};

#define FIELD(name) offsetof(struct buildid_cache_settings, name)

static const struct option options[] = {
	{ OPTION_LIST, 'a', "add", FIELD(add), "FILES",
	  "Add these files; of each build id the richest is kept. A list has commas" },
	{ OPTION_LIST, 'u', "update", FIELD(update), "FILES",
	  "Put these files in the place of what the cache has for their build ids" },
	{ OPTION_LIST, 'r', "remove", FIELD(remove), "FILES",
	  "Remove the builds that these files are of. A build id will do, too" },
	{ OPTION_LIST, 'p', "purge", FIELD(purge), "FILES",
	  "Remove every build that was cached from these paths" },
	{ OPTION_FLAG, 'P', "purge-all", FIELD(purge_all), NULL, "Remove every build" },
	{ OPTION_FLAG, 'l', "list", FIELD(list), NULL, "List the cached builds" },
	{ OPTION_STRING, 'M', "missing", FIELD(missing), "FILE",
	  "List the build ids of this recording that the cache lacks" },
	{ OPTION_FLAG, 'f', "force", FIELD(force), NULL,
	  "With -M, read a recording that another user left in a folder open to all" },
	{ OPTION_FLAG, 'v', "verbose", FIELD(verbose), NULL, "Say what is done" },
	{ OPTION_MISSING, 'k', "kcore" },
	{ OPTION_MISSING, 0, "debuginfod" },
	{ OPTION_MISSING, 0, "target-ns" },
	{ 0 },
};

struct cache_job {
	const struct buildid_cache_settings *settings;
	const char *root;
	int *status;
};

static void say_done(const struct cache_job *job, const char *verb, const struct build_id *id,
		     const char *name)
{
	if (job->settings->verbose)
		terminal_say("%s %s %s", verb, build_id_format(id).hex, name);
}

/* As a recording would have it. */
static char *absolute_path(const char *path)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *joined = path[0] == '/' || path[0] == '[' || !here
					 ? xstrdup(path)
					 : xasprintf("%s/%s", here, path);

	return realpath(path, NULL) ?: path_simplified(joined);
}

static struct error *store(const struct cache_job *job, const char *path, bool replaces)
{
	AUTO_FREE char *name = absolute_path(path);
	struct elf_file *elf;

	TRY(elf_open(path, &elf));

	struct error *error = replaces ? cache_store_replace(job->root, name, elf)
				       : cache_store_add(job->root, name, elf);

	if (!error)
		say_done(job, replaces ? "updated" : "added", &elf->build_id, path);
	elf_close(elf);
	return error;
}

static struct error *add_file(const struct cache_job *job, const char *path)
{
	return store(job, path, false);
}

static struct error *update_file(const struct cache_job *job, const char *path)
{
	return store(job, path, true);
}

static struct error *remove_build(const struct cache_job *job, const struct build_id *id,
				  const char *name)
{
	TRY(cache_store_remove(job->root, id));
	say_done(job, "removed", id, name);
	return NULL;
}

static struct error *remove_file(const struct cache_job *job, const char *path)
{
	struct build_id id;
	struct elf_file *elf;

	if (!access(path, F_OK) || !build_id_parse(path, &id)) {
		TRY(elf_open(path, &elf));
		id = elf->build_id;
		elf_close(elf);
	}
	if (!id.size)
		return error_new("%s: has no build id", path);
	if (cache_store_has(job->root, &id))
		return remove_build(job, &id, path);
	terminal_say("%s: was not in the cache", path);
	return cache_store_remove(job->root, &id);
}

/* Every build, if `path` is NULL. */
static struct error *purge_path(const struct cache_job *job, const char *path)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE char *name = path ? absolute_path(path) : NULL;
	AUTO_FREE cache_entries entries = cache_store_list(job->root, &arena);
	bool was_there = !path;

	vec_for_each(entry, &entries) {
		if (name && strcmp(name, entry->name))
			continue;
		TRY(remove_build(job, &entry->id, entry->name));
		was_there = true;
	}
	if (!was_there)
		terminal_say("%s: was not in the cache", path);
	return NULL;
}

/* One bad file does not keep the others out. */
static void for_each_file(const struct cache_job *job, const string_list *lists,
			  struct error *(*act)(const struct cache_job *job, const char *path))
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list paths = { 0 };

	vec_for_each(list, lists) {
		if (access(*list, F_OK))
			text_split(*list, ',', &arena, &paths);
		else
			vec_push(&paths, *list);
	}
	vec_for_each(path, &paths) {
		struct error *error = act(job, *path);

		if (error) {
			terminal_say("%s", error->message);
			*job->status = EXIT_FAILURE;
		}
		error_free(error);
	}
}

static void print_entry(const struct build_id *id, const char *name, struct buffer *out)
{
	buffer_printf(out, "%s ", build_id_format(id).hex);
	buffer_name(out, name, 0);
	buffer_char(out, '\n');
}

static void print_cached(const struct cache_job *job, struct buffer *out)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE cache_entries entries = cache_store_list(job->root, &arena);

	vec_for_each(entry, &entries)
		if (cache_store_has(job->root, &entry->id))
			print_entry(&entry->id, entry->name, out);
}

static struct error *print_missing(const struct cache_job *job, struct buffer *out)
{
	struct reading_settings settings = { job->settings->missing, job->settings->force };
	CLEANUP(reading_close) struct reading reading = { 0 };
	AUTO_FREE build_id_list list = { 0 };

	TRY(reading_open(&reading, &settings));
	TRY(profile_list_build_ids(reading.profile, false, &list));
	vec_for_each(entry, &list) {
		struct build_id unpadded = build_id_without_padding(entry->id);

		if (entry->id.size && !cache_store_has(job->root, &entry->id) &&
		    !cache_store_has(job->root, &unpadded))
			print_entry(&entry->id, entry->path, out);
	}
	return NULL;
}

static void settings_free(struct buildid_cache_settings *settings)
{
	vec_free(&settings->add);
	vec_free(&settings->update);
	vec_free(&settings->remove);
	vec_free(&settings->purge);
}

static struct error *run(int argc, char **argv, int *status)
{
	CLEANUP(settings_free) struct buildid_cache_settings settings = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE char *root = cache_store_default_root();
	struct cache_job job = { &settings, root, status };

	TRY(options_parse(&buildid_cache_command, argc, argv, &settings, NULL));
	if (!settings.add.count && !settings.update.count && !settings.remove.count &&
	    !settings.purge.count && !settings.purge_all && !settings.list && !settings.missing)
		return error_new("say what to do, with -a, -u, -r, -p, -P, -l or -M");
	if (!root)
		return error_new(NO_CACHE_MESSAGE);
	if (settings.purge_all)
		TRY(purge_path(&job, NULL));
	for_each_file(&job, &settings.purge, purge_path);
	for_each_file(&job, &settings.remove, remove_file);
	for_each_file(&job, &settings.update, update_file);
	for_each_file(&job, &settings.add, add_file);
	if (settings.list)
		print_cached(&job, &text);
	if (settings.missing)
		TRY(print_missing(&job, &text));
	return terminal_write(&text);
}

const struct command buildid_cache_command = {
	.name = "buildid-cache",
	.summary = "Add files to the build-id cache, list them and remove them",
	.usage = "OPTIONS",
	.options = options,
	.run = run,
};
