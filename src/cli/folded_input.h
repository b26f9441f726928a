/* A file of folded stacks in the place of a recording, for diff and export. */
#pragma once

#include "base/file.h"
#include "cli/reading.h"
#include "stacks/folded_stacks.h"

/* Zeroed when unopened. */
struct folded_input {
	struct file_content content;
	struct folded_stacks stacks;
};

/* Whether the path is that of a file of text, which no recording or archive is. Takes NULL. */
bool is_folded_input(const char *path);
/* In place of reading_open(). The profile has one event and no samples: those are in `input`. */
struct error *folded_input_open(struct folded_input *input, struct reading *reading,
				const struct reading_settings *settings);
/* Fit for CLEANUP. */
void folded_input_close(struct folded_input *input);
