/*
 * Libraries that few runs need are loaded on first use, so that the others start quickly:
 *
 *	#define ZIP_FUNCTIONS(F) F(zip_open) F(zip_close)
 *	struct libzip { ZIP_FUNCTIONS(LIBRARY_POINTER) } zip;
 *	TRY(library_load("libzip.so.4", ZIP_FUNCTIONS(LIBRARY_NAME), &zip));
 */
#pragma once

#include "base/error.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator
#define LIBRARY_POINTER(function) typeof(function) *function;
#define LIBRARY_NAME(function) #function "\0"

/* Fills `pointers` in the order of `names`. The library stays loaded. Thread-safe. */
struct error *library_load(const char *soname, const char *names, void *pointers) MUST_CHECK;
