#include "sys/topology.h"

#include "sys/kernel_file.h"

#define CACHE_FOLDER CPU_FOLDER "/cpu%d/cache/index%u"

s64 topology_id(s32 cpu, const char *name)
{
	s64 id = 0;

	/* A kernel that knows no such level gives -1, or has no file. */
	kernel_file_number(&id, CPU_FOLDER "/cpu%d/topology/%s", cpu, name);
	return MAX(id, 0);
}

s64 topology_node(s32 cpu)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list names = { 0 };
	u64 node;

	kernel_folder_names(&arena, &names, CPU_FOLDER "/cpu%d", cpu);
	vec_for_each(name, &names)
		if (starts_with(*name, "node") && text_to_u64(*name + strlen("node"), &node))
			return (s64)node;
	return 0;
}

bool topology_cache(s32 cpu, unsigned *level, s64 *id)
{
	s64 wanted = *level, found = 0, each;

	for (unsigned index = 0; kernel_file_number(&each, CACHE_FOLDER "/level", cpu, index);
	     index++) {
		AUTO_FREE char *type = kernel_file_text(CACHE_FOLDER "/type", cpu, index);

		if ((wanted ? each != wanted : each <= found) || !strcmp(type ?: "", "Instruction"))
			continue;
		/* Device trees give caches no ids, so the first CPU that shares one names it. */
		if (kernel_file_number(id, CACHE_FOLDER "/id", cpu, index) ||
		    kernel_file_number(id, CACHE_FOLDER "/shared_cpu_list", cpu, index))
			found = each;
	}
	*level = (unsigned)(found ?: wanted);
	return found;
}
