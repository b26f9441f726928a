#include "cli/remote_options.h"

#include "base/built_with.h"
#include "remote/served.h"

/* The board gets the user's words as they are, and so these too. */
static struct error *pass_if_arrived(void *field UNUSED, const char *value UNUSED)
{
	if (is_served())
		return NULL;
	return error_new(BUILT_WITH(remote) ? "this command cannot run on another machine"
					    : "only the full build reaches other machines");
}

const struct option remote_options[] = {
	{ OPTION_CALL, 0, "host", 0, "HOST",
	  "Measure another machine through ssh, and keep the results here",
	  .call = pass_if_arrived },
	{ OPTION_CALL, 0, "via", 0, "PREFIX",
	  "The same through a command that runs its last argument in a shell, such as "
	  "'adb shell -T'",
	  .call = pass_if_arrived },
	{ 0 },
};
