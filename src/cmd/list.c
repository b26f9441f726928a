/* afar list: the events that -e takes on this machine. */
#include <fcntl.h>

#include "base/built_with.h"
#include "base/file.h"
#include "base/names.h"
#include "base/text.h"
#include "base/wildcard.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "events/metrics/available.h"
#include "events/vendor_catalogue.h"
#include "remote/served.h"
#include "text/json.h"

#define FIELD(name) offsetof(struct list_settings, name)
#define NAME_WIDTH 50
#define ALL_CATEGORIES (BIT(CATEGORY_COUNT) - 1)
#define FORMS (BIT(CATEGORY_RAW) | BIT(CATEGORY_BREAKPOINT))

struct list_settings {
	const char *output, *pmu;
	bool json, names_only, details;
	enum choice descriptions;
};

static const struct option options[] = {
	{ OPTION_FLAG, 0, "details", FIELD(details), NULL,
	  "Show the numbers that each name stands for, and the formula of each metric" },
	{ OPTION_STRING, 0, "unit", FIELD(pmu), "PMU", "Show only the events of this PMU" },
	{ OPTION_CHOICE, 'd', "desc", FIELD(descriptions), NULL,
	  "Describe vendors' events and metrics (the default)" },
	{ OPTION_FLAG, 0, "raw-dump", FIELD(names_only), NULL, "Print only names, on one line" },
	{ OPTION_FLAG, 'j', "json", FIELD(json), NULL, "Print a JSON array" },
	{ OPTION_STRING, 'o', "output", FIELD(output), "FILE", "Print to FILE" },
	{ OPTION_GROUP, .group = remote_options },
	{ OPTION_MISSING, 0, "cputype" },
	{ OPTION_MISSING, 0, "debug" },
	{ OPTION_MISSING, 0, "deprecated" },
	{ OPTION_MISSING, 'v', "long-desc" },
	{ 0 },
};

static const char *const labels[CATEGORY_COUNT] = {
	[CATEGORY_HARDWARE] = "Hardware event",
	[CATEGORY_SOFTWARE] = "Software event",
	[CATEGORY_TOOL] = "Tool event",
	[CATEGORY_CACHE] = "Hardware cache event",
	[CATEGORY_PMU] = "Kernel PMU event",
	[CATEGORY_VENDOR] = "Vendor event",
	[CATEGORY_RAW] = "Raw hardware event descriptor",
	[CATEGORY_BREAKPOINT] = "Hardware breakpoint",
	[CATEGORY_TRACEPOINT] = "Tracepoint event",
};

static const struct {
	const char *word;
	u64 categories; /* none for those that afar lacks */
} category_words[] = {
	{ "hw", BIT(CATEGORY_HARDWARE) },
	{ "hardware", BIT(CATEGORY_HARDWARE) },
	{ "sw", BIT(CATEGORY_SOFTWARE) | BIT(CATEGORY_TOOL) },
	{ "software", BIT(CATEGORY_SOFTWARE) | BIT(CATEGORY_TOOL) },
	{ "cache", BIT(CATEGORY_CACHE) },
	{ "hwcache", BIT(CATEGORY_CACHE) },
	{ "pmu", BIT(CATEGORY_PMU) | BIT(CATEGORY_VENDOR) },
	{ "vendor", BIT(CATEGORY_VENDOR) },
	{ "pfm", BIT(CATEGORY_VENDOR) },
	{ "tracepoint", BIT(CATEGORY_TRACEPOINT) },
	{ "sdt" },
};

struct listing {
	const struct list_settings *settings;
	struct event_list machine;
	catalogue entries;
	struct buffer text;
	struct json_writer json;
	struct warnings warnings;
	size_t shown;
};

static void listing_free(struct listing *listing)
{
	terminal_say_warnings(&listing->warnings);
	warnings_free(&listing->warnings);
	event_list_free(&listing->machine);
	vec_free(&listing->entries);
	buffer_free(&listing->text);
}

static void print_json_member(struct json_writer *json, const char *key, const char *value)
{
	if (!value)
		return;
	json_break(json, "\n\t");
	json_text(json, key, value);
}

static void print_json(const struct catalogue_entry *entry, struct json_writer *json)
{
	AUTO_FREE char *unit = entry->unit ? xasprintf("%g%s", entry->scale, entry->unit) : NULL;

	json_break(json, "\n");
	json_open(json, NULL, '{');
	print_json_member(json, "EventName", entry->name);
	print_json_member(json, "EventAlias", entry->alias);
	print_json_member(json, "EventType", labels[entry->category]);
	print_json_member(json, "Unit", entry->pmu);
	print_json_member(json, "ScaleUnit", unit);
	print_json_member(json, "BriefDescription", entry->description);
	print_json_member(json, "Encoding", entry->encoding);
	buffer_char(json->out, '\n');
	json_close(json, '}');
}

