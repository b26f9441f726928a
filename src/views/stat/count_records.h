/* The numbers in the records of `stat record`, which are perf's. */
#pragma once

enum {
	EVENT_UPDATE_UNIT,
	EVENT_UPDATE_SCALE
};

enum {
	STAT_CONFIG_AGGREGATION,
	STAT_CONFIG_INTERVAL,
	STAT_CONFIG_SCALE,
	STAT_CONFIG_COUNT
};

/* The later ones differ between versions of perf. */
enum {
	AGGREGATE_NONE,
	AGGREGATE_ALL
};

enum {
	ROUND_INTERVAL,
	ROUND_FINAL
};

#define THREAD_NAME_SIZE 16
