/* What a group of samples weighs. */
#pragma once

#include "base/types.h"

struct weight {
	u64 period, samples;
};

enum weighting {
	WEIGH_PERIOD,
	WEIGH_SAMPLES,
};

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->samples += more.samples;
}

static inline struct weight weight_minus(struct weight whole, struct weight part)
{
	return (struct weight){ whole.period - part.period, whole.samples - part.samples };
}

static inline u64 weight_by(struct weight weight, enum weighting weighting)
{
	return weighting == WEIGH_SAMPLES ? weight.samples : weight.period;
}

static inline u64 samples_in(const struct weight *weights, size_t count)
{
	u64 samples = 0;

	array_for_each(weight, weights, count)
		samples += weight->samples;
	return samples;
}

static inline double percent_of(u64 part, u64 whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
