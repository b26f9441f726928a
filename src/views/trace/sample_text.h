/* The text of what is not a system call: other events, page faults and stacks. Inside `work`. */
#pragma once

#include "profile/pass.h"
#include "profile/state.h"
#include "views/trace/options.h"

/* FAULTS_MAJOR or FAULTS_MINOR; 0 unless the event is one of them, with addresses. */
unsigned fault_kind_of(const struct event *event);

void print_other_event(const struct profile *profile, const struct trace_options *options,
		       struct batch *batch, const struct sample *sample, struct buffer *out);
void print_fault(const struct profile *profile, const struct sample *sample, struct buffer *out);
/* A line for each frame. False if --min-stack hides the sample. */
bool print_sample_stack(const struct trace_options *options, const struct sample *sample,
			bool with_kernel, struct buffer *out);
