#include "cli/remote_top.h"

#include "base/folder.h"
#include "base/names.h"
#include "cli/guest_options.h"
#include "remote/desk/board_feed.h"

struct remote_top {
	struct remote remote;
	struct board_feed feed;
	string_list given, words;
};

struct remote_top *remote_top_if_asked(const struct command *command, int argc, char **argv)
{
	struct board_address address;

	if (!remote_is_asked(command, argc, argv, &address))
		return NULL;

	struct remote_top *top = NEW(struct remote_top);

	top->remote.options.address = address;
	return top;
}

void remote_top_free(struct remote_top *top)
{
	if (!top)
		return;
	board_feed_close(&top->feed);
	error_free(remote_end(&top->remote, NULL));
	vec_free(&top->given);
	vec_free(&top->words);
	free(top);
}

/* These mean the same to `record`. Events can be understood only on the board. */
static bool keeps_at_desk(void *context, const struct option *option, const char *spelling,
			  const char *value)
{
	struct remote_top *top = context;
	const char *name = option->name ?: "";

	if (is_among(name, NAMES("pid", "tid", "uid", "all-cpus", "cpu", "cgroup", "no-inherit",
				 "event", "filter", "freq", "count", "mmap-pages", "max-memory",
				 "branch-any", "branch-filter", "no-bpf-event", "all-cgroups",
				 "realtime", "no-runtimes"))) {
		vec_push(&top->given, arena_strdup(&top->remote.arena, spelling));
		if (value)
			vec_push(&top->given, value);
	}
	return !is_remote_option(option) && !is_among(name, NAMES("event", "filter"));
}

struct error *remote_top_parse(struct remote_top *top, const struct command *command, int argc,
			       char **argv, void *settings)
{
	return options_parse_some(command, argc, argv, settings, NULL,
				  (struct option_sieve){ keeps_at_desk, top });
}

static const char *call_graph_word(const struct call_graph *graph, struct arena *arena)
{
	const char *mode = graph->mode == CALL_GRAPH_FP       ? "fp"
			   : graph->mode == CALL_GRAPH_UNWIND ? "unwind"
							      : "lbr";

	return graph->size ? arena_printf(arena, "--call-graph=%s,%u", mode, (unsigned)graph->size)
			   : arena_printf(arena, "--call-graph=%s", mode);
}

static void make_words(struct remote_top *top, const struct live_options *live)
{
	const struct sampling_options *sampling = &live->recorder.sampling;
	const struct guest_options *guests = &live->profile.guests;
	const bool is_kvm = guests->guest || guests->host;
	const char *const words[] = {
		is_kvm ? "kvm" : NULL,
		"record",
		"--output=-",
		"--sample-cpu",
		guests->host ? "--host" : NULL,
		is_kvm && !guests->guest ? "--no-guest" : NULL,
		/* For --branch-history. A -j among the given words comes later, and wins. */
		sampling->branches ? "--branch-any" : NULL,
		sampling->user_only ? "--all-user" : NULL,
		sampling->kernel_only ? "--all-kernel" : NULL,
		sampling->call_graph.mode == CALL_GRAPH_NONE
			? NULL
			: call_graph_word(&sampling->call_graph, &top->remote.arena),
	};

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (words[i])
			vec_push(&top->words, words[i]);
	vec_for_each(word, &top->given)
		vec_push(&top->words, *word);
}

struct error *remote_top_connect(struct remote_top *top, struct live_options *live)
{
	if (live->profile.guests.guest)
		TRY(guest_options_check(&live->profile.guests));
	TRY(remote_want_files(&top->remote, &live->profile));
	/* A finder passes over a cache that is not there when it starts. */
	if (top->remote.options.cache_root)
		error_free(folder_make(top->remote.options.cache_root));
	top->remote.options.warnings = live->recorder.warnings;
	make_words(top, live);
	live->feed = &top->feed.feed;
	return board_feed_open(&top->feed, top->remote.options, top->words);
}
