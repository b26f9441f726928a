/* Showing a page in the user's browser. */
#pragma once

#include "base/error.h"

/*
 * Runs the first program of $BROWSER that works, or else xdg-open. $BROWSER has colons between
 * commands, and spaces between words; "%s" stands for the page's URL, which otherwise comes last.
 */
struct error *web_browser_open(const char *path);
