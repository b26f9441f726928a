#include "events/event_terms.h"

#include "base/text.h"
#include "events/event_names.h"

#define MODIFIER_LETTERS "ukhIGHpPSDWe"
#define MOST_PRECISE 3

/* The value is NULL if there is no equals sign. */
struct term {
	const char *name, *value;
};

/* Cuts the next term off `*rest`, in place. A value in single quotes may hold commas. */
static struct term take_term(char **rest)
{
	char *at = *rest + strcspn(*rest, "=,");
	struct term term = { *rest, NULL };

	if (*at == '=') {
		*at++ = '\0';

		char *quote = *at == '\'' ? strchr(at + 1, '\'') : NULL;

		term.value = quote ? at + 1 : at;
		if (quote) {
			*quote = '\0';
			at = quote + 1;
		}
		at += strcspn(at, ",");
	}
	*rest = *at ? at + 1 : at;
	*at = '\0';
	return term;
}

static struct error *term_number(struct term term, u64 *number)
{
	*number = 1;
	if (term.value && !text_to_u64(term.value, number))
		return error_new("%s needs a number, not '%s'", term.name, term.value);
	return NULL;
}

static u64 *config_word(struct event_attr *attr, unsigned word)
{
	u64 *words[PMU_CONFIG_WORDS] = { &attr->config, &attr->config1, &attr->config2,
					 &attr->config3 };

	return words[word];
}

