#include "events/metrics/metric_set.h"

#include <strings.h>

#include "base/text.h"
#include "events/metrics/constants.h"
#include "text/pmu_name.h"

struct metric_chooser {
	struct metric_set *set;
	struct event_list *event_list;
	const struct metric_request *request;
	struct warnings *warnings;
	available_metrics available;
	bool has_whole_cores;
	const struct processor *processor; /* of the metric that is being compiled */
};

/* Parses the event without keeping it. `sources` gets the number of PMUs that count it. */
static struct error *try_event(struct event_list *event_list, struct metric_input *input,
			       size_t *sources)
{
	size_t before = event_list->events.count, latest = event_list->latest;

	TRY(event_list_add(event_list, input->text));

	const struct selected_event *event = &vec_last(&event_list->events);

	input->is_on_core =
		event->pmu ? event->pmu->is_core
			   : attr_is_generic(&event->attr) || event->attr.type == EVENT_RAW;
	*sources = event_list->events.count - before;
	event_list->events.count = before;
	event_list->latest = latest;
	return NULL;
}

/* Among mixed cores, a bare name in the formula of one kind means the event of that kind. */
static struct error *find_input(const struct metric_chooser *chooser, const char *name,
				struct metric_input *input, size_t *sources)
{
	struct event_list *event_list = chooser->event_list;
	size_t length = strcspn(name, ":/");

	input->text = arena_strdup(&event_list->arena, name);
	if (strcspn(name, ",{}") < strcspn(name, "/") || strpbrk(strrchr(name, '/') ?: "", ",{}"))
		return error_new("'%s' is not one event", name);
	TRY(try_event(event_list, input, sources));
	if (!input->is_on_core || !chooser->processor || event_list->processors.count < 2 ||
	    name[length] == '/')
		return NULL;
	input->text = arena_printf(&event_list->arena, "%s/%.*s/%s", chooser->processor->pmu->name,
				   (int)length, name, name + length + !!name[length]);
	return try_event(event_list, input, sources);
}

static const char *definition_of(void *context, const char *name)
{
	const struct metric_chooser *chooser = context;

	vec_for_each(other, &chooser->available)
		if (!strcmp(other->metric->name, name) &&
		    (!other->processor || other->processor == chooser->processor))
			return other->metric->formula;
	return NULL;
}

static bool value_of_call(const struct metric_chooser *chooser, const char *name,
			  const char *argument, double *value)
{
	struct metric_input input;
	size_t sources = 0;
	u64 midr;

	if (!strcmp(name, "strcmp_cpuid_str")) {
		*value = chooser->processor && text_to_u64(argument, &midr) &&
			 processor_has_midr(chooser->processor, midr);
		return true;
	}

	bool exists = succeeded(find_input(chooser, argument, &input, &sources));

	if (!strcmp(name, "has_event")) {
		*value = exists;
		return true;
	}
	*value = (double)sources;
	return exists && !strcmp(name, "source_count");
}

static bool value_of_constant(void *context, const char *name, const char *argument, double *value)
{
	const struct metric_chooser *chooser = context;

	if (argument)
		return value_of_call(chooser, name, argument, value);
	if (!strcasecmp(name, "#core_wide"))
		*value = chooser->has_whole_cores;
	else if (!strcasecmp(name, "#target_cpu"))
		*value = chooser->request->counts_cpus;
	else
		return machine_constant(name, chooser->processor, value);
	return true;
}

static void chosen_metric_free(struct chosen_metric *chosen)
{
	formula_free(&chosen->formula);
	vec_free(&chosen->inputs);
}

static struct error *compile(struct metric_chooser *chooser, struct chosen_metric *chosen)
{
	const struct formula_scope scope = { definition_of, value_of_constant, chooser };
	size_t sources;

	chooser->processor = chosen->source.processor;
	TRY(formula_compile(&chosen->formula, chosen->source.metric->formula, &scope));
	vec_for_each(name, &chosen->formula.inputs)
		TRY(find_input(chooser, *name, vec_add(&chosen->inputs), &sources));
	/* A metric is printed on the line of one of its events. */
	if (!chosen->inputs.count)
		vec_push(&chosen->inputs, (struct metric_input){ tool_event_names[TOOL_DURATION] });
	return NULL;
}

