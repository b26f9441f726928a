/* From an instruction of a code object to its line, by the object's co_linetable. */
#pragma once

#include "base/types.h"

/* `position` is in bytes, and negative before the first instruction. 0 if there is no line. */
u32 python_line_at(u32 minor, struct bytes table, s32 first_line, s32 position);
