#include "record/containers.h"

#include <sys/stat.h>

#include "record/synthesis.h"
#include "sys/cgroups.h"
#include "sys/proc.h"

void synthesize_cgroups(struct encoder *out, const struct event *event, struct warnings *warnings)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list paths = { 0 };
	AUTO_FREE char *root = NULL;

	warnings_add_error(warnings,
			   error_wrap(cgroups_find_root(&root), "cgroups will have no names"));
	if (root)
		cgroups_list(root, &arena, &paths);
	vec_for_each(path, &paths) {
		u64 id;

		/* This also leaves out a path above PATH_MAX, which no record might hold. */
		if (!cgroup_id(root, *path, &id))
			continue;

		size_t start = encode_record_start(out, RECORD_CGROUP, 0);

		encode_u64(out, id);
		encode_text(out, *path, 8);
		synthesize_end(out, event, start, 0);
	}
}

void synthesize_namespaces(struct encoder *out, const struct event *event, s32 pid)
{
	/* In the order of the record. One that the kernel lacks, or hides, stays zero. */
	static const char *const kinds[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	CLEANUP(id_set_free) id_set tids = { 0 };

	proc_threads(pid, &tids);
	vec_for_each(tid, &tids) {
		size_t start = encode_record_start(out, RECORD_NAMESPACES, 0);

		encode_u32(out, (u32)pid);
		encode_u32(out, (u32)*tid);
		encode_u64(out, ARRAY_SIZE(kinds));
		array_for_each(kind, kinds, ARRAY_SIZE(kinds)) {
			AUTO_FREE char *path = xasprintf("/proc/%d/ns/%s", *tid, *kind);
			struct stat status;
			bool is_known = !stat(path, &status);

			encode_u64(out, is_known ? status.st_dev : 0);
			encode_u64(out, is_known ? status.st_ino : 0);
		}
		synthesize_end(out, event, start, 0);
	}
}
