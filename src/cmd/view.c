/* afar view: the web report, opened in the user's browser. */
#include <unistd.h>

#include "base/text.h"
#include "cmd/commands.h"
#include "cmd/export.h"
#include "sys/program.h"
#include "views/web/web_browser.h"

#define PAGE_SUFFIX ".html"

static const struct option options[] = {
	{ OPTION_STRING, 'o', "output", offsetof(struct export_settings, output), "FILE",
	  "Keep the page here (default: a private file in $TMPDIR or /tmp)" },
	{ OPTION_GROUP, .group = export_content_options },
	{ 0 },
};

/* The page stays there, since the browser reads it later, and again at each reload. */
static struct error *export_to_temporary_file(struct export_settings *settings, char **path)
{
	*path = xasprintf("%s/afar-view-XXXXXX" PAGE_SUFFIX, temporary_folder());

	int fd = mkstemps(*path, strlen(PAGE_SUFFIX));

	if (fd < 0)
		return error_system("cannot make a temporary file in %s", temporary_folder());
	close(fd);
	settings->output = *path;

	struct error *error = export_write(settings);

	if (error)
		unlink(*path);
	return error;
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	CLEANUP(export_settings_free) struct export_settings settings = EXPORT_DEFAULTS;
	AUTO_FREE string_list recordings = { 0 };
	AUTO_FREE char *temporary = NULL;

	TRY(options_parse(&view_command, argc, argv, &settings, &recordings));
	if (recordings.count + !!settings.reading.input > 1)
		return error_new("name one recording; 'afar diff -o FILE.html' compares two");
	if (settings.output && !ends_with(settings.output, PAGE_SUFFIX))
		return error_new("-o: a browser needs a name that ends in " PAGE_SUFFIX
				 ", not '%s'",
				 settings.output);
	if (recordings.count)
		settings.reading.input = recordings.items[0];
	settings.format = "html";
	TRY(settings.output ? export_write(&settings)
			    : export_to_temporary_file(&settings, &temporary));
	return error_wrap(web_browser_open(settings.output), "cannot show %s", settings.output);
}

const struct command view_command = {
	.name = "view",
	.summary = "Open a recording's web report in the browser",
	.usage = "[OPTIONS] [FILE]",
	.options = options,
	.run = run,
};