static void print_description(struct listing *listing, const char *description)
{
	if (!is_known(description) || listing->settings->descriptions == CHOICE_NO)
		return;
	buffer_string(&listing->text, "\n       [");
	buffer_name(&listing->text, description, 0);
	buffer_char(&listing->text, ']');
}

static void print_detail(struct listing *listing, const char *detail)
{
	if (!detail)
		return;
	buffer_string(&listing->text, "\n        ");
	buffer_name(&listing->text, detail, 0);
}

static void print_text(struct listing *listing, const struct catalogue_entry *entry)
{
	struct buffer *out = &listing->text;

	buffer_string(out, "  ");

	size_t start = out->size;

	buffer_name(out, entry->name, 0);
	if (entry->alias) {
		buffer_string(out, " OR ");
		buffer_name(out, entry->alias, 0);
	}
	buffer_pad(out, start, -NAME_WIDTH);
	buffer_printf(out, " [%s]", labels[entry->category]);
	print_description(listing, entry->description);
	if (listing->settings->details) {
		print_detail(listing, entry->encoding);
		print_detail(listing, catalogue_raw_form(entry, &listing->machine));
	}
	buffer_char(out, '\n');
}

static void print_entry(struct listing *listing, const struct catalogue_entry *entry)
{
	const struct list_settings *settings = listing->settings;
	struct buffer *out = &listing->text;

	if (settings->json) {
		print_json(entry, &listing->json);
	} else if (settings->names_only) {
		buffer_name(out, entry->name, 0);
		buffer_char(out, ' ');
	} else {
		print_text(listing, entry);
	}
	listing->shown++;
}

static bool matches(const struct catalogue_entry *entry, const char *pattern, const char *pmu)
{
	return (wildcard_matches_any_case(pattern, entry->name) ||
		(entry->alias && wildcard_matches_any_case(pattern, entry->alias))) &&
	       (!pmu || (entry->pmu && wildcard_matches(pmu, entry->pmu)));
}

static struct error *print_categories(struct listing *listing, u64 categories, const char *pattern)
{
	if (listing->settings->json || listing->settings->names_only)
		categories &= ~FORMS;
	listing->entries.count = 0;
	for (enum event_category category = 0; category < CATEGORY_COUNT; category++) {
		struct error *error = NULL;

		if (categories & BIT(category))
			error = category == CATEGORY_VENDOR
					? vendor_catalogue_add(&listing->entries, &listing->machine,
							       &listing->warnings)
					: catalogue_add(&listing->entries, &listing->machine,
							category);
		if (error && categories == BIT(category))
			return error;
		warnings_add_error(&listing->warnings,
				   error_wrap(error, "%s are left out",
					      category == CATEGORY_VENDOR ? "vendors' events"
									  : "tracepoints"));
	}
	vec_for_each(entry, &listing->entries)
		if (matches(entry, pattern, listing->settings->pmu))
			print_entry(listing, entry);
	return NULL;
}

static void print_metric_json(const struct metric *metric, const char *pmu,
			      struct json_writer *json)
{
	AUTO_FREE char *unit = xasprintf("%g%s", metric->scale, metric->unit);

	json_break(json, "\n");
	json_open(json, NULL, '{');
	print_json_member(json, "MetricGroup", metric->groups);
	print_json_member(json, "MetricName", metric->name);
	print_json_member(json, "MetricExpr", metric->formula);
	print_json_member(json, "ScaleUnit", unit);
	print_json_member(json, "BriefDescription", metric->description);
	print_json_member(json, "Unit", pmu);
	buffer_char(json->out, '\n');
	json_close(json, '}');
}

static void print_metric(struct listing *listing, const struct metric *metric, const char *pmu)
{
	const struct list_settings *settings = listing->settings;
	struct buffer *out = &listing->text;

	listing->shown++;
	if (settings->json) {
		print_metric_json(metric, pmu, &listing->json);
		return;
	}
	buffer_string(out, settings->names_only ? "" : "  ");
	buffer_name(out, metric->name, 0);
	if (pmu && listing->machine.processors.count > 1 && !settings->names_only)
		buffer_printf(out, " (%s)", pmu);
	if (!settings->names_only)
		print_description(listing, metric->description);
	print_detail(listing, settings->details ? metric->formula : NULL);
	buffer_char(out, settings->names_only ? ' ' : '\n');
}

