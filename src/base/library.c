#include "base/library.h"

#include <dlfcn.h>
#include <string.h>

struct error *library_load(const char *soname, const char *names, void *pointers)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
	char *next = pointers;

	if (!library)
		return error_new("%s; install the package that holds it", dlerror());
	for (const char *name = names; *name; name += strlen(name) + 1) {
		void *function = dlsym(library, name);

		if (!function)
			return error_new("%s is too old: it lacks %s", soname, name);
		memcpy(next, &function, sizeof(function));
		next += sizeof(function);
	}
	return NULL;
}
