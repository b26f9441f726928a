/*
 * The arguments of system calls, under the kernel's names for them. A signature has the names of
 * the calls that share it, with commas, and then a word for each argument: "*name" for an address,
 * "name" for an unsigned long, and "name:kind" with one of `argument_kinds` in types.c.
 */
#pragma once

#include <stddef.h>

/* Ends with NULL. */
extern const char *const syscall_signatures[];