static void print_group(struct listing *listing, const char *group)
{
	listing->shown++;
	if (listing->settings->json) {
		json_break(&listing->json, "\n");
		json_open(&listing->json, NULL, '{');
		json_text(&listing->json, "MetricGroup", group);
		json_close(&listing->json, '}');
	} else {
		buffer_name(&listing->text, group, 0);
		buffer_char(&listing->text, listing->settings->names_only ? ' ' : '\n');
	}
}

static struct error *print_metrics(struct listing *listing, bool only_groups)
{
	const struct list_settings *settings = listing->settings;
	AUTO_FREE available_metrics metrics = { 0 };
	AUTO_FREE string_list groups = { 0 };

	if (!BUILT_WITH(metrics))
		return error_new("this board build was made without the feature `metrics`");
	TRY(metrics_find_available(&listing->machine, true, &metrics));
	if (!settings->json && !settings->names_only)
		buffer_string(&listing->text,
			      only_groups ? "\nMetric Groups:\n\n" : "\nMetrics:\n\n");
	vec_for_each(each, &metrics) {
		const struct pmu *pmu = each->processor ? each->processor->pmu : NULL;

		if (settings->pmu && !(pmu && wildcard_matches(settings->pmu, pmu->name)))
			continue;
		if (only_groups)
			text_split(each->metric->groups, ';', &listing->machine.arena, &groups);
		else
			print_metric(listing, each->metric, pmu ? pmu->name : NULL);
	}
	vec_sort(&groups, compare_strings);
	vec_for_each(group, &groups)
		if (group == groups.items || strcmp(group[-1], *group) != 0)
			print_group(listing, *group);
	return NULL;
}

/* A category, a pattern for whole tracepoint names, or one for any part of any name. */
static struct error *print_word(struct listing *listing, const char *word)
{
	if (is_among(word, NAMES("metric", "metrics", "metricgroup", "metricgroups")))
		return print_metrics(listing, strstr(word, "group"));
	for (size_t i = 0; i < ARRAY_SIZE(category_words); i++) {
		if (strcmp(word, category_words[i].word))
			continue;
		if (!category_words[i].categories)
			return error_new(
				"afar lacks perf's `list %s`; it lists hw, sw, cache, pmu, vendor, "
				"tracepoint, metric and metricgroup",
				word);
		return print_categories(listing, category_words[i].categories, "*");
	}
	if (strchr(word, ':'))
		return print_categories(listing, BIT(CATEGORY_TRACEPOINT), word);

	AUTO_FREE char *pattern = xasprintf("*%s*", word);

	return print_categories(listing, ALL_CATEGORIES & ~FORMS, pattern);
}

static struct error *deliver(const char *path, struct buffer *text)
{
	if (!path || is_served()) {
		terminal_start_pager();
		return terminal_write(text);
	}

	CLEANUP(close_variable) int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	return fd < 0 ? error_system("%s", path) : write_all(fd, text->data, text->size, path);
}

static struct error *list_on_board(struct remote *remote, int argc, char **argv, int *status)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE string_list words = { 0 };
	struct list_settings settings = { 0 };
	struct error *error = remote_parse(&list_command, argc, argv, &settings, &words)
				      ?: remote_run(remote, &list_command, argc, argv,
						    (struct board_job){ .output = &text }, status);

	TRY(remote_end(remote, error));
	return *status ? NULL : deliver(settings.output, &text);
}

static struct error *run(int argc, char **argv, int *status)
{
	struct list_settings settings = { 0 };
	AUTO_FREE string_list words = { 0 };
	CLEANUP(listing_free)
	struct listing listing = { &settings, .json = { &listing.text, ": " },
				   .machine.leaves_no_mount = true };
	struct remote remote = { 0 };

	if (remote_is_asked(&list_command, argc, argv, &remote.options.address))
		return list_on_board(&remote, argc, argv, status);
	TRY(options_parse(&list_command, argc, argv, &settings, &words));
	if (settings.names_only && (settings.json || settings.details))
		return error_new("--raw-dump excludes -j and --details");
	buffer_string(&listing.text, settings.json ? "[" : "");
	if (!words.count)
		TRY(print_categories(&listing, ALL_CATEGORIES, "*"));
	vec_for_each(word, &words)
		TRY(print_word(&listing, *word));
	buffer_string(&listing.text, settings.json ? "\n]\n" : settings.names_only ? "\n" : "");
	if (!listing.shown && !settings.json && !settings.names_only)
		terminal_say("this machine has no such event");
	return deliver(settings.output, &listing.text);
}

const struct command list_command = {
	.name = "list",
	.summary = "List the events that this machine offers",
	.usage = "[OPTIONS] [hw|sw|cache|pmu|vendor|tracepoint|metric|PATTERN]...",
	.options = options,
	.run = run,
};
