#include "text/container_name.h"

#include "base/text.h"

#define ID_LENGTH 64
#define SHORT_ID_LENGTH 12 /* as `docker ps` and `podman ps` show it */
#define LXC_PREFIX "/lxc.payload."

/* The first run of hexadecimal digits that is as long as a container's id, or NULL. */
static const char *find_id(const char *text)
{
	for (size_t length; *text; text += length ?: 1) {
		length = strspn(text, "0123456789abcdef");
		if (length == ID_LENGTH)
			return text;
	}
	return NULL;
}

void buffer_container_name(struct buffer *out, const char *cgroup)
{
	const char *id = find_id(cgroup);

	if (starts_with(cgroup, LXC_PREFIX)) {
		buffer_printf(out, "lxc-%s", cgroup + strlen(LXC_PREFIX));
		return;
	}
	if (!id || *cgroup != '/') {
		buffer_string(out, cgroup);
		return;
	}

	const char *folder = memrchr(cgroup, '/', (size_t)(id - cgroup));

	/* systemd's scopes name the runtime before the id. Otherwise the top folder does. */
	if (folder + 1 < id)
		buffer_add(out, folder + 1, (size_t)(id - folder - 1));
	else if (folder > cgroup)
		buffer_printf(out, "%.*s-", (int)strcspn(cgroup + 1, "/"), cgroup + 1);
	buffer_add(out, id, SHORT_ID_LENGTH);
	buffer_string(out, id + strcspn(id, "/"));
}