/* The field that a term with a number sets, or NULL. */
static u64 *number_field(struct selected_event *event, const char *name)
{
	const struct {
		const char *name;
		u64 *field;
	} fields[] = {
		{ "config", &event->attr.config },
		{ "config1", &event->attr.config1 },
		{ "config2", &event->attr.config2 },
		{ "config3", &event->attr.config3 },
		{ "period", &event->terms.period },
		{ "freq", &event->terms.frequency },
		{ "stack-size", &event->terms.stack_size },
		{ "max-stack", &event->terms.max_stack },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (!strcmp(name, fields[i].name))
			return fields[i].field;
	return NULL;
}

static const char **text_field(struct selected_event *event, const char *name)
{
	if (!strcmp(name, "name"))
		return &event->name;
	if (!strcmp(name, "call-graph"))
		return &event->terms.call_graph;
	return strcmp(name, "branch_type") ? NULL : &event->terms.branch_filter;
}

static struct error *apply_format(struct selected_event *event, const struct pmu_format *format,
				  struct term term)
{
	u64 number;

	TRY(term_number(term, &number));
	if (!pmu_format_store(format, number, config_word(&event->attr, format->word)))
		return error_new("%s=%s does not fit in its %d bits", term.name, term.value,
				 __builtin_popcountll(format->mask));
	return NULL;
}

static struct error *unknown_term(const struct selected_event *event, const char *name)
{
	CLEANUP(buffer_free) struct buffer known = { 0 };

	if (event->pmu)
		vec_for_each(format, &event->pmu->formats)
			buffer_printf(&known, "%s, ", format->name);
	return error_new(
		"unknown term '%s'; there are %sconfig, config1, config2, config3, name, "
		"period, freq, call-graph, stack-size, max-stack, branch_type, inherit and "
		"no-inherit",
		name, buffer_text(&known));
}

static struct error *apply_switch(struct selected_event *event, struct term term)
{
	u64 on;

	TRY(term_number(term, &on));
	if (!strcmp(term.name, "time"))
		return on ? NULL : error_new("samples always have a time");
	event->terms.inherit = !strcmp(term.name, "inherit") == !!on;
	event->terms.no_inherit = !event->terms.inherit;
	return NULL;
}

/* "cpu/cycles/" and "cpu/r1a8/". */
static bool apply_generic_name(struct selected_event *event, const char *name)
{
	struct event_attr named = { 0 };

	if (!event->pmu || !event_by_name(name, &named))
		return false;
	if (named.type == EVENT_RAW || named.type == event->pmu->type) {
		event->attr.config = named.config;
		return true;
	}
	if (!event->pmu->is_core || named.type == EVENT_SOFTWARE)
		return false;
	event->attr.type = named.type;
	event->attr.config = named.config;
	if (event->core)
		event->attr.config |= (u64)event->pmu->type << EXTENDED_TYPE_SHIFT;
	return true;
}

static struct error *apply_plain_term(struct selected_event *event, struct term term)
{
	const struct pmu_format *format =
		event->pmu ? pmu_find_format(event->pmu, term.name) : NULL;
	const char **text = text_field(event, term.name);
	u64 *number = number_field(event, term.name);

	if (format)
		return apply_format(event, format, term);
	if ((text || number) && (!term.value || !*term.value))
		return error_new("%s needs a value", term.name);
	if (number)
		return term_number(term, number);
	if (text) {
		*text = term.value;
		return NULL;
	}
	if (!strcmp(term.name, "inherit") || !strcmp(term.name, "no-inherit") ||
	    !strcmp(term.name, "time"))
		return apply_switch(event, term);
	if (!term.value && apply_generic_name(event, term.name))
		return NULL;
	return unknown_term(event, term.name);
}

static bool has_term(const char *terms, const char *name)
{
	AUTO_FREE char *copy = xstrdup(terms);

	for (char *rest = copy; *rest;)
		if (!strcmp(take_term(&rest).name, name))
			return true;
	return false;
}

/* A value of "?" in sysfs is one that the user must give, among `given`. */
static struct error *apply_alias(struct selected_event *event, const struct pmu_event *alias,
				 const char *given, struct arena *arena)
{
	event->unit = alias->unit;
	event->scale = alias->scale;
	event->is_snapshot = alias->is_snapshot;
	event->is_per_package = alias->is_per_package;
	for (char *rest = arena_strdup(arena, alias->terms); *rest;) {
		struct term term = take_term(&rest);

		if (has_term(given, term.name))
			continue;
		if (term.value && !strcmp(term.value, "?"))
			return error_new("%s needs a value for %s", alias->name, term.name);
		TRY(apply_plain_term(event, term));
	}
	return NULL;
}

static const struct pmu_event *alias_of(const struct pmu *pmu, struct term term)
{
	if (!pmu)
		return NULL;
	if (!term.value)
		return pmu_find_event(pmu, term.name);
	return strcmp(term.name, "event") ? NULL : pmu_find_event(pmu, term.value);
}

struct error *event_apply_terms(struct selected_event *event, const char *terms,
				struct arena *arena)
{
	for (char *rest = arena_strdup(arena, terms); *rest;) {
		struct term term = take_term(&rest);
		const struct pmu_event *alias = alias_of(event->pmu, term);

		if (event->pmu && event->pmu->is_core && !term.value &&
		    event_by_name(term.name, &(struct event_attr){ 0 }))
			event->generic_name = term.name;
		/* In "event=NAME" the term names the alias, and overrides nothing in it. */
		TRY(alias ? apply_alias(event, alias, term.value ? rest : terms, arena)
			  : apply_plain_term(event, term));
	}
	if (event->terms.period && event->terms.frequency)
		return error_new("period and freq exclude each other");
	return NULL;
}

bool event_modifiers_are_valid(const char *letters)
{
	return *letters && !letters[strspn(letters, MODIFIER_LETTERS)];
}

/* The first letter of a set excludes all the rest of that set. */
static void include_only(struct event_attr *attr, u64 set, u64 included, bool is_first)
{
	attr->flags = (attr->flags | (is_first ? set : 0)) & ~included;
}

static void include_level(struct selected_event *event, u64 level)
{
	include_only(&event->attr, ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV, level,
		     !event->levels_chosen);
	event->levels_chosen = true;
}

struct error *event_apply_modifiers(struct selected_event *event, const char *letters)
{
	const u64 sides = ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_GUEST;
	struct event_attr *attr = &event->attr;

	for (const char *letter = letters; *letter; letter++) {
		switch (*letter) {
		case 'u':
			include_level(event, ATTR_EXCLUDE_USER);
			break;
		case 'k':
			include_level(event, ATTR_EXCLUDE_KERNEL);
			break;
		case 'h':
			include_level(event, ATTR_EXCLUDE_HV);
			break;
		case 'G':
			include_only(attr, sides, ATTR_EXCLUDE_GUEST, !(attr->flags & sides));
			break;
		case 'H':
			include_only(attr, sides, ATTR_EXCLUDE_HOST, !(attr->flags & sides));
			break;
		case 'I':
			attr->flags |= ATTR_EXCLUDE_IDLE;
			break;
		case 'D':
			attr->flags |= ATTR_PINNED;
			break;
		case 'e':
			attr->flags |= ATTR_EXCLUSIVE;
			break;
		case 'p':
			if (attr_precise_ip(attr) == MOST_PRECISE)
				return error_new("p can be given at most %d times", MOST_PRECISE);
			attr->flags += BIT(ATTR_PRECISE_IP_SHIFT);
			break;
		case 'P':
			event->most_precise = true;
			break;
		case 'S':
			event->samples_group = true;
			break;
		case 'W':
			event->weak_group = true;
			break;
		default:
			return error_new("unknown modifier '%c'; there are " MODIFIER_LETTERS,
					 *letter);
		}
	}
	if (event->most_precise)
		attr->flags |= ATTR_PRECISE_IP_MASK;
	return NULL;
}

const char *event_name_with_modifiers(const char *name, const char *letters, struct arena *arena)
{
	const char *colon = strrchr(name, ':'), *slash = strrchr(name, '/');
	bool can_append = (colon && event_modifiers_are_valid(colon + 1)) ||
			  (slash && (!slash[1] || event_modifiers_are_valid(slash + 1)));

	return arena_printf(arena, "%s%s%s", name, can_append ? "" : ":", letters);
}
