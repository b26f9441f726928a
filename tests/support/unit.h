/* cmocka, and helpers for every unit test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state UNUSED)

void assert_no_error(struct error *error);
/* Also frees the error. */
void assert_error_mentions(struct error *error, const char *words);

/* The next number of a seeded sequence. */
u64 random_next(u64 *seed);
