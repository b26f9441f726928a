/* Addresses with their names. The text of each location is made once, for all threads. */
#pragma once

#include "views/script/options.h"
#include "views/script/shared_text.h"

#define ADDRESS_WIDTH 16

/* One way to print frames. Thread-safe. */
struct frame_style;

/* `as_chain` gives each frame, and each inlined one, a line of its own. */
struct frame_style *frame_style_new(struct profile *profile, const struct script_options *options,
				    unsigned shows, bool as_chain);
/* Ends the life of the texts that it spliced. */
void frame_style_free(struct frame_style *style);
bool frame_style_suits(const struct frame_style *style, unsigned shows, bool as_chain);
/* The NEED_* work that its frames must have had. */
unsigned frame_style_needs(const struct frame_style *style);

/* Has the CPU fetch the text of a frame that is about to be printed. */
void frame_prefetch(struct frame_style *style, const struct frame *frame);
void print_frames(struct frame_style *style, unsigned worker, const struct frame *frames,
		  size_t count, struct spliced_text *out);

/* "main+0x1c", or "[unknown]". */
void print_symbol(const struct location *location, bool with_offset, struct buffer *out);
/* " (/usr/lib/libc.so.6)", as far as `shows` asks for it. */
void print_dso(const struct location *location, unsigned shows, struct buffer *out);
/* From the start of its file, or of its part of the kernel. The location must have a DSO. */
u64 offset_in_dso(const struct location *location);
