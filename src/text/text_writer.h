/* Where text goes piece by piece, so that long output needs no more memory than short. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Takes a piece of output and empties `text`. terminal_write() is one. */
typedef struct error *text_writer(struct buffer *text);
