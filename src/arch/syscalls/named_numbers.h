/* Reads the lists of numbers.h. */
#pragma once

#include "base/types.h"

struct named_number {
	u32 value;
	char name[36];
};

/* Takes the first from `list`. `number` must hold the one before. False at the end. */
bool named_number_next(const char **list, struct named_number *number);
/* 0 if the name is not there. */
u32 named_number_value(const char *list, const char *name);
