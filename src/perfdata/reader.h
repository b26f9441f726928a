/* Puts the records of a recording's streams in order. */
#pragma once

#include <sys/stat.h>

#include "perfdata/chunks.h"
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
/*
 * Has `recording` go on with the one file of `next`, which can then only be closed. What came
 * before ended at `end`, or else at 0 with its last record. See joining.h.
 */
void reader_append(struct recording *recording, struct recording *next, u64 end, bool leaves_gap);
/* Appends what recording_open_several() would open it again with. */
void recording_list_paths(const struct recording *recording, string_list *paths);

/* The path of the file that holds a record. */
const char *recording_file_name(const struct recording *recording, const struct record *record);
/*
 * Reads the next records in the order in which they happened; those without a time come as soon
 * as they are met. Compressed records are unpacked and deferred call chains joined to their
 * samples. Waits for a pipe only if there is nothing to give.
 */
struct error *recording_read(struct recording *recording, struct record_run *run);
/* An error if a file was cut or overwritten, so that records read from it may be false. */
struct error *recording_check_unchanged(const struct recording *recording);
/* Whether records take memory of their own, and do not just lie in a mapped file. */
bool recording_is_buffered(const struct recording *recording);

/* Records stay in memory until this says that the first `count` of them are no longer used. */
void recording_release(struct recording *recording, u64 count);
/* The same for one of several threads that take turns: the unmapping is left to `chores`. */
void recording_release_later(struct recording *recording, u64 count, struct chunk_chores *chores);
/* Maps the next part of the file, if that is due, and leaves it to `chores` to bring in its pages.
 */
void recording_map_ahead(struct recording *recording, struct chunk_chores *chores);
/* Lets the first `count` records leave memory where they can be read back when touched. */
void recording_drop_pages(struct recording *recording, u64 count);

/* How far reading has come, from 0 to 1; negative if the size is not known. */
double recording_progress(const struct recording *recording);
/* Starts again from the first record. Fails for a pipe that is not a file. */
struct error *recording_rewind(struct recording *recording);
/* After the end of one from recording_open_growing(): reads on from where its file stands. */
void recording_resume(struct recording *recording);
