/* Writes a recording as a perf.data file or in the pipe format. */
#pragma once

#include "perfdata/writer_header.h"

struct writer;

struct error *writer_new(const struct writer_options *options, struct writer **result);
/* A file that was not finished can still be read. Takes NULL. */
void writer_free(struct writer *writer);

/*
 * Copies `content`, in place of any earlier. The writer itself makes the features that describe
 * events, groups and compression. A pipe has only those that were set before writer_start().
 */
void writer_set_feature(struct writer *writer, enum feature feature, struct bytes content);
/* Writes the header. A file gets the features so far too, in case it is never finished. */
struct error *writer_start(struct writer *writer);

/* Takes whole records. A failure to write them is told when it is flushed or finished. */
void writer_add(struct writer *writer, struct bytes records);
/* The same, for records that stay as they are until then, and so need no copy. */
void writer_lend(struct writer *writer, struct bytes records);
/*
 * For a file of this machine without compression. The first writes records at once, from where
 * they lie. The second then drops what came since writer_size() was `size`.
 */
void writer_pass(struct writer *writer, const struct bytes *pieces, size_t count);
void writer_take_back(struct writer *writer, u64 size);
/* Adds a record of the recorder's own that has no body, such as RECORD_FINISHED_ROUND. */
void writer_add_mark(struct writer *writer, enum record_type type);
/* Adds a section of attachments among the records, unless it is empty. See supplements.h. */
void writer_add_supplement(struct writer *writer, struct bytes section);
/*
 * The same in steps, for one that is too large to copy, with no records in between. The last step
 * appends the supplement's place to `index`, the content of an ATTACHMENT_SUPPLEMENT_INDEX.
 */
void writer_add_to_supplement(struct writer *writer, struct bytes bytes);
void writer_end_supplement(struct writer *writer, struct bytes last, struct encoder *index);
/* A supplement of one attachment. `index` may be NULL. */
void writer_add_attachment(struct writer *writer, const struct attachment *attachment,
			   struct encoder *index);
/* Hands all records to the kernel, so that they outlast this process. */
struct error *writer_flush(struct writer *writer);
struct error *writer_finish(struct writer *writer);

/* Whether a flush would write more than one mark. */
bool writer_holds_records(const struct writer *writer);
/* The bytes so far, with those that wait; but not those that wait to be compressed. */
u64 writer_size(const struct writer *writer);
/* How many of them are supplements. */
u64 writer_supplements_size(const struct writer *writer);
