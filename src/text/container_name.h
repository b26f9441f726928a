/* The short name of a container, from the path of its cgroup. */
#pragma once

#include "base/buffer.h"

/*
 * "/system.slice/docker-3f2a9c1b7d4e….scope" gives "docker-3f2a9c1b7d4e", with any cgroups inside
 * the container after it. A path that is no container's is appended as it is.
 */
void buffer_container_name(struct buffer *out, const char *cgroup);
