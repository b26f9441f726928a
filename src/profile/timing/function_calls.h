/* The spans from a probe at a function's entry to one at its return. */
#pragma once

#include "profile/timing/pairing.h"

/* Their number is the stack pointer. Without it, only the innermost of nested calls is timed. */
span_follower function_enter, function_return;
void function_calls_forget_thread(struct span_pairing *pairing, s32 tid);
void function_calls_free(struct span_pairing *pairing);
