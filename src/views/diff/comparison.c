#include "views/diff/comparison.h"

#include <math.h>

/* Equal runs differ by about this much in each function's speed, however many samples they have. */
#define RUN_TO_RUN_DEVIATION 0.02
/*
 * Interrupts, preemption and cold caches come in bursts, which can fall on any row however small.
 * Their deviation is this share of a run's samples. The limit lets long runs see small changes.
 */
#define BURST_SHARE 0.002
#define LARGEST_BURST 20 /* samples */

static u32 find_event(const struct stack_set *set, const struct event *wanted)
{
	u32 found = NO_EVENT;

	stack_set_for_each_event(index, set) {
		const struct event *event = stack_set_event(set, index);

		if (!strcmp(event->name, wanted->name))
			return index;
		if (found == NO_EVENT && events_match(event, wanted))
			found = index;
	}
	return found;
}

static u32 lone_event(const struct stack_set *set)
{
	u32 first = stack_set_next_event(set, 0);

	return first != NO_EVENT && stack_set_next_event(set, first + 1) == NO_EVENT ? first
										     : NO_EVENT;
}

event_pairs comparison_pair_events(const struct stack_set sets[SIDE_COUNT])
{
	struct event_pair lone = { { lone_event(&sets[SIDE_OLD]), lone_event(&sets[SIDE_NEW]) } };
	event_pairs pairs = { 0 };

	if (lone.sides[SIDE_OLD] != NO_EVENT && lone.sides[SIDE_NEW] != NO_EVENT) {
		vec_push(&pairs, lone);
		return pairs;
	}
	stack_set_for_each_event(old, &sets[SIDE_OLD]) {
		u32 new = find_event(&sets[SIDE_NEW], stack_set_event(&sets[SIDE_OLD], old));

		if (new != NO_EVENT)
			vec_push(&pairs, (struct event_pair){ { old, new } });
	}
	return pairs;
}

/* The function that the samples of a stack count toward, as in `report`. */
static const struct named_function *sampled_function(const struct stack_set *set, u32 path)
{
	const struct call_path *calls = &set->tree.paths.items[path];
	u32 depth = calls->length - 1;

	while (depth && set->functions.items[calls->steps[depth]].is_inlined)
		depth--;
	return &set->functions.items[calls->steps[depth]];
}

static const char *key_name(struct comparison *comparison, bool is_key, const char *name,
			    size_t length)
{
	u32 id = interner_add(&comparison->names, name, is_key ? length : 0);

	return (const char *)comparison->names.keys.items[id].data;
}

/* Files are called differently between builds, so they only tell rows apart without functions. */
static struct compared_row *find_row(struct comparison *comparison, const char *thread,
				     const struct named_function *function)
{
	const struct comparison_options *options = &comparison->options;
	bool in_kernel = options->by_function && function->kind == CALL_KERNEL;
	const char *key[] = {
		key_name(comparison, options->by_thread, thread, strlen(thread)),
		key_name(comparison, options->by_function, function->name,
			 length_without_clone(function->name)),
		key_name(comparison, options->by_dso && !options->by_function, function->dso,
			 strlen(function->dso)),
		key_name(comparison, in_kernel, "k", 1),
	};
	struct compared_row *row =
		vec_slot(&comparison->rows, interner_add(&comparison->keys, key, sizeof(key)));

	row->thread = key[0];
	row->function = key[1];
	row->in_kernel = in_kernel;
	return row;
}

static void add_evidence(struct evidence *evidence, struct weight weight)
{
	double period = (double)weight.period;

	evidence->period += period;
	evidence->squares += period * period / (double)weight.samples;
	evidence->samples += weight.samples;
}

static void add_side(struct comparison *comparison, const struct stack_set *set, u32 event,
		     enum side side)
{
	comparison->events[side] = stack_set_event(set, event);
	vec_for_each(stack, &set->stacks) {
		if (stack->event != event)
			continue;

		const struct named_function *function = sampled_function(set, stack->path);
		struct compared_row *row =
			find_row(comparison, set->threads.items[stack->thread].name, function);

		if (!row->sides[side].samples || (double)stack->weight.period > row->dso_period) {
			row->dso = comparison->options.by_dso ? function->dso : "";
			row->dso_period = (double)stack->weight.period;
		}
		add_evidence(&row->sides[side], stack->weight);
		add_evidence(&comparison->totals[side], stack->weight);
	}
}

/* How many standard deviations a normal variable exceeds, either way, with this probability. */
static double deviations_for(double probability)
{
	double low = 0, high = 10;

	while (high - low > 1e-6) {
		double middle = (low + high) / 2;

		*(erfc(middle / M_SQRT2) > probability ? &low : &high) = middle;
	}
	return high;
}

/* With a further `count` average samples, so that a row with few or none has a spread too. */
static struct evidence padded(struct evidence evidence, const struct evidence *total, double count)
{
	double period = MAX(total->period / (double)total->samples, 1);

	evidence.period += count * period;
	evidence.squares += count * period * period;
	return evidence;
}

