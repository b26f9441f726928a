/* event_list_add(): lists, groups, and what the name of each event refers to. */
#include <ctype.h>

#include "base/names.h"
#include "base/text.h"
#include "events/event_names.h"
#include "events/event_terms.h"
#include "events/grouping.h"
#include "events/vendor_events.h"

#define BREAKPOINT_PREFIX "mem:"
#define ATTR_SIZE_THAT_ALL_PERFS_READ 128
#define ATTR_SIZE_WITH_CONFIG3 136

enum {
	BREAK_ON_READ = 1,
	BREAK_ON_WRITE = 2,
	BREAK_ON_EXECUTE = 4,
};

/* One event as typed: HEAD[/TERMS/][:MODIFIERS]. */
struct event_text {
	const char *whole;
	char *head;
	const char *terms; /* NULL without slashes */
	const char *modifiers;
};

static struct selected_event *new_event(struct event_list *event_list, const char *name)
{
	struct selected_event *event = vec_add(&event_list->events);

	event->name = name;
	event->scale = 1;
	event->family = ++event_list->families;
	event->leader = (u32)event_list->events.count - 1;
	event->group_size = 1;
	return event;
}

static struct error *complete_event(struct event_list *event_list, struct selected_event *event,
				    const char *terms, const char *modifiers)
{
	if (terms)
		TRY(event_apply_terms(event, terms, &event_list->arena));
	event->attr.size =
		event->attr.config3 ? ATTR_SIZE_WITH_CONFIG3 : ATTR_SIZE_THAT_ALL_PERFS_READ;
	return event_apply_modifiers(event, modifiers);
}

static struct selected_event *new_pmu_event(struct event_list *event_list, struct pmu *pmu,
					    const char *name)
{
	struct selected_event *event = new_event(event_list, name);

	pmu_load_details(&event_list->pmus, pmu);
	event->pmu = pmu;
	event->core = pmu->is_core && event_list->pmus.has_mixed_cores ? pmu : NULL;
	event->attr.type = pmu->type;
	return event;
}

/* The events from `first` on came from one typed name. */
static void make_family(struct event_list *event_list, size_t first, const struct event_text *text)
{
	struct selected_event *events = event_list->events.items;

	for (size_t i = first; i < event_list->events.count; i++) {
		/* A name= term has replaced the name that tells the PMU. */
		bool is_renamed = !starts_with(events[i].name, events[i].pmu->name);

		events[i].family = events[first].family;
		events[i].merged_name = is_renamed ? events[i].name : text->whole;
	}
}

static const char *terms_after_name(struct event_list *event_list, const struct event_text *text)
{
	return text->terms && *text->terms
		       ? arena_printf(&event_list->arena, "%s,%s", text->head, text->terms)
		       : text->head;
}

static const char *name_with_pmu(struct event_list *event_list, const struct pmu *pmu,
				 const struct event_text *text)
{
	return arena_printf(&event_list->arena, "%s/%s/%s", pmu->name,
			    terms_after_name(event_list, text), text->modifiers);
}

/* Left to itself, the kernel counts a task's generic event on only one kind of core. */
static struct error *add_on_each_core(struct event_list *event_list, const struct event_text *text,
				      const struct event_attr *attr)
{
	size_t first = event_list->events.count;

	vec_for_each(pmu, &event_list->pmus.all) {
		if (!pmu->is_core || pmu->has_no_cpus)
			continue;

		struct selected_event *event =
			new_pmu_event(event_list, pmu, name_with_pmu(event_list, pmu, text));

		event->attr.config = attr->config;
		if (attr_is_generic(attr)) {
			event->attr.type = attr->type;
			event->attr.config |= (u64)pmu->type << EXTENDED_TYPE_SHIFT;
			event->generic_name = text->head;
		}
		TRY(complete_event(event_list, event, text->terms, text->modifiers));
	}
	make_family(event_list, first, text);
	if (event_list->events.count == first + 1)
		vec_last(&event_list->events).name = vec_last(&event_list->events).merged_name;
	return NULL;
}

static struct error *add_generic(struct event_list *event_list, const struct event_text *text,
				 const struct event_attr *attr)
{
	if (attr->type != EVENT_SOFTWARE && event_list_pmus(event_list)->has_mixed_cores)
		return add_on_each_core(event_list, text, attr);

	struct selected_event *event = new_event(event_list, text->whole);

	event->attr = *attr;
	return complete_event(event_list, event, text->terms, text->modifiers);
}

static struct error *add_by_pmu_name(struct event_list *event_list, const struct event_text *text)
{
	/* These would open, and then give nothing: they write only to an AUX buffer. */
	if (starts_with_any(text->head,
			    NAMES("intel_pt", "intel_bts", "cs_etm", "arm_spe", "hisi_ptt")))
		return error_new("it is a hardware trace, which afar does not record");

	size_t first = event_list->events.count;

