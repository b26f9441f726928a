/* How the kernel spells arrays, bitmaps, network addresses and the like. */
#pragma once

#include "tracepoint/format.h"

/* Text from a sample, up to a NUL, without the newline that messages often end in. */
void render_string(struct buffer *out, struct bytes text);
void render_prefixed_hex(struct buffer *out, u64 value);
/* `separator` may be NUL, for none. */
void render_hex_bytes(struct buffer *out, struct bytes bytes, char separator);
void render_array(struct buffer *out, struct bytes bytes, u64 count, u64 element_size,
		  const struct traced_kernel *kernel);
/* "00000000,0000010f" */
void render_bitmask(struct buffer *out, struct bytes longs, size_t bits,
		    const struct traced_kernel *kernel);
/* "0-3,8" */
void render_bit_list(struct buffer *out, struct bytes longs, size_t bits,
		     const struct traced_kernel *kernel);

/*
 * The forms of %p that print what is pointed to. `extension` is what follows "%p".
 * Those of %ph and %pb take `width` as their length.
 */
bool extension_reads_memory(const char *extension);
void render_pointee(struct buffer *out, const char *extension, int width, struct bytes bytes,
		    const struct traced_kernel *kernel);
/* The forms that print the address itself, or its symbol. */
void render_pointer(struct buffer *out, const char *extension, u64 address,
		    const struct kernel_address_symbolizer *symbolizer);
