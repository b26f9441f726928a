/* A source index over a file on disk, with companions taken from where the DWARF says they are. */
#pragma once

#include "dwarf/source.h"

struct source_reader {
	struct elf_file *elf;
	struct source_index *index;
	struct warnings warnings;
	pthread_mutex_t lock;
	VEC(struct elf_file *) companions;
};

/* Exits if the file cannot be read or has no DWARF. */
struct source_reader *source_reader_open(const char *path);
/* Prints the warnings on stderr. */
void source_reader_close(struct source_reader *reader);
