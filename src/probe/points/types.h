/* Following members, pointers and indexes through the types that DWARF describes. */
#pragma once

#include "probe/points/fetch.h"

struct object {
	struct fetch fetch;
	const struct entry *type; /* without typedefs and qualifiers; NULL for void */
	unsigned dimension;       /* how many of an array's indexes have been given */
	u8 bit_count, bit_shift;  /* of a bit field, within a word of its type */
};

/* An object of the type of a variable or member, with no place yet. */
struct object object_of(const struct entry *variable);
/* 0 if it is not known. */
u64 object_size(const struct object *object);
/* Whether the access stays within the object, and follows no pointer. */
bool object_contains(const struct object *object, const struct access *access);
struct error *object_access(struct object *object, const struct access *access, bool big_endian);
/* Appends the kernel's type for it, if it has one. A string's cast also leads to its text. */
struct error *object_write_type(struct object *object, const char *cast, struct buffer *out);
/* The C name of a variable's type, such as "struct page*". */
void write_type_name(const struct entry *variable, struct buffer *out);
