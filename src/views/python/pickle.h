/*
 * Values in the form that Python's pickle module reads: plain data only, so loading runs nothing.
 * The items of a list, a tuple or a dictionary go between pickle_open() and pickle_close().
 */
#pragma once

#include "base/buffer.h"
#include "base/map.h"

/* The values are pickle's opcodes. */
enum pickle_container {
	PICKLE_DICTIONARY = 'd',
	PICKLE_LIST = 'l',
	PICKLE_TUPLE = 't'
};

struct pickle {
	struct buffer *out;
	struct map names; /* from an address to its index in the reader's memo, plus 1 */
};

/* One value follows. */
struct pickle pickle_begin(struct buffer *out);
void pickle_end(struct pickle *pickle);

void pickle_open(struct pickle *pickle);
void pickle_close(struct pickle *pickle, enum pickle_container container);

void pickle_bool(struct pickle *pickle, bool value);
void pickle_signed(struct pickle *pickle, s64 value);
void pickle_unsigned(struct pickle *pickle, u64 value);
void pickle_bytes(struct pickle *pickle, struct bytes bytes);
void pickle_bytearray(struct pickle *pickle, struct bytes bytes);
/* The reader chooses how these two are decoded. */
void pickle_text(struct pickle *pickle, struct bytes text);
/* For text that stays at its address until pickle_end(), and is written once. NULL is None. */
void pickle_name(struct pickle *pickle, const char *name);
