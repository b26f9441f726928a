/* One function of a jitdump as a small ELF file, which any reader of recordings understands. */
#pragma once

#include "perfdata/encoder.h"
#include "profile/profile.h"

/* The file offset of the code, and also its address in the file. */
#define JIT_IMAGE_CODE_OFFSET 128

/* Appends the file, with the function's name and source lines, to the empty `image`. */
struct error *jit_image_write(struct profile *profile, const struct mapping *function,
			      struct encoder *image, struct build_id *id);
