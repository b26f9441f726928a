/* The members of a zip file, such as an APK, that can be mapped as they lie. */
#pragma once

#include "base/vec.h"

struct zip_member {
	u64 offset, size;  /* of its content */
	struct bytes name; /* in the file's bytes */
};

typedef VEC(struct zip_member) zip_members;

/* Appends those that are neither compressed nor encrypted; none unless `file` is a zip file. */
void zip_list_stored(struct bytes file, zip_members *members);
