#include "events/event_names.h"

#include <strings.h>

#include "base/text.h"

const struct named_event named_events[] = {
	{ "cpu-cycles", "cycles", EVENT_HARDWARE, HARDWARE_CYCLES },
	{ "instructions", NULL, EVENT_HARDWARE, 1 },
	{ "cache-references", NULL, EVENT_HARDWARE, 2 },
	{ "cache-misses", NULL, EVENT_HARDWARE, 3 },
	{ "branch-instructions", "branches", EVENT_HARDWARE, 4 },
	{ "branch-misses", NULL, EVENT_HARDWARE, 5 },
	{ "bus-cycles", NULL, EVENT_HARDWARE, 6 },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", EVENT_HARDWARE, 7 },
	{ "stalled-cycles-backend", "idle-cycles-backend", EVENT_HARDWARE, 8 },
	{ "ref-cycles", NULL, EVENT_HARDWARE, 9 },
	{ "cpu-clock", NULL, EVENT_SOFTWARE, SOFTWARE_CPU_CLOCK },
	{ "task-clock", NULL, EVENT_SOFTWARE, SOFTWARE_TASK_CLOCK },
	{ "page-faults", "faults", EVENT_SOFTWARE, 2 },
	{ "context-switches", "cs", EVENT_SOFTWARE, 3 },
	{ "cpu-migrations", "migrations", EVENT_SOFTWARE, 4 },
	{ "minor-faults", NULL, EVENT_SOFTWARE, 5 },
	{ "major-faults", NULL, EVENT_SOFTWARE, 6 },
	{ "alignment-faults", NULL, EVENT_SOFTWARE, 7 },
	{ "emulation-faults", NULL, EVENT_SOFTWARE, 8 },
	{ "dummy", NULL, EVENT_SOFTWARE, SOFTWARE_DUMMY },
	{ "bpf-output", NULL, EVENT_SOFTWARE, 10 },
	{ "cgroup-switches", NULL, EVENT_SOFTWARE, 11 },
	{ 0 }
};

enum {
	LOAD,
	STORE,
	PREFETCH,
	OPERATION_COUNT
};

enum {
	ACCESS,
	MISS,
	RESULT_COUNT
};

#define MOST_SPELLINGS 5
#define ALL_OPERATIONS (BIT(LOAD) | BIT(STORE) | BIT(PREFETCH))

typedef const char *const spellings[MOST_SPELLINGS];

/* By the kernel's numbers. The usual spelling is first; an operation's second is its plural. */
static spellings caches[] = {
	{ "L1-dcache", "l1-d", "l1d", "L1-data" },
	{ "L1-icache", "l1-i", "l1i", "L1-instruction" },
	{ "LLC", "L2" },
	{ "dTLB", "d-tlb", "Data-TLB" },
	{ "iTLB", "i-tlb", "Instruction-TLB" },
	{ "branch", "bpu", "btb", "bpc" },
	{ "node" },
};
static const u8 operations_of_cache[ARRAY_SIZE(caches)] = {
	ALL_OPERATIONS, BIT(LOAD) | BIT(PREFETCH),
	ALL_OPERATIONS, ALL_OPERATIONS,
	BIT(LOAD),      BIT(LOAD),
	ALL_OPERATIONS,
};
static spellings operations[OPERATION_COUNT] = {
	{ "load", "loads", "read" },
	{ "store", "stores", "write" },
	{ "prefetch", "prefetches", "speculative-read", "speculative-load" },
};
static spellings results[RESULT_COUNT] = {
	{ "refs", "Reference", "ops", "access" },
	{ "misses", "miss" },
};

static bool cache_config(unsigned cache, unsigned operation, unsigned result, u64 *config)
{
	*config = cache | operation << 8 | result << 16;
	return operations_of_cache[cache] & BIT(operation);
}

char *cache_event_at(unsigned index, u64 *config)
{
	unsigned result = index % RESULT_COUNT, operation = index / RESULT_COUNT % OPERATION_COUNT;
	unsigned cache = index / RESULT_COUNT / OPERATION_COUNT;

	if (!cache_config(cache, operation, result, config))
		return NULL;
	if (result == MISS)
		return xasprintf("%s-%s-misses", caches[cache][0], operations[operation][0]);
	return xasprintf("%s-%s", caches[cache][0], operations[operation][1]);
}

/* Takes one of the words, and the dash after it. */
static bool take_word(const char **at, spellings *words, size_t count, unsigned *number)
{
	for (unsigned i = 0; i < count; i++) {
		for (size_t j = 0; j < MOST_SPELLINGS && words[i][j]; j++) {
			size_t length = strlen(words[i][j]);

			if (strncasecmp(*at, words[i][j], length))
				continue;

			const char *after = *at + length;

			if (*after && (*after != '-' || !after[1]))
				continue;
			*at = after + (*after == '-');
			*number = i;
			return true;
		}
	}
	return false;
}

static bool parse_cache_event(const char *at, u64 *config)
{
	unsigned cache, operation = LOAD, result = ACCESS;

	if (!take_word(&at, caches, ARRAY_SIZE(caches), &cache))
		return false;

	bool has_operation = take_word(&at, operations, OPERATION_COUNT, &operation);

	take_word(&at, results, RESULT_COUNT, &result);
	if (!has_operation)
		take_word(&at, operations, OPERATION_COUNT, &operation);
	return !*at && cache_config(cache, operation, result, config);
}

static bool parse_raw_event(const char *name, u64 *config)
{
	if (name[0] != 'r')
		return false;

	AUTO_FREE char *number = xasprintf("%s%s", starts_with(name, "r0x") ? "" : "0x", name + 1);

	return text_to_u64(number, config);
}

bool event_by_name(const char *name, struct event_attr *attr)
{
	u64 config;

	for (const struct named_event *event = named_events; event->name; event++) {
		if (!strcasecmp(name, event->name) ||
		    (event->alias && !strcasecmp(name, event->alias))) {
			attr->type = event->type;
			attr->config = event->config;
			return true;
		}
	}
	if (parse_cache_event(name, &config))
		attr->type = EVENT_CACHE;
	else if (parse_raw_event(name, &config))
		attr->type = EVENT_RAW;
	else
		return false;
	attr->config = config;
	return true;
}
