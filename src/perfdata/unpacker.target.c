#include "perfdata/unpacker.h"

struct error *unpacker_run(struct unpacker **unpacker UNUSED, struct bytes *input UNUSED,
			   u8 *output UNUSED, size_t room UNUSED, size_t *produced UNUSED)
{
	return error_new("the board build cannot read compressed records; use the full build");
}

void unpacker_free(struct unpacker *unpacker UNUSED)
{
}