/* As a share of the run. */
static double burst_deviation(const struct evidence *total)
{
	return MIN(BURST_SHARE, LARGEST_BURST / (double)total->samples);
}

/* As Agresti and Caffo pad it: one more sample in the row, and one outside. */
static double share_variance(const struct evidence *part, const struct evidence *total)
{
	struct evidence row = padded(*part, total, 1), all = padded(*total, total, 2);
	double share = row.period / all.period, rest = 1 - share;
	double by_runs = RUN_TO_RUN_DEVIATION * share * rest, by_bursts = burst_deviation(total);

	return (rest * rest * row.squares + share * share * (all.squares - row.squares)) /
		       (all.period * all.period) +
	       by_runs * by_runs / SIDE_COUNT + by_bursts * by_bursts;
}

static void judge_delta(const struct comparison *comparison, struct compared_row *row,
			double deviations)
{
	double variance = 0;

	for (int side = 0; side < SIDE_COUNT; side++)
		variance += share_variance(&row->sides[side], &comparison->totals[side]);

	double margin = 100 * deviations * sqrt(variance);

	row->change = comparison_share(comparison, row, SIDE_NEW) -
		      comparison_share(comparison, row, SIDE_OLD);
	row->low = MAX(row->change - margin, -100);
	row->high = MIN(row->change + margin, 100);
	row->is_noise = row->low <= 0 && row->high >= 0;
}

/* Wilson's bounds for the new side's part of the row's two periods, turned into ratios. */
static void judge_ratio(const struct comparison *comparison, struct compared_row *row,
			double deviations)
{
	const struct evidence *old = &row->sides[SIDE_OLD], *new = &row->sides[SIDE_NEW];
	double sum = MAX(old->period + new->period, 1), part = new->period / sum;
	double variance = 0;

	for (int side = 0; side < SIDE_COUNT; side++) {
		const struct evidence *total = &comparison->totals[side];
		double by_bursts = burst_deviation(total) * total->period;

		variance += padded(row->sides[side], total, 0.5).squares + by_bursts * by_bursts;
	}

	double spread = deviations * deviations *
			(variance / (sum * sum) +
			 RUN_TO_RUN_DEVIATION * RUN_TO_RUN_DEVIATION * part * (1 - part));
	double centre = part + spread / 2;
	double margin = sqrt(spread * (part * (1 - part) + spread / 4));

	row->change = old->period ? new->period / old->period : INFINITY;
	row->low = new->period ? (centre - margin) / (1 + spread - centre + margin) : 0;
	row->high = old->period ? (centre + margin) / (1 + spread - centre - margin) : INFINITY;
	row->is_noise = row->low <= 1 && row->high >= 1;
}

static int by_names(const struct compared_row *left, const struct compared_row *right)
{
	int order = strcmp(left->function, right->function) ?: strcmp(left->dso, right->dso);

	return order ?: strcmp(left->thread, right->thread);
}

static int by_change(const void *left, const void *right)
{
	const struct compared_row *a = left, *b = right;

	return COMPARE(b->change, a->change) ?: by_names(a, b);
}

static int by_size_of_change(const void *left, const void *right)
{
	const struct compared_row *a = left, *b = right;

	return COMPARE(fabs(b->change), fabs(a->change)) ?: by_change(a, b);
}

/* As in perf, rows that have no ratio come last. */
static int by_ratio(const void *left, const void *right)
{
	const struct compared_row *a = left, *b = right;

	return COMPARE(!!isinf(a->change), !!isinf(b->change)) ?: by_change(a, b);
}

void comparison_build(struct comparison *comparison, const struct stack_set sets[SIDE_COUNT],
		      struct event_pair events, size_t table_count)
{
	enum measure measure = comparison->options.measure;

	for (int side = 0; side < SIDE_COUNT; side++)
		add_side(comparison, &sets[side], events.sides[side], side);

	/* Each row is one more chance of a false alarm, so tables and rows share the risk
	 * (Bonferroni). */
	double deviations = deviations_for((1 - COMPARISON_CONFIDENCE) /
					   (double)(table_count * comparison->rows.count));

	vec_for_each(row, &comparison->rows)
		(measure == MEASURE_RATIO ? judge_ratio : judge_delta)(comparison, row, deviations);
	vec_sort(&comparison->rows, measure == MEASURE_RATIO   ? by_ratio
				    : measure == MEASURE_DELTA ? by_change
							       : by_size_of_change);
}

void comparison_free(struct comparison *comparison)
{
	vec_free(&comparison->rows);
	interner_free(&comparison->keys);
	interner_free(&comparison->names);
}

double comparison_share(const struct comparison *comparison, const struct compared_row *row,
			enum side side)
{
	return 100 * row->sides[side].period / MAX(comparison->totals[side].period, 1);
}

double comparison_growth(const struct comparison *comparison, const struct compared_row *row)
{
	return comparison->options.measure == MEASURE_RATIO ? 100 * (row->change - 1) : row->change;
}
