#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = MAX(needed, *capacity ? 2 * *capacity : 4);
	return xreallocarray(items, *capacity, item_size);
}
