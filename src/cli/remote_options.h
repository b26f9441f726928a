/* --host and --via. A command that has them asks remote_is_asked() before it parses its options. */
#pragma once

#include "cli/command.h"

/* For OPTION_GROUP. They have no fields. */
extern const struct option remote_options[];
