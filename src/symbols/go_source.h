/* Lines and inlined calls from Go's table of functions, for programs without DWARF. */
#pragma once

#include "dwarf/source.h"
#include "elf/go_table.h"

/* A zeroed one knows no address. */
struct go_source {
	struct go_table table;
	struct bytes function_data; /* holds the trees of inlined calls; none if not found */
};

/* `image` may be NULL, or no Go program. */
void go_source_open(struct go_source *source, const struct elf_file *image);

/* As source_index_frames() and source_index_line(). */
size_t go_source_frames(const struct go_source *source, u64 address, struct source_frame *frames,
			size_t limit);
bool go_source_line(const struct go_source *source, u64 address, struct source_frame *place);
