/*
 * The futex calls of 32-bit tasks on a 64-bit kernel. Those that the kernel's syscalls:*
 * tracepoints pass over show only in raw_syscalls:*, by their numbers.
 */
#pragma once

#include "arch/arch.h"

/* Ends with 0. `arch` is the kernel's, and may be NULL. */
const u16 *compat_futex_numbers(const struct arch *arch);
