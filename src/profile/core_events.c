#include "profile/core_events.h"

#include "base/interner.h"
#include "base/text.h"
#include "text/pmu_name.h"

#define LEVELS                                                                             \
	(ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HOST | ATTR_EXCLUDE_IDLE | \
	 ATTR_FREQ)
#define NO_CORE INTERNER_ABSENT

struct planner {
	struct recording *recording;
	struct interner cores, pmus, identities, seats;
	VEC(const char *) pmu_names;
	VEC(u32) core_of;     /* by event: among `cores`, or NO_CORE */
	VEC(u32) occurrences; /* by identity and core */
	VEC(u32) firsts;      /* by identity and occurrence: an event's index + 1 */
};

static void planner_free(struct planner *planner)
{
	interner_free(&planner->cores);
	interner_free(&planner->pmus);
	interner_free(&planner->identities);
	interner_free(&planner->seats);
	vec_free(&planner->pmu_names);
	vec_free(&planner->core_of);
	vec_free(&planner->occurrences);
	vec_free(&planner->firsts);
}

static u32 id_of(struct interner *names, const char *name)
{
	return interner_add(names, name, strlen(name));
}

static bool is_generic(const struct event *event)
{
	return event->attr.type == EVENT_HARDWARE || event->attr.type == EVENT_CACHE;
}

/* The PMU of a type, by the recording's list of them; or NULL. */
static const char *pmu_of_type(const struct recording *recording, u32 type)
{
	struct cursor in =
		cursor_over(recording->features[FEATURE_PMU_MAPPINGS], recording->big_endian);

	for (u32 left = cursor_u32(&in); left && !in.failed; left--) {
		u32 listed = cursor_u32(&in);
		const char *name = feature_string(&in);

		if (listed == type && !in.failed)
			return name;
	}
	return NULL;
}

/* Of "cpu_atom/cycles/P", but not of "cycles/period=9/"; else 0. */
static size_t prefix_length(const struct event *event)
{
	size_t length = strcspn(event->name, "/");
	const char *terms = event->name + length;

	if (!*terms || event->attr.type == EVENT_SOFTWARE || event->attr.type == EVENT_TRACEPOINT ||
	    event->attr.type == EVENT_BREAKPOINT)
		return 0;
	return is_generic(event) && terms[1 + strcspn(terms + 1, "=,/")] == '=' ? 0 : length;
}

static char *name_pmu(const struct recording *recording, const struct event *event)
{
	u32 extended = is_generic(event) ? (u32)(event->attr.config >> 32) : 0;
	u32 type = extended ?: is_generic(event) ? EVENT_RAW : event->attr.type;
	const char *listed = pmu_of_type(recording, type);

	if (prefix_length(event) && !(extended && listed))
		return xstrndup(event->name, prefix_length(event));
	if (!listed && !extended && type <= EVENT_RAW)
		listed = type == EVENT_SOFTWARE     ? "software"
			 : type == EVENT_TRACEPOINT ? "tracepoint"
						    : "cpu";
	return listed ? xstrdup(listed) : xasprintf("pmu-%" PRIu32, type);
}

static void list_cores(struct planner *planner)
{
	const struct recording *recording = planner->recording;
	struct cursor in =
		cursor_over(recording->features[FEATURE_HYBRID_TOPOLOGY], recording->big_endian);

	for (u32 left = cursor_u32(&in); left && !in.failed; left--) {
		id_of(&planner->cores, feature_string(&in));
		feature_string(&in);
	}
}

/* Older recorders list no kinds of core, but Intel's and any that counts a generic event are. */
static u32 find_core(struct planner *planner, const struct event *event, const char *pmu)
{
	if (starts_with(pmu, "cpu_") ||
	    (is_generic(event) && (event->attr.config >> 32 || prefix_length(event))))
		return id_of(&planner->cores, pmu);
	return interner_find(&planner->cores, pmu, strlen(pmu));
}

static void find_pmus(struct planner *planner, struct core_event *plans)
{
	struct recording *recording = planner->recording;

	vec_for_each(each, &recording->events) {
		AUTO_FREE char *name = name_pmu(recording, *each);
		u32 pmu = id_of(&planner->pmus, name);

		if (pmu == planner->pmu_names.count)
			vec_push(&planner->pmu_names, arena_strdup(&recording->arena, name));
		plans[(*each)->index].pmu = planner->pmu_names.items[pmu];
		vec_push(&planner->core_of, find_core(planner, *each, name));
	}

	/* A software event in a group counts only on the group's kind of core. */
	u32 *core_of = planner->core_of.items;

	vec_for_each(each, &recording->events)
		if (core_of[(*each)->leader->index] == NO_CORE)
			core_of[(*each)->leader->index] = core_of[(*each)->index];
	vec_for_each(each, &recording->events)
		if (core_of[(*each)->index] == NO_CORE)
			core_of[(*each)->index] = core_of[(*each)->leader->index];
}

