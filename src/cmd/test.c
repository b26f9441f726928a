/* afar test: whether afar works on this machine, or with a recording's files. */
#include "base/text.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "views/test/checks.h"

#define NAME_WIDTH 30
#define FIELD(name) offsetof(struct test_settings, name)

struct test_settings {
	struct reading_settings reading;
	const char *skipped, *objdump;
	string_list words;
};

struct test_run {
	struct test_settings settings;
	u64 chosen, skipped; /* a bit for each check */

	struct own_run own;
	struct warnings recorder_warnings;
	struct reading reading;
	struct error *no_recording; /* why afar could not record itself */
};

static const struct option options[] = {
	{ OPTION_STRING, 's', "skip", FIELD(skipped), "LIST",
	  "Skip these checks, by number or name" },
	{ OPTION_STRING, 0, "objdump", FIELD(objdump), "PROGRAM",
	  "Compare code with this objdump" },
	{ OPTION_CALL, 'i', "input", FIELD(reading.input), "FILE",
	  "Check the files behind this recording, instead of this machine",
	  .call = parse_only_input_option },
	{ OPTION_COUNT, 'v', "verbose", FIELD(reading.verbose), NULL, "Say what each check found" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = reading_options },

	{ OPTION_MISSING, 'F', "dont-fork" },
	{ OPTION_MISSING, 0, "dso" },
	{ OPTION_MISSING, 0, "failure-snippet-lines" },
	{ OPTION_MISSING, 'j', "junit" },
	{ OPTION_MISSING, 0, "list-workloads" },
	{ OPTION_MISSING, 0, "record-ctl" },
	{ OPTION_MISSING, 'r', "runs-per-test" },
	{ OPTION_MISSING, 'S', "sequential" },
	{ OPTION_MISSING, 'w', "workload" },
	{ 0 },
};

/* Each word is a number, or a part of a name. */
static struct error *find_checks(const char *const *words, size_t count, u64 *found)
{
	for (size_t word = 0; word < count; word++) {
		u64 matches = 0, number;
		bool is_number = text_to_u64(words[word], &number);

		for (size_t i = 0; all_checks[i].name; i++)
			if (is_number ? number == i + 1
				      : !!strcasestr(all_checks[i].name, words[word]))
				matches |= BIT(i);
		if (!matches)
			return error_new("there is no check '%s'; 'afar test list' shows them",
					 words[word]);
		*found |= matches;
	}
	return NULL;
}

static struct error *choose_checks(struct test_run *run, bool is_listing)
{
	const struct test_settings *settings = &run->settings;
	size_t count = settings->words.count - is_listing;
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list skipped = { 0 };

	if (count)
		TRY(find_checks(settings->words.items + is_listing, count, &run->chosen));
	for (size_t i = 0; all_checks[i].name; i++) {
		bool applies =
			!settings->reading.input || all_checks[i].need == NEEDS_ANY_RECORDING;

		if (!count && applies)
			run->chosen |= BIT(i);
		if (run->chosen & BIT(i) && !applies)
			return error_new("'%s' checks this machine, and takes no -i",
					 all_checks[i].name);
	}
	text_split(settings->skipped ?: "", ',', &arena, &skipped);

	return find_checks(skipped.items, skipped.count, &run->skipped);
}

static struct error *open_recording(struct test_run *run)
{
	struct reading_settings settings = run->settings.reading;

	if (!settings.input) {
		run->no_recording = own_run_record(&run->own, &run->recorder_warnings);
		if (run->no_recording)
			return NULL;
		settings.input = run->own.file.path;
	}
	settings.quiet = !settings.verbose;
	TRY(reading_open(&run->reading, &settings));
	scratch_file_remove(&run->own.file); /* it is open now */
	reading_end_progress(&run->reading);
	if (settings.verbose)
		terminal_say_warnings(&run->recorder_warnings);
	return NULL;
}

static struct error *run_check(struct test_run *run, size_t index, struct verdict *verdict)
{
	const struct check *check = &all_checks[index];
	bool needs_recording = check->need != NEEDS_THIS_MACHINE;

	if (run->skipped & BIT(index)) {
		verdict_set(verdict, OUTCOME_SKIPPED, "by --skip");
		return NULL;
	}
	if (needs_recording && !run->reading.profile && !run->no_recording)
		TRY(open_recording(run));
	if (needs_recording && run->no_recording)
		verdict_set(verdict, OUTCOME_SKIPPED, "afar cannot record itself: %s",
			    run->no_recording->message);
	else
		check->run(&(struct check_subject){ run->reading.profile,
						    run->settings.reading.input ? NULL : &run->own,
						    run->settings.objdump },
			   verdict);
	return NULL;
}

static void print_verdict(const struct test_run *run, struct verdict *verdict, struct buffer *out)
{
	static const char *const words[] = { "Ok", "Skip", "FAILED!" };
	static const char *const colours[] = { "\033[32m", "\033[33m", "\033[31m" };
	bool colour = terminal_wants_colour();
	AUTO_FREE string_list details = warnings_take(&verdict->details);

	buffer_printf(out, ": %s%s%s (", colour ? colours[verdict->outcome] : "",
		      words[verdict->outcome], colour ? "\033[m" : "");
	buffer_name(out, verdict->reason ?: "", 0);
	buffer_char(out, ')');
	for (size_t i = 0; run->settings.reading.verbose && i < details.count; i++) {
		buffer_string(out, "\n     ");
		buffer_name(out, details.items[i], 0);
	}
}

static struct error *report_check(struct test_run *run, size_t index, bool is_listing, int *status)
{
	CLEANUP(verdict_free) struct verdict verdict = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	buffer_printf(&text, "%3zu: %-*s", index + 1, is_listing ? 0 : NAME_WIDTH,
		      all_checks[index].name);
	if (!is_listing) {
		TRY(run_check(run, index, &verdict));
		print_verdict(run, &verdict, &text);
	}
	if (verdict.outcome == OUTCOME_FAILED)
		*status = EXIT_FAILURE;
	buffer_char(&text, '\n');
	return terminal_write(&text);
}

static void run_free(struct test_run *run)
{
	reading_close(&run->reading);
	own_run_free(&run->own);
	warnings_free(&run->recorder_warnings);
	error_free(run->no_recording);
	vec_free(&run->settings.words);
}

static struct error *run_test(int argc, char **argv, int *status)
{
	CLEANUP(run_free) struct test_run run = { 0 };
	const string_list *words = &run.settings.words;

	TRY(options_parse(&test_command, argc, argv, &run.settings, &run.settings.words));

	bool is_listing = words->count && !strcmp(words->items[0], "list");

	TRY(choose_checks(&run, is_listing));
	for (size_t i = 0; all_checks[i].name; i++)
		if (run.chosen & BIT(i))
			TRY(report_check(&run, i, is_listing, status));
	return NULL;
}

const struct command test_command = {
	.name = "test",
	.summary = "Check that afar works on this machine, or with a recording's files",
	.usage = "[OPTIONS] [list] [NUMBER|NAME]...",
	.options = options,
	.run = run_test,
};
