/*
 * Output that refers to long, lasting texts instead of copying them. The stacks of a C++ program
 * print as gigabytes made of a few thousand texts, which only the kernel need ever copy.
 */
#pragma once

#include "text/text_writer.h"

/* A shorter text is cheaper to copy than to describe to writev(). */
#define SHORTEST_SPLICE 160

struct splice {
	size_t position; /* in the buffer, before which it goes */
	const char *text;
	size_t size;
};

struct spliced_text {
	struct buffer *buffer; /* all other text is appended here */
	VEC(struct splice) splices;
};

/* `lasting` must stay as it is until the output has been written. */
static inline void spliced_add(struct spliced_text *out, const char *lasting, size_t size)
{
	if (size < SHORTEST_SPLICE)
		buffer_add(out->buffer, lasting, size);
	else
		vec_push(&out->splices, (struct splice){ out->buffer->size, lasting, size });
}

/* Moves the splices to the end of the buffer, which can then travel to another thread alone. */
void spliced_seal(struct spliced_text *out);
/* These write a sealed buffer and empty it. The first copies it, a little at a time. */
struct error *spliced_copy(struct buffer *sealed, struct buffer *scratch, text_writer *write);
/* `name` is for the message. */
struct error *spliced_write(struct buffer *sealed, int fd, const char *name);
