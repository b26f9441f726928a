/* Pieces of JSON. */
#pragma once

#include "base/buffer.h"

/* With its quotes. A byte that is not part of valid UTF-8 becomes U+FFFD. */
void json_string(struct buffer *out, const char *text);
