#include "sys/ids.h"

#include <ctype.h>
#include <unistd.h>

#include "base/sort.h"
#include "sys/kernel_file.h"

#define CPU_FOLDER "/sys/devices/system/cpu"
#define LONGEST_RANGE 65536

/* How many members are below `id`. */
static size_t rank_of(const id_set *set, s32 id)
{
	return COUNT_LEADING(i, set->count, set->items[i] < id);
}

bool id_set_has(const id_set *set, s32 id)
{
	size_t rank = rank_of(set, id);

	return rank < set->count && set->items[rank] == id;
}

void id_set_add(id_set *set, s32 id)
{
	if (id_set_has(set, id))
		return;

	size_t rank = rank_of(set, id);

	vec_reserve(set, 1);
	memmove(set->items + rank + 1, set->items + rank, (set->count++ - rank) * sizeof(id));
	set->items[rank] = id;
}

void id_set_free(id_set *set)
{
	vec_free(set);
}

static bool take_id(const char **at, s64 *id)
{
	char *end;

	if (!isdigit((u8) * *at))
		return false;
	*id = strtoll(*at, &end, 10);
	*at = end;
	return *id <= INT32_MAX;
}

static bool take_range(const char **at, id_set *set)
{
	s64 first, last;

	if (!take_id(at, &first))
		return false;
	last = first;
	if (**at == '-') {
		++*at;
		if (!take_id(at, &last) || last < first || last - first > LONGEST_RANGE)
			return false;
	}
	for (s64 id = first; id <= last; id++)
		id_set_add(set, (s32)id);
	return true;
}

struct error *id_set_parse(const char *list, id_set *set)
{
	for (const char *at = list; take_range(&at, set); at++) {
		if (!*at)
			return NULL;
		if (*at != ',')
			break;
	}
	return error_new("'%s' is not a list of numbers such as 1,4-6", list);
}

struct error *online_cpus(id_set *cpus)
{
	AUTO_FREE char *list = kernel_file_text(CPU_FOLDER "/online");

	if (!list)
		return error_system(CPU_FOLDER "/online (is sysfs mounted on /sys?)");
	return error_wrap(id_set_parse(list, cpus), CPU_FOLDER "/online");
}

static id_set present_cpus(void)
{
	AUTO_FREE char *list = kernel_file_text(CPU_FOLDER "/present");
	id_set cpus = { 0 };

	if (list)
		error_free(id_set_parse(list, &cpus));
	return cpus;
}

void offline_cpus(const id_set *online, id_set *cpus)
{
	CLEANUP(id_set_free) id_set present = present_cpus();

	vec_for_each(cpu, &present)
		if (!id_set_has(online, *cpu))
			id_set_add(cpus, *cpu);
}

u32 present_cpu_count(void)
{
	CLEANUP(id_set_free) id_set cpus = present_cpus();

	return cpus.count ? (u32)vec_last(&cpus) + 1 : (u32)sysconf(_SC_NPROCESSORS_CONF);
}
