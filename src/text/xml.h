/* Text inside SVG and HTML. */
#pragma once

#include "base/buffer.h"

/* Fit for an element or a quoted attribute. Controls and what is not UTF-8 come out as \xNN. */
void buffer_xml(struct buffer *out, const char *text, size_t length);
/* The same for a place without markup. */
void buffer_printable(struct buffer *out, const char *text, size_t length);