	vec_for_each(pmu, &event_list_pmus(event_list)->all) {
		if (!pmu_name_matches(text->head, pmu->name))
			continue;

		const char *name = arena_printf(&event_list->arena, "%s%s", pmu->name,
						text->whole + strlen(text->head));

		if (pmu->has_no_cpus && !strcmp(text->head, pmu->name))
			return error_new("this machine has no such core switched on");
		TRY(vendor_define_terms(&event_list->pmus, &event_list->processors, pmu,
					text->terms));
		if (!pmu->has_no_cpus)
			TRY(complete_event(event_list, new_pmu_event(event_list, pmu, name),
					   text->terms, text->modifiers));
	}
	if (event_list->events.count > first + 1)
		make_family(event_list, first, text);
	return NULL;
}

static bool pmu_has_event(struct event_list *event_list, struct pmu *pmu, const char *name)
{
	pmu_load_details(&event_list->pmus, pmu);
	return !pmu->has_no_cpus && pmu_find_event(pmu, name);
}

static struct error *add_by_alias(struct event_list *event_list, const struct event_text *text)
{
	size_t first = event_list->events.count;
	unsigned owners = 0;

	TRY(vendor_define_event(event_list_pmus(event_list), &event_list->processors, NULL,
				text->head));
	vec_for_each(pmu, &event_list->pmus.all)
		owners += pmu_has_event(event_list, pmu, text->head);
	vec_for_each(pmu, &event_list->pmus.all) {
		if (!pmu_has_event(event_list, pmu, text->head))
			continue;

		bool is_part = owners > 1 || (pmu->is_core && event_list->pmus.has_mixed_cores);
		const char *name = is_part ? name_with_pmu(event_list, pmu, text) : text->whole;

		TRY(complete_event(event_list, new_pmu_event(event_list, pmu, name),
				   terms_after_name(event_list, text), text->modifiers));
	}
	if (owners > 1)
		make_family(event_list, first, text);
	return NULL;
}

static struct error *add_tracepoints(struct event_list *event_list, const struct event_text *text,
				     const char *system, const char *pattern)
{
	struct arena *arena = &event_list->arena;
	AUTO_FREE tracepoint_list matches = { 0 };

	TRY(event_list_find_tracefs(event_list));
	tracefs_match(event_list->tracefs, system, pattern, arena, &matches);
	if (!matches.count)
		return error_new("no such tracepoint in %s/events: see `afar list tracepoint`",
				 event_list->tracefs);
	vec_for_each(match, &matches) {
		struct selected_event *event = new_event(
			event_list, arena_printf(arena, "%s:%s", match->system, match->name));

		event->tracepoint = *match;
		event->attr.type = EVENT_TRACEPOINT;
		TRY(tracefs_id(event_list->tracefs, match, &event->attr.config));
		TRY(complete_event(event_list, event, text->terms, text->modifiers));
	}
	return NULL;
}

static bool parse_access(const char *letters, u32 *access)
{
	*access = (strchr(letters, 'r') ? BREAK_ON_READ : 0) |
		  (strchr(letters, 'w') ? BREAK_ON_WRITE : 0) |
		  (strchr(letters, 'x') ? BREAK_ON_EXECUTE : 0);
	return *access && (size_t)__builtin_popcount(*access) == strlen(letters);
}

/* mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS] */
static struct error *add_breakpoint(struct event_list *event_list, const struct event_text *text)
{
	struct selected_event *event = new_event(event_list, text->whole);
	struct event_attr *attr = &event->attr;
	char *rest = text->head + strlen(BREAKPOINT_PREFIX), *length = strsep(&rest, ":");
	const char *address = strsep(&length, "/");

	attr->type = EVENT_BREAKPOINT;
	attr->bp_type = BREAK_ON_READ | BREAK_ON_WRITE;
	if (!text_to_u64(address, &attr->config1))
		return error_new("'%s' is not an address", address);
	if (rest && !event_modifiers_are_valid(rest) &&
	    !parse_access(strsep(&rest, ":"), &attr->bp_type))
		return error_new("a breakpoint's access is made of r, w and x, each at most once");
	attr->config2 = attr->bp_type == BREAK_ON_EXECUTE ? sizeof(long) : sizeof(u32);
	if (length && !text_to_u64(length, &attr->config2))
		return error_new("'%s' is not a length", length);
	return complete_event(event_list, event, text->terms, rest ? rest : text->modifiers);
}

static struct error *add_tool_event(struct event_list *event_list, enum tool_event tool)
{
	if (!event_list->takes_tool_events)
		return error_new("it can be counted, but not sampled");

	struct selected_event *event = new_event(event_list, tool_event_names[tool]);

	event->tool = tool;
	event->attr = (struct event_attr){ .type = EVENT_SOFTWARE, .config = SOFTWARE_DUMMY };
	return complete_event(event_list, event, NULL, "u");
}

static struct error *add_event(struct event_list *event_list, struct event_text *text)
{
	size_t before = event_list->events.count;
	struct event_attr attr = { 0 };

