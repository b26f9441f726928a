/* Reaching the files that another process has mapped, in a container or a chroot too. */
#pragma once

#include "perfdata/record.h"

#define REMEMBERED_CONTAINERS 16

/* Processes that have another root. They stand in for neighbours that have ended. */
struct containers {
	s32 tids[REMEMBERED_CONTAINERS];
};

struct opened_file {
	int fd;                   /* -1 if the file cannot be had */
	struct build_id build_id; /* empty if it has none, or is no ELF file */
};

/* Only a file with the mapping's build id, or else with its inode, is taken. */
struct opened_file process_open_mapped(struct containers *containers,
				       const struct mmap_fields *mmap);
/* Whether the mapping's path leads this process to its inode, even if that cannot be read. */
bool mapped_file_is_at_path(const struct mmap_fields *mmap);
/* A path by which this process reaches the open file, even a deleted one. The caller frees it. */
char *path_of_open_file(int fd);
