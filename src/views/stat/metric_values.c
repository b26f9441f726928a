#include "views/stat/metric_values.h"

#include <math.h>

/* Formulas take the clocks in nanoseconds, and the tool's own times in seconds. */
static double unit_of(const struct selected_event *event)
{
	if (event->tool)
		return 1.0 / NS_PER_SECOND;
	return event_is_clock(event) ? NS_PER_MILLISECOND : 1;
}

static double input_value(const struct metric_input *input, const struct count_table *table,
			  size_t place)
{
	bool is_counted = false;
	double sum = 0;

	for (size_t i = 0; i < table->event_list->events.count; i++) {
		const struct selected_event *event = &table->event_list->events.items[i];
		const struct count_cell *cell = count_table_cell(table, i, place);

		if (!metric_input_has(input, event))
			continue;
		/* Only the first place has a count of it, but it holds for all. */
		if (event->tool == TOOL_DURATION)
			return table->elapsed.mean;
		/* A part must not pass for the whole. */
		if (event->is_unsupported || (cell->enabled && !cell->value.count))
			return NAN;
		is_counted |= cell->value.count > 0;
		sum += cell->value.mean * unit_of(event);
	}
	return is_counted ? sum : NAN;
}

struct figure metric_figure(const struct chosen_metric *chosen, const struct count_table *table,
			    size_t place)
{
	AUTO_FREE double *values = xcalloc(chosen->inputs.count, sizeof(*values));

	for (size_t i = 0; i < chosen->inputs.count; i++)
		values[i] = input_value(&chosen->inputs.items[i], table, place);

	double value = formula_evaluate(&chosen->formula, values) * chosen->source.metric->scale;

	return (struct figure){ FIGURE_METRIC, isfinite(value) ? value : NAN, chosen->label };
}

bool metric_is_beside(const struct chosen_metric *chosen, const struct count_table *table,
		      size_t event, size_t place)
{
	const struct selected_event *events = table->event_list->events.items;
	const struct metric_input *input = chosen->inputs.items;

	/* The time has a line in only one place. */
	if (chosen->inputs.count > 1 && !strcmp(input->text, tool_event_names[TOOL_DURATION]))
		input++;
	if (!metric_input_has(input, &events[event]))
		return false;
	for (size_t i = 0; i < event; i++)
		if (metric_input_has(input, &events[i]) && count_table_has_line(table, i, place))
			return false;
	return true;
}
