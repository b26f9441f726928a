/* Chooses between text and the terminal browser, and parses the options of call graphs. */
#include "base/built_with.h"
#include "cli/browsing.h"
#include "tui/screen.h"

const struct option interface_options[] = {
	{ OPTION_FLAG, 0, "stdio", offsetof(struct interface_choice, stdio), NULL,
	  "Print text, even on a terminal" },
	{ OPTION_FLAG, 0, "tui", offsetof(struct interface_choice, tui), NULL,
	  "Open the browser (the default on a terminal); ? there lists its keys" },
	{ 0 },
};

struct error *interface_choose(struct interface_choice choice, const char *text_option,
			       bool *uses_browser)
{
	if (choice.stdio)
		text_option = "--stdio";
	*uses_browser = false;
	if (text_option)
		return choice.tui ? error_new("use either --tui or %s", text_option) : NULL;

	struct error *refusal =
		BUILT_WITH(browser) ? screen_check() : error_new("the board build has no browser");

	*uses_browser = !refusal;
	if (choice.tui)
		return error_wrap(refusal, "--tui");
	error_free(refusal);
	return NULL;
}

const char *graph_text_option(const struct graph_options *graph)
{
	if (graph->style == GRAPH_FLAT)
		return "flat call graphs";
	return graph->style == GRAPH_FOLDED ? "folded call graphs" : NULL;
}