	if (starts_with(text->head, BREAKPOINT_PREFIX))
		return add_breakpoint(event_list, text);
	for (enum tool_event tool = TOOL_DURATION; tool < TOOL_EVENT_LIMIT; tool++)
		if (!strcmp(text->whole, tool_event_names[tool]))
			return add_tool_event(event_list, tool);

	char *rest = text->head;
	const char *first = strsep(&rest, ":"), *second = strsep(&rest, ":");
	bool is_generic = event_by_name(first, &attr);
	bool has_modifiers = second && !rest && event_modifiers_are_valid(second);

	/* A tracepoint's system can look like an event: "node:...", "r8152:...". */
	if (second && !has_modifiers && (!is_generic || attr.type > EVENT_SOFTWARE)) {
		text->modifiers = rest ? rest : text->modifiers;
		return add_tracepoints(event_list, text, first, second);
	}
	if (rest)
		return error_new("modifiers follow one colon, as in cycles:up");
	if (second)
		text->modifiers = second;
	if (text->terms && !second)
		TRY(add_by_pmu_name(event_list, text));
	if (event_list->events.count == before)
		TRY(is_generic ? add_generic(event_list, text, &attr)
			       : add_by_alias(event_list, text));
	if (event_list->events.count == before)
		return error_new("no such event%s on this machine: see `afar list`",
				 text->terms ? " or PMU" : "");
	return NULL;
}

/* A breakpoint's length follows a slash, which opens no terms. */
static size_t head_length(const char *text)
{
	size_t length = strcspn(text, "/,{}");

	if (starts_with(text, BREAKPOINT_PREFIX) && text[length] == '/' &&
	    isdigit((u8)text[length + 1]))
		length += 1 + strcspn(text + length + 1, "/,{}");
	return length;
}

static const char *closing_slash(const char *at)
{
	for (bool quoted = false; *at; at++) {
		quoted ^= *at == '\'';
		if (*at == '/' && !quoted)
			return at;
	}
	return NULL;
}

static char *take_text(struct event_list *event_list, const char **at, size_t length)
{
	const char *start = *at;

	*at += length;
	while (length && isspace((u8)start[length - 1]))
		length--;
	return arena_text(&event_list->arena, start, length);
}

static const char *take_modifiers(struct event_list *event_list, const char **at)
{
	*at += **at == ':';
	return take_text(event_list, at, strcspn(*at, ",}"));
}

static struct error *take_event(struct event_list *event_list, const char **at)
{
	const char *start = *at;
	struct event_text text = { .head = take_text(event_list, at, head_length(*at)),
				   .modifiers = "" };

	if (!*text.head)
		return error_new("an event's name is missing");
	if (**at == '/') {
		const char *end = closing_slash(++*at);

		if (!end)
			return error_new("the terms of %s lack their closing slash", text.head);
		text.terms = take_text(event_list, at, (size_t)(end - *at));
		++*at;
		text.modifiers = take_modifiers(event_list, at);
	}
	text.whole = take_text(event_list, &start, (size_t)(*at - start));
	return error_wrap(add_event(event_list, &text), "event %s", text.whole);
}

static struct error *take_list(struct event_list *event_list, const char **at, bool in_group);

/* [NAME]{EVENT,...}[:MODIFIERS] */
static struct error *take_group(struct event_list *event_list, const char **at)
{
	const char *name = take_text(event_list, at, strcspn(*at, "{"));
	size_t first = event_list->events.count;

	++*at;
	TRY(take_list(event_list, at, true));
	if (**at != '}')
		return error_new("a group lacks its closing brace");
	++*at;

	const char *modifiers = take_modifiers(event_list, at);
	struct selected_event *events = event_list->events.items;

	events[first].group_name = *name ? name : NULL;
	events[first].group_size = (u32)(event_list->events.count - first);
	for (size_t i = first; i < event_list->events.count; i++) {
		events[i].leader = (u32)first;
		TRY(event_apply_modifiers(&events[i], modifiers));
	}
	return NULL;
}

static struct error *take_list(struct event_list *event_list, const char **at, bool in_group)
{
	for (;; ++*at) {
		*at += strspn(*at, " \t\n");

		bool is_group = (*at)[head_length(*at)] == '{';

		if (is_group && in_group)
			return error_new("a group cannot hold another");
		TRY(is_group ? take_group(event_list, at) : take_event(event_list, at));
		if (**at != ',')
			return NULL;
	}
}

struct error *event_list_add(struct event_list *event_list, const char *text)
{
	size_t before = event_list->events.count;
	const char *at = text;
	struct error *error = take_list(event_list, &at, false);

	if (!error && *at)
		error = error_new("unexpected '%s' in the events '%s'", at, text);
	if (error) {
		event_list->events.count = before;
	} else {
		event_list_regroup(event_list, before);
		event_list->latest = before;
	}
	return error;
}
