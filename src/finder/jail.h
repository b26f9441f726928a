/* Paths as a process would see them after chroot(). */
#pragma once

/*
 * The host's path for `path` when `root` is "/": no symlink and no ".." leads out of it. The caller
 * frees the result. NULL, with errno set, if there is no such file. `root` has no last slash.
 */
char *jail_resolve(const char *root, const char *path);

/* The host's path of `path` inside `root`, for the caller to free; NULL if it cannot exist. */
char *resolve_in(const char *root, const char *path);
