/* The spans from a thread's wake-up until it has a CPU. */
#pragma once

#include "profile/timing/pairing.h"

/* Its number is the woken thread, and its text that thread's name. */
span_follower wakeup_begin;
/* Its numbers are the threads that leave and that come. */
span_follower wakeup_see_switch;
void wakeup_see_switch_record(struct span_pairing *pairing, const struct sample *record);
