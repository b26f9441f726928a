/* Rising numbers in the kernel's notation: "0,2-3". */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

/* Start with `out` set and the rest zeroed. */
struct number_list {
	struct buffer *out;
	bool has_run;
	s64 first, last; /* of the run that has yet to be printed */
};

void number_list_add(struct number_list *list, s64 number);
/* Adds the numbers of the set bits in the next `count` words of `in`. */
void number_list_add_mask(struct number_list *list, struct cursor *in, u64 count,
			  unsigned word_size);
void number_list_end(struct number_list *list);
