#include "cli/browsing.h"
#include "cli/top_browser.h"

struct error *browser_refusal(void)
{
	return error_new("the board build has no browser");
}

struct error *report_in_browser(struct reading *reading UNUSED, struct query *query UNUSED,
				const struct report_style *style UNUSED,
				const struct annotation_settings *annotation UNUSED)
{
	return browser_refusal();
}

struct error *top_in_browser(struct top_browsing *settings UNUSED)
{
	return browser_refusal();
}
