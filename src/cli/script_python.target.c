#include "cli/script_python.h"

struct error *python_script_check(const struct python_script *script UNUSED)
{
	return error_new("-s is not in the board build; copy the recording to a desk machine");
}

struct error *python_script_run(const struct python_script *script, struct profile *profile UNUSED,
				int *status UNUSED)
{
	return python_script_check(script);
}
