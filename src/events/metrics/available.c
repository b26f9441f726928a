#include "events/metrics/available.h"

#include <strings.h>

#include "events/metrics/builtin_metrics.h"
#include "events/vendor_events.h"

#define DEEPEST_LEVEL 9

bool metric_is_in_group(const struct metric *metric, const char *group)
{
	for (const char *at = metric->groups; *at; at += *at == ';') {
		size_t length = strcspn(at, ";");

		if (length && length == strlen(group) && !strncasecmp(at, group, length))
			return true;
		at += length;
	}
	return false;
}

unsigned metric_topdown_level(const struct metric *metric)
{
	/* As the tables for Intel, for AMD and from Arm call the levels. */
	static const char *const prefixes[] = { "TopdownL", "PipelineL", "Topdown_L" };

	for (unsigned level = 1; level <= DEEPEST_LEVEL; level++) {
		for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
			AUTO_FREE char *group = xasprintf("%s%u", prefixes[i], level);

			if (metric_is_in_group(metric, group))
				return level;
		}
	}
	return 0;
}

static void add_builtin(available_metrics *metrics, const struct metric *list,
			const struct processor *processor)
{
	for (const struct metric *metric = list; metric && metric->name; metric++) {
		bool is_in_table = false;

		vec_for_each(other, metrics)
			is_in_table |= (!processor || other->processor == processor) &&
				       !strcasecmp(other->metric->name, metric->name);
		if (!is_in_table)
			vec_push(metrics, (struct available_metric){ metric, processor });
	}
}

struct error *metrics_find_available(struct event_list *machine, bool has_whole_cores,
				     available_metrics *metrics)
{
	TRY(vendor_load(event_list_pmus(machine), &machine->processors));
	vec_for_each(processor, &machine->processors) {
		const struct metric *deeper;
		bool has_topdown = false;

		vec_for_each(metric, &processor->metrics) {
			has_topdown = has_topdown || metric_topdown_level(metric);
			vec_push(metrics, (struct available_metric){
						  metric, metric->is_of_chip ? NULL : processor });
		}
		if (has_topdown)
			continue;
		add_builtin(metrics,
			    builtin_topdown(&machine->pmus, processor, has_whole_cores, &deeper),
			    processor);
		add_builtin(metrics, deeper, processor);
	}
	add_builtin(metrics, generic_metrics, NULL);
	return NULL;
}
