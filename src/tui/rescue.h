/* Putting the terminal back when a signal ends the program. One terminal at a time. */
#pragma once

#include "base/types.h"

/* Remembers the modes that `fd` has now. */
void rescue_remember_modes(int fd);
/* From now on a fatal signal restores them, writes `sequence`, and then takes its former course. */
void rescue_arm(const char *sequence);
void rescue_disarm(void);
