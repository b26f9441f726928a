/* The page of web/, made into one file with the data that it shows. */
#pragma once

#include "base/buffer.h"

struct web_file {
	const char *name, *text;
};

/* Made from web/ by the build. Ends with a zeroed entry. */
extern const struct web_file web_files[];

/* `json` is what web/report.d.ts describes. */
void web_page_assemble(const char *title, const struct buffer *json, struct buffer *out);
