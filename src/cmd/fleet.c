/* afar fleet: makes, fills, lists and prunes the store of a fleet. */
#include <unistd.h>

#include "archive/unpacked.h"
#include "cli/reading.h"
#include "cmd/commands.h"
#include "fleet/desk/folder_query.h"
#include "fleet/desk/push.h"
#include "fleet/desk/server_schema.h"
#include "fleet/desk/store_access.h"
#include "perfdata/opening.h"
#include "sys/kernel_file.h"
#include "views/fleet/label_list.h"

#define FIELD(name) offsetof(struct fleet_settings, name)

struct fleet_settings {
	struct reading_settings reading;
	struct given_labels labels;
	const char *cluster, *before;
	bool removes, drops_undated;

	string_list operands;
	struct store store;
};

static const struct command init_command, push_command, labels_command, prune_command;

static void settings_free(struct fleet_settings *settings)
{
	vec_free(&settings->operands);
	store_free(&settings->store);
}

static struct error *parse_with_one_store(const struct command *command, int argc, char **argv,
					  struct fleet_settings *settings)
{
	TRY(options_parse(command, argc, argv, settings, &settings->operands));
	return settings->operands.count == 1 ? NULL : error_new("name one store");
}

static const struct option init_options[] = {
	{ OPTION_STRING, 0, "cluster", FIELD(cluster), "NAME",
	  "Spread the tables over this cluster of the server's. Each shard must get an init" },
	{ 0 },
};

static struct error *run_init(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(settings_free) struct fleet_settings settings = { 0 };
	struct store *store = &settings.store;

	TRY(options_parse(&init_command, argc, argv, &settings, &settings.operands));
	if (!settings.operands.count || (settings.operands.count > 1 && !settings.cluster))
		return error_new("name one store, or with --cluster the address of each shard");
	vec_for_each(name, &settings.operands) {
		store_free(store);
		TRY(store_parse(*name, store));
		if (settings.cluster && !store->is_server)
			return error_new("--cluster needs the address of a server, not a folder");
		TRY(store->is_server ? server_init(store, settings.cluster)
				     : folder_store_init(*name));
	}

	struct error *error = settings.cluster ? server_check_shards(store) : NULL;

	if (error)
		terminal_say(
			"the store is not ready until the other shards have had the same init: %s",
			error->message);
	error_free(error);
	return NULL;
}

static const struct option push_options[] = {
	{ OPTION_CALL, 0, "label", FIELD(labels), "NAME=VALUE",
	  "Label all samples, in place of any label of that name. Can be repeated",
	  .call = parse_label_option },
	{ OPTION_FLAG, 0, "remove", FIELD(removes), NULL,
	  "Remove each batch once it is stored. Recordings stay" },
	{ OPTION_FLAG, 'q', "quiet", FIELD(reading.quiet), NULL, "Print nothing but errors" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = finding_options },
	{ 0 },
};

static bool is_recording_folder(const char *path)
{
	AUTO_FREE char *data = xasprintf("%s/data", path);

	return is_recording_file(data);
}

/* A folder that is no recording itself holds batches, recordings or archives. */
static struct error *list_inputs(const char *path, struct arena *arena, string_list *inputs)
{
	AUTO_FREE string_list names = { 0 };
	const size_t before = inputs->count;
	struct stat status;

	if (stat(path, &status) || !S_ISDIR(status.st_mode) || is_recording_folder(path)) {
		vec_push(inputs, path);
		return NULL;
	}
	TRY(folder_find_files(path, BATCH_SUFFIX, arena, inputs));
	if (is_store(path))
		return folder_store_check(path);
	kernel_folder_names(arena, &names, "%s", path);
	vec_for_each(name, &names) {
		const char *inner = arena_printf(arena, "%s/%s", path, *name);

		if (is_recording_file(inner) || is_recording_folder(inner) || is_archive(inner))
			vec_push(inputs, inner);
	}
	return inputs->count > before ? NULL
				      : error_new("%s: holds no batch and no recording", path);
}

static struct error *push_input(struct pusher *pusher, const struct fleet_settings *settings,
				const char *path, struct error **damage)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	struct reading_settings one = settings->reading;

	if (ends_with(path, BATCH_SUFFIX) || is_batch_file(path))
		return push_batch(pusher, path, damage);
	one.input = path;
	one.input_count = 1;
	one.profile.off_cpu = OFF_CPU_IF_RECORDED;
	one.frees_profile = true;
	*damage = reading_open(&reading, &one);
	return *damage ? NULL : push_profile(pusher, reading.profile, damage);
}

static bool lies_in(const char *path, const char *folder)
{
	AUTO_FREE char *inner = realpath(path, NULL), *outer = realpath(folder, NULL);

	return inner && outer && starts_with(inner, outer) && inner[strlen(outer)] == '/';
}

static struct error *open_for_push(struct fleet_settings *settings, const string_list *inputs)
{
	const char *name = settings->operands.items[0];

	TRY(store_parse(name, &settings->store));
	TRY(settings->store.is_server ? clickhouse_check(&settings->store)
				      : folder_store_init(name));
	for (size_t i = 0; !settings->store.is_server && i < inputs->count; i++)
		if (lies_in(inputs->items[i], name))
			return error_new("%s: is in the store already", inputs->items[i]);
	return NULL;
}