/* What it counts, and how its samples are laid out. Kinds of core may differ in precision. */
static u32 identity_of(struct planner *planner, const struct event *event)
{
	const struct event_attr *attr = &event->attr;
	const char *terms = event->name + prefix_length(event) + !!prefix_length(event);
	const u64 fields[] = { attr->flags & LEVELS,     attr->sample_type,
			       attr->read_format,        attr->sample_regs_user,
			       attr->branch_sample_type, attr->sample_regs_intr };
	CLEANUP(buffer_free) struct buffer key = { 0 };

	buffer_add(&key, fields, sizeof(fields));
	buffer_add(&key, terms, strcspn(terms, attr->type == EVENT_TRACEPOINT ? "" : "/:"));
	if (is_generic(event))
		buffer_printf(&key, " %" PRIu32 " %" PRIu32, attr->type, (u32)attr->config);
	return interner_add(&planner->identities, key.data, key.size);
}

/* The second "cycles" of one kind of core goes with the second of another. */
static u16 find_first(struct planner *planner, const struct event *event)
{
	u32 core = planner->core_of.items[event->index];

	if (core == NO_CORE)
		return (u16)event->index;

	u32 key[] = { identity_of(planner, event), core, 0 };
	u32 *occurrences =
		vec_slot(&planner->occurrences, interner_add(&planner->seats, key, sizeof(key)));

	key[1] = NO_CORE;
	key[2] = (*occurrences)++;

	u32 *first = vec_slot(&planner->firsts, interner_add(&planner->seats, key, sizeof(key)));

	*first = *first ?: event->index + 1;
	return (u16)(*first - 1);
}

/* "cycles:P" for "cpu_atom/cycles/P", and "cpu/event=0x3c/" for "cpu_atom/event=0x3c/". */
static const char *name_without_pmu(const struct event *event, struct arena *arena)
{
	if (!prefix_length(event))
		return event->name;

	const char *terms = event->name + prefix_length(event) + 1;
	int stem = (int)strcspn(terms, "=,/");
	const char *rest = terms + stem + !!terms[stem];

	if (terms[stem] == '=')
		return arena_printf(arena, "cpu/%s", terms);
	return arena_printf(arena, "%.*s%s%s", stem, terms,
			    terms[stem] == ',' ? "/"
			    : *rest            ? ":"
					       : "",
			    rest);
}

static struct error *keep_kind(const struct planner *planner, const char *kind,
			       struct core_event *plans)
{
	CLEANUP(buffer_free) struct buffer kinds = { 0 };
	u32 chosen = NO_CORE;

	vec_for_each(core, &planner->cores.keys) {
		buffer_printf(&kinds, "%s%s", kinds.size ? ", " : "; it has ", core->data);
		if (pmu_name_is((const char *)core->data, kind))
			chosen = (u32)(core - planner->cores.keys.items);
	}
	if (chosen == NO_CORE)
		return error_new("--cputype: %s has no cores of the kind '%s'%s",
				 planner->recording->path, kind, buffer_text(&kinds));
	vec_for_each(core, &planner->core_of)
		plans[core - planner->core_of.items].is_left_out =
			*core != NO_CORE && *core != chosen;
	return NULL;
}

struct error *core_events_plan(struct recording *recording, const struct core_options *options,
			       struct core_events *cores)
{
	CLEANUP(planner_free) struct planner planner = { recording };
	size_t count = recording->events.count;
	struct core_event *plans = arena_alloc(&recording->arena, count * sizeof(*plans));
	AUTO_FREE bool *stands_for_others = xcalloc(count, sizeof(*stands_for_others));

	*cores = (struct core_events){ plans, count, options->kind };
	list_cores(&planner);
	find_pmus(&planner, plans);
	for (size_t i = 0; i < count; i++) {
		plans[i].first = find_first(&planner, recording->events.items[i]);

		size_t shown = options->no_merge || options->kind ? i : plans[i].first;

		plans[i].shown_as = recording->events.items[shown];
		stands_for_others[shown] |= shown != i;
	}
	for (size_t i = 0; i < count; i++) {
		struct event *event = recording->events.items[i];

		if (stands_for_others[i])
			event->name = name_without_pmu(event, &recording->arena);
		cores->changes_samples |= stands_for_others[i];
	}
	return options->kind ? keep_kind(&planner, options->kind, plans) : NULL;
}

size_t core_events_apply(const struct core_events *cores, struct sample *samples, size_t count)
{
	size_t kept = 0;

	if (!cores->changes_samples)
		return count;
	array_for_each(sample, samples, count) {
		const struct core_event *plan = &cores->by_index[sample->event->index];

		if (sample->record.type == RECORD_SAMPLE) {
			if (plan->is_left_out)
				continue;
			sample->event = plan->shown_as;
		}
		samples[kept++] = *sample;
	}
	return kept;
}
