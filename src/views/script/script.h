/* `afar script`: every sample of a recording as text, in perf's layout. */
#pragma once

#include "text/text_writer.h"
#include "views/script/field_request.h"
#include "views/script/options.h"

struct script_output {
	text_writer *write;
	int file; /* where `write` leads, if it may be written directly; else -1 */
};

/* Reads the whole recording. */
struct error *script_print(struct profile *profile, const struct script_options *options,
			   struct script_output output);
