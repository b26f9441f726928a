/* Files that a recorded program wrote, and the list of all that are used beside the binaries. */
#include <unistd.h>

#include "finder/archived.h"
#include "finder/finder.h"
#include "finder/jail.h"
#include "finder/search.h"

void finder_remember_side_file(struct finder *finder, char *archived_name, const char *path)
{
	pthread_mutex_lock(&finder->lock);
	vec_push(&finder->side_files,
		 (struct side_file){ arena_strdup(&finder->side_names, archived_name),
				     arena_strdup(&finder->side_names, path) });
	pthread_mutex_unlock(&finder->lock);
	free(archived_name);
}

const side_files *finder_side_files(const struct finder *finder)
{
	return &finder->side_files;
}

char *finder_find_written_file(struct finder *finder, const char *recorded_path)
{
	char *path = archived_find(finder->paths->archive, archived_by_path(recorded_path))
			     ?: resolve_in(finder->root, recorded_path);

	if (path && !access(path, R_OK))
		finder_remember_side_file(finder, archived_by_path(recorded_path), path);
	return path;
}

char *finder_find_perf_map(struct finder *finder, s32 pid)
{
	AUTO_FREE char *path = xasprintf("/tmp/perf-%d.map", pid);

	return finder_find_written_file(finder, path);
}
