/*
 * Allocation that aborts when memory runs out. A size must therefore never come from a count in
 * a file that has not been checked against the bytes that are really there.
 */
#pragma once

#include <stdarg.h>
#include <stdlib.h>

#include "base/types.h"

#define HUGE_PAGE (2 * MIB)

void *xmalloc(size_t size) __attribute__((malloc, returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
/* For a table that is read before it is written, which would have fresh pages fault twice. */
void *xcalloc_touched(size_t count, size_t size) __attribute__((malloc, returns_nonnull));
void *xreallocarray(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *xmemdup(const void *memory, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t limit) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

/* In a function whose `...` follows `format`: the text that they make. The caller frees it. */
#define FORMATTED(format)                                          \
	({                                                         \
		va_list arguments_;                                \
		va_start(arguments_, format);                      \
		char *formatted_ = xvasprintf(format, arguments_); \
		va_end(arguments_);                                \
		formatted_;                                        \
	})

/* One zeroed object. */
#define NEW(type) ((type *)xcalloc(1, sizeof(type)))

/* Not inline, since a board build would get a copy of it for each file. */
void free_variable(void *variable);

/* For a pointer, and for a VEC, which starts with one. */
#define AUTO_FREE CLEANUP(free_variable)
