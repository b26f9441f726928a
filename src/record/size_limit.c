#include "record/size_limit.h"

/*
 * A quarter always stays for samples. What is reserved holds although the last records pass the
 * limit, and a JIT's map that is reserved for may still grow a little.
 */
u64 size_limit_room_for_files(const struct size_limit *limit, u64 written)
{
	u64 share = MIN(limit->bytes ? limit->bytes / 4 * 3 : UINT64_MAX, ATTACHED_FILES_LIMIT);
	u64 left = limit->bytes - MIN(limit->bytes, written);

	share -= MIN(share, limit->spent);
	return limit->bytes ? MIN(MAX(left, limit->reserved + limit->bytes / 8), share) : share;
}
