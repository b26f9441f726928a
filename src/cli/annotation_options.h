/* The options of the commands that show annotated code. */
#pragma once

#include "cli/options.h"
#include "views/annotate/annotation_lines.h"

struct annotation_settings {
	struct annotation_options options;
	struct annotation_style style;
	bool no_source;
};

/* For OPTION_GROUP, over a struct annotation_settings. */
extern const struct option annotation_option_group[];
/* Of those, the ones that find and disassemble the code. */
extern const struct option code_option_group[];

bool annotation_settings_are_used(const struct annotation_settings *settings);
/* After parsing: refuses what does not go together, and fills in the rest. */
struct error *annotation_settings_settle(struct annotation_settings *settings);
/* The same for report and top, which show code only in the browser. */
struct error *annotation_settings_for_browser(struct annotation_settings *settings,
					      bool uses_browser);
void annotation_settings_free(struct annotation_settings *settings);
