#include "events/cgroup_copies.h"

#include <regex.h>

#include "base/interner.h"
#include "sys/cgroups.h"

/* A dot is common in names, so it alone makes no expression. */
#define EXPRESSION_MARKS "*+?[]{}()|^$"

static struct error *add_matches(const char *expression, struct interner *names)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list paths = { 0 };
	AUTO_FREE char *root = NULL;
	bool has_match = false;
	regex_t compiled;

	TRY(cgroups_find_root(&root));
	if (regcomp(&compiled, expression, REG_EXTENDED | REG_NOSUB))
		return error_new("'%s' is not a regular expression", expression);
	cgroups_list(root, &arena, &paths);
	vec_for_each(path, &paths) {
		const char *name = (*path)[1] ? *path + 1 : *path;

		if (regexec(&compiled, name, 0, NULL, 0))
			continue;
		interner_string(names, name);
		has_match = true;
	}
	regfree(&compiled);
	return has_match ? NULL : error_new("no cgroup in %s matches '%s'", root, expression);
}

struct error *event_list_copy_for_cgroups(struct event_list *event_list, const char *list)
{
	CLEANUP(interner_free) struct interner names = { 0 };
	AUTO_FREE string_list items = { 0 };
	const u32 count = (u32)event_list->events.count;

	text_split(list, ',', &event_list->arena, &items);
	if (!items.count)
		return error_new("no cgroup is named");
	vec_for_each(item, &items) {
		if (strpbrk(*item, EXPRESSION_MARKS))
			TRY(add_matches(*item, &names));
		else
			interner_string(&names, *item);
	}
	for (u32 copy = 0; copy < names.keys.count; copy++) {
		const char *name =
			arena_strdup(&event_list->arena, (const char *)names.keys.items[copy].data);

		for (u32 i = 0; i < count; i++) {
			struct selected_event event = event_list->events.items[i];

			event.cgroup = name;
			event.leader += copy * count;
			event.family += copy * event_list->families;
			*vec_slot(&event_list->events, (size_t)copy * count + i) = event;
		}
	}
	event_list->families *= (u32)names.keys.count;
	return NULL;
}
