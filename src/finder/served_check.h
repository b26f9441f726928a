/* Whether a debuginfod server sent what was asked for. A proxy's login page also comes as 200 OK.
 */
#pragma once

#include "base/buffer.h"
#include "finder/servers.h"

/*
 * An error that says what the file at `path` is instead. If it is an ELF file with DWARF, its
 * whole build id is added to `dwarf_id`.
 */
struct error *served_file_check(const struct served_request *request, const char *path,
				struct buffer *dwarf_id);
