/* GNU build ids, cut to the 20 bytes that perf.data holds. */
#pragma once

#include "base/types.h"

#define BUILD_ID_MAX_SIZE 20

struct build_id {
	u8 size;                     /* 0 if there is none */
	u8 bytes[BUILD_ID_MAX_SIZE]; /* zero past `size` */
};

struct build_id_text {
	char hex[2 * BUILD_ID_MAX_SIZE + 1];
};

struct build_id build_id_from(struct bytes bytes);
/* False if either is absent. Old recordings pad short ids with zeros, which is allowed for. */
bool build_id_equal(const struct build_id *left, const struct build_id *right);
struct build_id_text build_id_format(const struct build_id *id);
bool build_id_parse(const char *hex, struct build_id *id);
/* The id without the zeros with which old recordings pad those of 8 and 16 bytes. */
struct build_id build_id_without_padding(struct build_id id);
