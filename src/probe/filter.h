/* Shell patterns combined with !, &, | and parentheses. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

struct name_filter;

/* The result lives in `arena`. */
struct error *name_filter_parse(const char *text, struct arena *arena,
				const struct name_filter **filter);
/* Each pattern may match GROUP:EVENT or EVENT alone. */
bool name_filter_passes_event(const struct name_filter *filter, const char *group,
			      const char *event);
bool name_filter_passes(const struct name_filter *filter, const char *name);
