/* What a terminal program adds to the output that it saves. */
#pragma once

#include "base/types.h"

/* `line` without the escape codes, carriage returns and blanks at either end. */
struct bytes console_line_trim(struct bytes line);
/* `line` up to a "[   12.345678] ...", which the kernel may print to its console at any time. */
struct bytes before_kernel_message(struct bytes line);