/* A bad input does not keep the others out. */
static struct error *run_push(int argc, char **argv, int *status)
{
	CLEANUP(settings_free) struct fleet_settings settings = { 0 };
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list inputs = { 0 };
	const struct reading_settings *reading = &settings.reading;

	TRY(options_parse(&push_command, argc, argv, &settings, &settings.operands));
	if (!settings.operands.count || settings.operands.count + reading->input_count < 2)
		return error_new("name a store, and then what to push");
	for (size_t i = 0; i < reading->input_count; i++)
		vec_push(&settings.operands, reading->inputs[i]);
	for (size_t i = 1; i < settings.operands.count; i++)
		TRY(list_inputs(settings.operands.items[i], &arena, &inputs));
	TRY(open_for_push(&settings, &inputs));

	CLEANUP(pusher_free)
	struct pusher pusher = { &settings.store, &settings.labels, settings.removes };

	vec_for_each(path, &inputs) {
		struct error *damage;

		TRY(push_input(&pusher, &settings, *path, &damage));
		if (damage) {
			terminal_say("%s", damage->message);
			*status = 1;
		}
		error_free(damage);
	}
	TRY(pusher_flush(&pusher));
	if (!reading->quiet)
		terminal_say("pushed %" PRIu64 " samples in %" PRIu64 " batch%s", pusher.samples,
			     pusher.batch_count, pusher.batch_count == 1 ? "" : "es");
	return NULL;
}

static const struct option list_options[] = {
	{ OPTION_GROUP, .offset = FIELD(reading), .group = store_options },
	{ 0 },
};

static struct error *run_list(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(settings_free) struct fleet_settings settings = { 0 };
	CLEANUP(selection_free) struct selection selection = { 0 };
	CLEANUP(sums_free) struct fleet_sums sums = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	TRY(parse_with_one_store(&labels_command, argc, argv, &settings));
	TRY(selection_init(&selection, &settings.reading.question));
	selection.keeps_all_labels = selection.omits_stacks = true;
	TRY(store_open(settings.operands.items[0], &settings.store));
	TRY(store_query(&settings.store, &selection, &sums));
	label_list_print(&sums, &text);
	terminal_start_pager();
	return terminal_write(&text);
}

static const struct option prune_options[] = {
	{ OPTION_STRING, 0, "before", FIELD(before), "TIME",
	  "Drop what is older than an age such as 30d, or than a date and time" },
	{ OPTION_FLAG, 0, "undated", FIELD(drops_undated), NULL,
	  "Drop samples dated before 2001 or over a day ahead, which --before leaves" },
	{ 0 },
};

static struct error *run_prune(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(settings_free) struct fleet_settings settings = { 0 };
	u64 end = FIRST_TRUE_TIME;

	TRY(parse_with_one_store(&prune_command, argc, argv, &settings));
	if (!settings.before && !settings.drops_undated)
		return error_new("say what to drop, as with --before 30d");
	if (settings.before)
		TRY(error_wrap(parse_moment(settings.before, false, &end), "--before"));
	TRY(store_open(settings.operands.items[0], &settings.store));

	const u64 future = first_future_time();

	if (settings.drops_undated && end >= future)
		return store_prune(&settings.store, 0, END_OF_TIME);
	TRY(store_prune(&settings.store, settings.drops_undated ? 0 : FIRST_TRUE_TIME,
			MIN(MAX(end, FIRST_TRUE_TIME), future)));
	return settings.drops_undated ? store_prune(&settings.store, future, END_OF_TIME) : NULL;
}

static const struct command init_command = {
	.name = "init",
	.title = "fleet init",
	.summary = "Make a store in a folder, or in a database of ClickHouse",
	.usage = "STORE... [OPTIONS]",
	.options = init_options,
	.run = run_init,
};

static const struct command push_command = {
	.name = "push",
	.title = "fleet push",
	.summary = "Add recordings, dumps, or the batches in an agent's folder",
	.usage = "STORE FILE|FOLDER... [OPTIONS]",
	.options = push_options,
	.run = run_push,
};

static const struct command labels_command = {
	.name = "list",
	.title = "fleet list",
	.summary = "Show a store's events and labels, with the samples of each value",
	.usage = "STORE [OPTIONS]",
	.options = list_options,
	.run = run_list,
};

static const struct command prune_command = {
	.name = "prune",
	.title = "fleet prune",
	.summary = "Drop a store's old samples",
	.usage = "STORE --before TIME [OPTIONS]",
	.options = prune_options,
	.run = run_prune,
};

static struct error *run(int argc, char **argv, int *status)
{
	return command_run_subcommand(&fleet_command, NULL, argc, argv, status);
}

const struct command fleet_command = {
	.name = "fleet",
	.summary = "Make, fill, list and prune the store of a fleet's samples",
	.usage = "COMMAND STORE [ARGUMENTS]",
	.options = (const struct option[]){ { 0 } },
	.options_come_first = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &init_command, &push_command,
							&labels_command, &prune_command, NULL },
};
