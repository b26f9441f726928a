/* What a recording says of the machine that it is made on. */
#pragma once

#include "arch/arch.h"
#include "events/event_list.h"
#include "perfdata/writer.h"

/* That of the kernel; NULL if afar does not know it. */
const struct arch *machine_arch(void);

/* Sets the features that name the machine, its processors and the command line. */
void machine_describe(struct writer *writer, struct event_list *event_list,
		      const string_list *command_line);
/* Sets those that tie the samples' clock to the wall clock. */
void machine_describe_clock(struct writer *writer, struct clock_reference reference);
void machine_attach_time_zone(struct encoder *attachments);

/* The FEATURE_TRACING_DATA of the event list's tracepoints. Empty if it has none. */
struct error *machine_encode_tracepoints(const struct event_list *event_list, struct encoder *out);