static struct error *choose(struct metric_chooser *chooser, const struct available_metric *source)
{
	const struct metric *metric = source->metric;
	const struct pmu *pmu = source->processor ? source->processor->pmu : NULL;
	bool shows_pmu = pmu && chooser->event_list->processors.count > 1;
	const char *kind = chooser->request->core_kind;
	struct chosen_metric chosen = { *source };

	if (pmu && kind && !pmu_name_is(pmu->name, kind))
		return NULL;
	vec_for_each(other, &chooser->set->chosen)
		if (other->source.metric == metric && other->source.processor == source->processor)
			return NULL;

	struct error *error = compile(chooser, &chosen);

	if (error) {
		chosen_metric_free(&chosen);
		return error_wrap(error, "%s%smetric %s", metric->path ?: "",
				  metric->path ? ": " : "", metric->name);
	}
	chosen.label = arena_printf(&chooser->event_list->arena, "%s%s%s%s%s%s", metric->unit,
				    *metric->unit ? "  " : "", metric->name, shows_pmu ? " (" : "",
				    shows_pmu ? pmu->name : "", shows_pmu ? ")" : "");
	vec_push(&chooser->set->chosen, chosen);
	return NULL;
}

static struct error *choose_by_name(struct metric_chooser *chooser, const char *name)
{
	bool is_found = false;

	vec_for_each(each, &chooser->available) {
		if (!strcasecmp(each->metric->name, name))
			TRY(choose(chooser, each));
		else if (metric_is_in_group(each->metric, name))
			warnings_add_error(chooser->warnings, choose(chooser, each));
		else
			continue;
		is_found = true;
	}
	return is_found ? NULL
			: error_new(
				  "no metric or group '%s' on this machine: see `afar list metric`",
				  name);
}

static struct error *choose_topdown(struct metric_chooser *chooser, unsigned wanted)
{
	unsigned deepest = 0;

	vec_for_each(each, &chooser->available) {
		unsigned level = metric_topdown_level(each->metric);

		deepest = MAX(deepest, level);
		if (level && level <= wanted)
			warnings_add_error(chooser->warnings, choose(chooser, each));
	}
	if (deepest && wanted > deepest && wanted != ALL_TOPDOWN_LEVELS)
		return error_new("--td-level: this processor's metrics end at level %u; its "
				 "vendor's tables, in the folder of events.dir, may go deeper",
				 deepest);
	if (!deepest)
		return error_new("--topdown needs the counters of an Intel core (before Ice Lake "
				 "with -a, or without SMT), AMD Zen 4 or 5, or an Arm that counts "
				 "slots, or else tables in the folder of events.dir");
	return NULL;
}

static struct error *choose_all(struct metric_chooser *chooser)
{
	AUTO_FREE string_list names = { 0 };

	TRY(metrics_find_available(chooser->event_list, chooser->has_whole_cores,
				   &chooser->available));
	if (chooser->request->topdown_level)
		TRY(choose_topdown(chooser, chooser->request->topdown_level));
	vec_for_each(list, &chooser->request->names)
		text_split(*list, ',', &chooser->event_list->arena, &names);
	vec_for_each(name, &names)
		TRY(choose_by_name(chooser, *name));
	return chooser->set->chosen.count ? NULL : error_new("no metric is left to count");
}

struct error *metric_set_choose(struct metric_set *set, struct event_list *event_list,
				const struct metric_request *request, struct warnings *warnings)
{
	struct metric_chooser chooser = { set, event_list, request, warnings,
					  .has_whole_cores =
						  request->counts_all_cpus || !smt_is_on() };
	struct error *error = choose_all(&chooser);

	vec_free(&chooser.available);
	return error;
}

void metric_set_free(struct metric_set *set)
{
	vec_for_each(chosen, &set->chosen)
		chosen_metric_free(chosen);
	vec_free(&set->chosen);
}
