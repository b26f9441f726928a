#include "views/web/web_browser.h"

#include <ctype.h>

#include "base/text.h"
#include "sys/program.h"

/* A browser that still runs after this long is taken to have started. */
#define PATIENCE_MS 1500

static void add_file_url(struct buffer *url, const char *absolute_path)
{
	buffer_string(url, "file://");
	for (const u8 *at = (const u8 *)absolute_path; *at; at++)
		buffer_printf(
			url, (*at < 0x80 && isalnum(*at)) || strchr("/-._~", *at) ? "%c" : "%%%02X",
			*at);
}

static struct error *start(const char *command, const char *url)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list words = { 0 };

	text_split(command, ' ', &arena, &words);
	vec_for_each(word, &words) {
		const char *slot = strstr(*word, "%s");
		AUTO_FREE char *filled =
			slot ? xasprintf("%.*s%s%s", (int)(slot - *word), *word, url, slot + 2)
			     : NULL;

		if (filled)
			*word = arena_strdup(&arena, filled);
	}
	if (!strstr(command, "%s"))
		vec_push(&words, url);
	vec_push(&words, NULL);
	return program_start(words.items, PATIENCE_MS);
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

struct error *web_browser_open(const char *path)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	CLEANUP(buffer_free) struct buffer url = { 0 };
	AUTO_FREE string_list commands = { 0 };
	AUTO_FREE char *absolute = realpath(path, NULL);
	struct error *error = NULL;

	if (!absolute)
		return error_system("cannot find it");
	add_file_url(&url, absolute);
	text_split(getenv("BROWSER") ?: "", ':', &arena, &commands);
	/* xdg-open would then try browsers for the terminal, which run no scripts. */
	if (!commands.count && !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY"))
		return error_new("there is no display; copy the page to a machine that has one, or "
				 "set BROWSER");
	if (!commands.count)
		vec_push(&commands, "xdg-open");
	vec_for_each(command, &commands) {
		error_free(error);
		if (!(error = start(*command, buffer_text(&url))))
			break;
	}
	return error;
}
