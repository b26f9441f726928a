/* -D and --stats: every record of a recording, in full or counted. */
#pragma once

#include "profile/profile.h"
#include "text/text_writer.h"

/* Each reads the whole recording. The dump ends with the counts. */
struct error *dump_records(struct profile *profile, text_writer *write);
struct error *dump_statistics(struct profile *profile, text_writer *write);
