#include "sys/uname.h"

#include <stdbool.h>
#include <sys/personality.h>

#define ONLY_ASK 0xffffffff

/* A personality belongs to one thread, so the others see no change. */
void kernel_uname(struct utsname *host)
{
	int persona = personality(ONLY_ASK);
	bool is_disguised =
		persona != -1 && ((persona & PER_MASK) == PER_LINUX32 || persona & UNAME26);

	if (is_disguised)
		personality((unsigned)persona & ~(unsigned)(PER_MASK | UNAME26));
	uname(host);
	if (is_disguised)
		personality((unsigned)persona);
}
