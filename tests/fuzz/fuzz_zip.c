#include <stdlib.h>

#include "finder/zip.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	zip_members members = { 0 };

	zip_list_stored((struct bytes){ data, size }, &members);
	vec_for_each(member, &members)
		if (member->offset > size || member->size > size - member->offset)
			abort();
	vec_free(&members);
	return 0;
}
