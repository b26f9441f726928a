/* -D and --stats: every record of a recording, in full or counted. */
#pragma once

#include "base/buffer.h"
#include "profile/profile.h"

/* Takes a piece of output and empties `text`. terminal_write() is one. */
typedef struct error *text_writer(struct buffer *text);

/* Each reads the whole recording. The dump ends with the counts. */
struct error *dump_records(struct profile *profile, text_writer *write);
struct error *dump_statistics(struct profile *profile, text_writer *write);
