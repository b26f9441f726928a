/* Finding the word that a typo was meant to be. */
#pragma once

#include "base/vec.h"

/* The first of the nearest `candidates`; NULL if none is near. */
const char *spelling_nearest(const char *typed, string_list candidates);
