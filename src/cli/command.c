#include "cli/command.h"

#include <string.h>

const struct listed_option *option_by_letter(const option_list *list, char letter)
{
	vec_for_each(listed, list)
		if (listed->letter == letter)
			return listed;
	return NULL;
}

const struct listed_option *option_by_name(const option_list *list, const char *name)
{
	vec_for_each(listed, list)
		if (listed->name && *listed->name == *name && !strcmp(listed->name, name))
			return listed;
	return NULL;
}

static void list_table(const struct option *table, size_t base, option_list *list)
{
	for (const struct option *option = table; option->kind; option++) {
		struct listed_option listed = { option, base + option->offset };

		if (option->letter && !option_by_letter(list, option->letter))
			listed.letter = option->letter;
		if (option->name && !option_by_name(list, option->name))
			listed.name = option->name;
		if (option->kind != OPTION_GROUP && (listed.letter || listed.name))
			vec_push(list, listed);
	}
	for (const struct option *option = table; option->kind; option++)
		if (option->kind == OPTION_GROUP)
			list_table(option->group, base + option->offset, list);
}

option_list options_list(const struct command *command)
{
	option_list list = { 0 };

	if (command->options)
		list_table(command->options, 0, &list);
	return list;
}
