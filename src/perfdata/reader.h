/* Puts the records of a recording's streams in order. The functions are in recording.h. */
#pragma once

#include <sys/stat.h>

#include "perfdata/recording.h"

/* A file or pipe that holds records. */
struct record_source {
	const char *path;
	int fd;
	bool is_file, may_be_cut;
	u64 start, end;
	struct stat status; /* from before anything was read */
};

struct reader *reader_new(void);
/* Takes over the source's `fd`. The first source is the one with the header. */
void reader_add_source(struct reader *reader, const struct record_source *source);
/* Gets ready to read. Of a pipe, takes the description from the records before the first sample. */
struct error *reader_start(struct recording *recording);
void reader_free(struct reader *reader);
