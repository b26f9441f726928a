/* Why the kernel would not open an event, and what to do about it. `code` is the errno. */
#pragma once

#include "events/event_list.h"

bool refusal_is_about_permission(int code);
bool refusal_is_about_support(int code);
/* The value of kernel.perf_event_paranoid. */
s64 refusal_paranoia(void);

struct error *refusal_explain(const struct selected_event *event, s32 tid, int code);
