#include "cli/remote.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "finder/cache_store.h"
#include "remote/served.h"

/* So that a write to a reader that takes nothing can see a signal. */
#define OUTPUT_CHECK_NS (250 * NS_PER_MILLISECOND)

bool is_remote_option(const struct option *option)
{
	return option->kind == OPTION_CALL && option->call == remote_options->call;
}

bool remote_keeps_other_options(void *context UNUSED, const struct option *option,
				const char *spelling UNUSED, const char *value UNUSED)
{
	return !is_remote_option(option);
}

static bool note_address(void *context, const struct option *option, const char *spelling UNUSED,
			 const char *value)
{
	struct board_address *address = context;

	if (is_remote_option(option))
		*(strcmp(option->name, "host") ? &address->via : &address->host) = value;
	return false;
}

bool remote_find_address(const struct command *command, int argc, char **argv,
			 struct board_address *address)
{
	AUTO_FREE string_list operands = { 0 };

	*address = (struct board_address){ 0 };
	/* The command's own parsing will tell of any mistake. */
	if (!is_served())
		error_free(options_parse_some(command, argc, argv, NULL, &operands,
					      (struct option_sieve){ note_address, address }));
	return address->host || address->via;
}

static bool is_plain(void *context UNUSED, const struct option *option, const char *spelling UNUSED,
		     const char *value UNUSED)
{
	return option->kind != OPTION_CALL;
}

struct error *remote_parse(const struct command *command, int argc, char **argv, void *settings,
			   string_list *operands)
{
	return options_parse_some(command, argc, argv, settings, operands,
				  (struct option_sieve){ is_plain });
}

struct error *remote_want_files(struct remote *remote, struct profile_options *profile)
{
	AUTO_FREE char *root = cache_store_default_root();

	TRY(defaults_read(&remote->config));
	TRY(defaults_for_reading(&remote->config, false, profile));
	remote->options.paths = profile->paths;
	remote->options.cache_root = root ? arena_strdup(&remote->arena, root) : NULL;
	return NULL;
}

void remote_add_words(struct remote *remote, const struct command *command, int argc, char **argv,
		      string_list *words)
{
	text_split(command->title ?: command->name, ' ', &remote->arena, words);
	for (int i = 1; i < argc; i++)
		vec_push(words, argv[i]);
}

static void say_warnings(struct remote *remote)
{
	if (!remote->is_quiet)
		terminal_say_warnings(&remote->warnings);
}

struct error *remote_connect(struct remote *remote)
{
	remote->options.warnings = &remote->warnings;
	TRY(board_connect(&remote->board, &remote->options));
	say_warnings(remote);
	return NULL;
}

struct error *remote_run_job(struct remote *remote, struct board_job *job, int *status)
{
	signals_interrupt_every(job->receiver.name ? OUTPUT_CHECK_NS : 0);

	struct error *error = board_run(&remote->board, job);

	signals_interrupt_every(0);
	remote->end_signal = job->end_signal;
	*status = job->status;
	return error;
}

struct error *remote_run(struct remote *remote, const struct command *command, int argc,
			 char **argv, struct board_job job, int *status)
{
	remote_add_words(remote, command, argc, argv, &job.words);

	struct error *error = remote_connect(remote) ?: remote_run_job(remote, &job, status);

	vec_free(&job.words);
	return error;
}

struct error *remote_end(struct remote *remote, struct error *error)
{
	int number = error ? remote->board.stop_signal : remote->end_signal;

	board_close(&remote->board);
	say_warnings(remote);
	warnings_free(&remote->warnings);
	config_free(&remote->config);
	arena_free(&remote->arena);
	if (!number)
		return error;
	terminal_finish(error, 0);
	signal(number, SIG_DFL);
	raise(number);
	return NULL;
}
