/* --max-size: shares it out between the records and the files that are attached. */
#pragma once

#include "base/types.h"

/* The most that attached files may add to a recording of any size. */
#define ATTACHED_FILES_LIMIT (256 * MIB)

struct size_limit {
	u64 bytes;    /* 0 if there is no limit */
	u64 reserved; /* for the files that are due so far */
	u64 room;     /* what files may still take */
	u64 spent;    /* on files, in this recording */
};

/* How much the attached files may take, now that the records have taken `written`. */
u64 size_limit_room_for_files(const struct size_limit *limit, u64 written);

static inline void size_limit_spend(struct size_limit *limit, u64 size)
{
	limit->room -= MIN(limit->room, size);
	limit->reserved -= MIN(limit->reserved, size);
	limit->spent += size;
}

static inline bool size_limit_is_reached(const struct size_limit *limit, u64 written)
{
	return limit->bytes && written + limit->reserved >= limit->bytes;
}
