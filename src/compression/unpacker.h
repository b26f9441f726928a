/* The one zstd stream that runs through all compressed records of a file. */
#pragma once

#include "base/error.h"

struct unpacker;

/*
 * Unpacks from `input`, which it advances, into at most `room` bytes. Makes `*unpacker` if that is
 * NULL. Gives less than `room` only once all of `input` has come out.
 */
struct error *unpacker_run(struct unpacker **unpacker, struct bytes *input, u8 *output, size_t room,
			   size_t *produced);
void unpacker_free(struct unpacker *unpacker);
