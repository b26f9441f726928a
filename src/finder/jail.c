#include "finder/jail.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

#include "base/buffer.h"

#define MAX_LINKS 40 /* as in Linux */

static void drop_last_part(struct buffer *resolved, size_t root_length)
{
	while (resolved->size > root_length && resolved->data[--resolved->size] != '/')
		;
}

char *jail_resolve(const char *root, const char *path)
{
	CLEANUP(buffer_free) struct buffer resolved = { 0 };
	AUTO_FREE char *spliced = NULL;
	size_t root_length = strlen(root);
	unsigned links = 0;

	buffer_string(&resolved, root);
	while (*(path += strspn(path, "/"))) {
		const char *part = path;
		size_t length = strcspn(part, "/");
		char target[PATH_MAX];

		path += length;
		if (length <= 2 && !strncmp(part, "..", length)) {
			if (length == 2)
				drop_last_part(&resolved, root_length);
			continue;
		}
		buffer_char(&resolved, '/');
		buffer_add(&resolved, part, length);

		ssize_t size = readlink(buffer_text(&resolved), target, sizeof(target));

		if (size < 0 && errno == EINVAL)
			continue;
		if (size <= 0)
			return NULL;
		if (++links > MAX_LINKS) {
			errno = ELOOP;
			return NULL;
		}
		drop_last_part(&resolved, root_length);
		if (target[0] == '/')
			resolved.size = root_length;

		char *rest = xasprintf("%.*s%s", (int)size, target, path);

		free(spliced);
		path = spliced = rest;
	}
	return xstrdup(buffer_text(&resolved));
}

char *resolve_in(const char *root, const char *path)
{
	return *root ? jail_resolve(root, path) : xstrdup(path);
}
