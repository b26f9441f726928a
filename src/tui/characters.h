/* UTF-8, and what the terminal makes of it. */
#pragma once

#include <wchar.h>

#include "base/types.h"

/* Takes one character off `text`, which is not empty, and gives what can be shown for it. */
wchar_t character_take(struct bytes *text);
