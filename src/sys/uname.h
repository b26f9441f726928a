/* The running kernel's name for itself and its machine. */
#pragma once

#include <sys/utsname.h>

/* As uname(), but without the disguise of `setarch` or `linux32`. */
void kernel_uname(struct utsname *host);
