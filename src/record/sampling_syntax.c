/* The values of --call-graph, -j and -k. */
#include <strings.h>
#include <time.h>

#include "base/names.h"
#include "base/text.h"
#include "record/sampling.h"

#define BRANCH_LEVELS 7 /* u, k and hv */
#define BRANCH_ANY BIT(3)

struct error *call_graph_parse(const char *text, struct call_graph *call_graph)
{
	static const char *const names[] = { "no", "fp", "dwarf", "lbr", "unwind", NULL };
	size_t length = strcspn(text, ",");
	AUTO_FREE char *name = xstrndup(text, length);
	int mode = name_index(name, names);

	if (mode < 0)
		return error_new("'%s' is none of unwind, dwarf, fp and lbr", text);
	*call_graph = (struct call_graph){ (enum call_graph_mode)mode };
	if (!text[length])
		return NULL;
	if (mode == CALL_GRAPH_NONE || mode == CALL_GRAPH_LBR)
		return error_new("%s takes no size", names[mode]);
	if (!text_to_u64(text + length + 1, &call_graph->size) || !call_graph->size)
		return error_new("'%s' is not a number above 0", text + length + 1);
	return NULL;
}

struct error *branch_filter_parse(const char *text, u64 *branches)
{
	/* By bit. */
	static const char *const names[] = {
		"u",        "k",         "hv",        "any",      "any_call", "any_ret", "ind_call",
		"abort_tx", "in_tx",     "no_tx",     "cond",     "stack",    "ind_jmp", "call",
		"no_flags", "no_cycles", "save_type", "hw_index", "priv",     "counter",
	};
	AUTO_FREE char *copy = xstrdup(text);

	*branches = 0;
	for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
		size_t bit = 0;

		while (bit < ARRAY_SIZE(names) && strcasecmp(word, names[bit]))
			bit++;
		if (bit == ARRAY_SIZE(names))
			return error_new("'%s' is not a kind of branch, such as any, any_call, "
					 "any_ret, ind_call, cond, u or k",
					 word);
		*branches |= BIT(bit);
	}
	if (!(*branches & ~(u64)BRANCH_LEVELS))
		*branches |= BRANCH_ANY;
	return NULL;
}

struct error *clock_parse(const char *text, s32 *clock)
{
	static const struct {
		const char *name, *short_name;
		s32 id;
	} clocks[] = {
		{ "monotonic", "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", "real", CLOCK_REALTIME },
		{ "boottime", "boot", CLOCK_BOOTTIME },
		{ "tai", "tai", CLOCK_TAI },
	};
	const char *name = strncasecmp(text, "CLOCK_", 6) ? text : text + 6;
	u64 number;
	bool is_number = text_to_u64(text, &number);

	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++) {
		*clock = clocks[i].id;
		if (is_number ? number == (u64)*clock
			      : !strcasecmp(name, clocks[i].name) ||
					!strcasecmp(name, clocks[i].short_name))
			return NULL;
	}
	return error_new("'%s' is none of monotonic, monotonic_raw, realtime, boottime and tai",
			 text);
}
