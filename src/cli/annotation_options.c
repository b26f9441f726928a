#include "cli/annotation_options.h"
#include "base/names.h"

#define FIELD(name) offsetof(struct annotation_settings, name)

static struct error *parse_percent_type(void *field, const char *value)
{
	int kind = name_index(value,
			      NAMES("local-period", "local-hits", "global-period", "global-hits"));
	struct annotation_style *style = field;

	if (kind < 0)
		return error_new(
			"'%s' is none of local-period, local-hits, global-period and global-hits",
			value);
	style->by_samples = kind % 2;
	style->of_all_samples = kind / 2;
	return NULL;
}

const struct option code_option_group[] = {
	{ OPTION_FLAG, 0, "no-source", FIELD(no_source), NULL,
	  "Show instructions without their source" },
	{ OPTION_LIST, 0, "source-dir", FIELD(options.sources.folders), "DIR",
	  "Look for source files under DIR, by the longest ending of their paths. May be "
	  "repeated" },
	{ OPTION_STRING, 0, "prefix", FIELD(options.sources.prefix), "DIR",
	  "Put DIR before the paths of source files" },
	{ OPTION_UNSIGNED, 0, "prefix-strip", FIELD(options.sources.prefix_strip), "N",
	  "With --prefix: first take N folders off those paths" },
	{ OPTION_STRING, 'M', "disassembler-style", FIELD(options.disassembler.style), "STYLE",
	  "intel or att on x86, or whatever else objdump's -M takes" },
	{ OPTION_STRING, 0, "objdump", FIELD(options.disassembler.objdump), "PROGRAM",
	  "Disassemble with this objdump, GNU's or LLVM's" },
	{ 0 },
};

const struct option annotation_option_group[] = {
	{ OPTION_GROUP, .group = code_option_group },
	{ OPTION_FLAG, 0, "asm-raw", FIELD(style.raw_bytes), NULL,
	  "Show the bytes of each instruction" },
	{ OPTION_CALL, 0, "percent-type", FIELD(style), "KIND",
	  "Whether an instruction's share is of its function or of the recording, by period or by "
	  "samples: local-period (the default), local-hits, global-period or global-hits",
	  .call = parse_percent_type },
	{ 0 },
};

struct error *annotation_settings_settle(struct annotation_settings *settings)
{

	settings->style.source = !settings->no_source;
	return source_paths_check(&settings->options.sources);
}

bool annotation_settings_are_used(const struct annotation_settings *settings)
{
	const struct annotation_options *options = &settings->options;
	const struct annotation_style *style = &settings->style;

	return options->disassembler.style || options->disassembler.objdump ||
	       options->sources.folders.count || options->sources.prefix || settings->no_source ||
	       style->raw_bytes || style->by_samples || style->of_all_samples;
}

struct error *annotation_settings_for_browser(struct annotation_settings *settings,
					      bool uses_browser)
{
	if (annotation_settings_are_used(settings) && !uses_browser)
		return error_new(
			"options for source and disassembly apply only in the browser; for "
			"text, use 'afar annotate'");
	return annotation_settings_settle(settings);
}

void annotation_settings_free(struct annotation_settings *settings)
{
	vec_free(&settings->options.sources.folders);
}
