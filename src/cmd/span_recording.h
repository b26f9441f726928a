/* What `kwork` and `latency` share. A board has only their `record`. */
#pragma once

#include "cmd/record_settings.h"
#include "profile/timing/named_span.h"

#define KERNEL_WORK_KINDS (1u << SPAN_IRQ | 1u << SPAN_SOFTIRQ | 1u << SPAN_WORKQUEUE)

/* The events of those kinds of kernel work. `with_delays` adds those that queue it. */
struct error *add_kernel_work_events(struct record_settings *settings, unsigned kinds,
				     bool with_delays);
/*
 * Refuses options under which a start could meet the end of a later span, and keeps -F and -c from
 * the tracepoints. `may_change_cpu`: some spans can end on another CPU than they began on.
 */
struct error *settle_for_pairing(struct record_settings *settings, bool may_change_cpu);
/* In a build without the views of `command`, refuses `word` unless it is "record" or an option. */
struct error *refuse_view_on_board(const struct command *command, const char *word);
/* For OPTION_CALL: a list of irq, softirq and workqueue, into an unsigned with a bit for each. */
struct error *parse_kwork_option(void *field, const char *value);
