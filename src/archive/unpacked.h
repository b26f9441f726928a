/* An archive, afar's or perf's, laid out in a temporary folder for as long as it is in use. */
#pragma once

#include "base/error.h"

#define DEFAULT_ARCHIVE_LIMIT_MIB 16384

struct unpacked {
	char *folder;    /* in the layout of finder/archived.h */
	char *recording; /* NULL if it holds only symbols */
	char *kallsyms;  /* the one that was given with --kallsyms when it was packed, or NULL */
	int lock;        /* on the folder, for as long as this process lives */
};

/* By its first bytes. False for what is not a regular file, which is left unread. */
bool is_archive(const char *path);
/* `limit_mib` is for what comes out of a compression; 0 for the default. */
struct error *unpacked_open(const char *path, u64 limit_mib, struct unpacked **result);
/* Removes the folder. `unpacked` may be NULL. */
void unpacked_close(struct unpacked *unpacked);
/* Removes this user's folders whose processes ended without closing them. Opening does it too. */
void unpacked_remove_abandoned(void);
