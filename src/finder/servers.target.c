#include "finder/servers.h"

struct servers *servers_new(struct notes *notes UNUSED, download_watcher *watcher UNUSED,
			    void *context UNUSED)
{
	return NULL;
}

void servers_free(struct servers *servers UNUSED)
{
}

struct served_file servers_fetch(struct servers *servers UNUSED,
				 struct served_request request UNUSED)
{
	return (struct served_file){ .refusal = "not in the board build" };
}
