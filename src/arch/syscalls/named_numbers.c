#include "arch/syscalls/named_numbers.h"

#include <stdlib.h>
#include <string.h>

bool named_number_next(const char **list, struct named_number *number)
{
	const char *at = *list;
	size_t length = strcspn(at, ": ");

	number->value++;
	if (at[length] == ':') {
		number->value = (u32)strtoul(at, NULL, 0);
		at += length + 1;
		length = strcspn(at, " ");
	}
	*(char *)mempcpy(number->name, at, MIN(length, sizeof(number->name) - 1)) = 0;
	*list = at + length + (at[length] == ' ');
	return length;
}

u32 named_number_value(const char *list, const char *name)
{
	for (struct named_number number = { 0 }; named_number_next(&list, &number);)
		if (!strcmp(number.name, name))
			return number.value;
	return 0;
}
