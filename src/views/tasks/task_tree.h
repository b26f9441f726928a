/* `report --tasks` and `--mmaps`: the recorded threads, each below the one that started it. */
#pragma once

#include "profile/profile.h"
#include "text/text_writer.h"

/* Reads the whole recording. */
struct error *task_tree_print(struct profile *profile, bool with_mappings, text_writer *write);
