/* Why the kernel would not open an event, and what to do about it. `code` is the errno. */
#pragma once

#include "base/warnings.h"
#include "events/event_list.h"

struct refused_open {
	struct event_attr attr; /* of the last attempt */
	s32 tid, cpu;
	int code;
	bool had_leader;
};

bool refusal_is_about_permission(int code);
bool refusal_is_about_support(int code);
/* The value of kernel.perf_event_paranoid. */
s64 refusal_paranoia(void);

struct error *refusal_explain(const struct selected_event *event,
			      const struct refused_open *refusal);
/* For an event that is shown as not supported, if it is only its group or a modifier that is. */
void refusal_warn_of_setting(const struct selected_event *event, const struct refused_open *refusal,
			     struct warnings *warnings);
