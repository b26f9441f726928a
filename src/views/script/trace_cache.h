/*
 * The texts of recent tracepoint samples. Most events repeat a few sets of fields, as when the same
 * threads take turns on a CPU, and then each is formatted once.
 */
#pragma once

#include "profile/pass.h"

/* One thread's. It is freed with free(). */
struct trace_cache;

/* Appends what trace_format_print() would. Makes `*cache` if that is NULL. */
void trace_cache_print(struct trace_cache **cache, const struct trace_format *format,
		       struct batch *batch, const struct sample *sample, struct buffer *out);
