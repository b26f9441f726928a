/* A request to a debuginfod server, and whether the answer fits: a login page is 200 OK too. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

enum served_kind {
	SERVED_DEBUG_FILE,
	SERVED_EXECUTABLE,
	SERVED_SOURCE
};

struct served_request {
	enum served_kind kind;
	struct bytes id; /* the build id, as much of it as is known */
	/* For SERVED_SOURCE. `md5` may be NULL. */
	const char *source_path;
	const u8 *md5;
};

/*
 * An error that says what the file at `path` is instead. If it is an ELF file with DWARF, its
 * whole build id is added to `dwarf_id`.
 */
struct error *served_file_check(const struct served_request *request, const char *path,
				struct buffer *dwarf_id);
