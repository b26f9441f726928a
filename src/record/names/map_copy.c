#include "record/names/map_copy.h"

#include <sys/stat.h>
#include <unistd.h>

#include "base/sort.h"
#include "sys/clock.h"

#define COMPARED_SIZE 256

static bool still_ends_alike(const struct map_copy *copy, int fd)
{
	char end[COMPARED_SIZE];
	size_t size = MIN(copy->text.size, sizeof(end)), start = copy->text.size - size;

	return !size || (pread(fd, end, size, (off_t)start) == (ssize_t)size &&
			 !memcmp(end, copy->text.data + start, size));
}

void map_copy_update(struct map_copy *copy, int fd, struct map_copies *all)
{
	struct stat status;

	if (copy->has_stopped || fstat(fd, &status) || (u64)status.st_size == copy->text.size)
		return;
	if (!still_ends_alike(copy, fd)) {
		copy->has_stopped = true;
		return;
	}

	u64 gained = (u64)status.st_size - copy->text.size;

	/* Later lines overrule earlier ones, so the start of a map is worse than none. */
	if (gained > all->limit - all->size) {
		map_copy_free(copy, all);
		copy->has_stopped = true;
		return;
	}

	ssize_t got = pread(fd, buffer_room(&copy->text, (size_t)gained), (size_t)gained,
			    (off_t)copy->text.size);

	if (got <= 0)
		return;
	copy->text.size += (size_t)got;
	all->size += (size_t)got;
	vec_push(&copy->lengths, (struct map_length){ clock_now(CLOCK_REALTIME), copy->text.size });
}

struct bytes map_copy_as_of(const struct map_copy *copy, u64 time)
{
	size_t count = vec_count_keys_up_to(&copy->lengths, time);
	size_t size = count ? copy->lengths.items[count - 1].size : 0;

	while (size && copy->text.data[size - 1] != '\n')
		size--;
	return (struct bytes){ (const u8 *)copy->text.data, size };
}

void map_copy_free(struct map_copy *copy, struct map_copies *all)
{
	all->size -= copy->text.size;
	buffer_free(&copy->text);
	vec_free(&copy->lengths);
	*copy = (struct map_copy){ 0 };
}
