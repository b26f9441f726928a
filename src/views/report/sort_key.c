#include "views/report/sort_key.h"

#include <strings.h>

#include "base/text.h"

/* A name may be cut short; the first that it fits wins. */
static const struct key_type key_types[] = {
	{ "pid", "    Pid:Command", SOURCE_TASK, VALUE_TASK },
	{ "comm", "Command", SOURCE_COMM, VALUE_NAME },
	{ "dso", "Shared Object", SOURCE_FRAME, VALUE_DSO },
	{ "symbol", "Symbol", SOURCE_FRAME, VALUE_FUNCTION },
	{ "parent", "Parent symbol", SOURCE_PARENT, VALUE_NAME },
	{ "cpu", "CPU", SOURCE_CPU, VALUE_CPU },
	{ "srcline", "Source:Line", SOURCE_FRAME, VALUE_LINE },
	{ "srcfile", "Source File", SOURCE_FRAME, VALUE_FILE },
	{ "local_weight", "Local Weight", SOURCE_WEIGHT, VALUE_NUMBER },
	{ "weight", "Weight", SOURCE_WEIGHT, VALUE_NUMBER_PER_SAMPLE },
	{ "trace", "Trace output", SOURCE_TRACE, VALUE_TRACE },
	{ "symbol_size", "Symbol size", SOURCE_FRAME, VALUE_FUNCTION_SIZE },
	{ "time", "Time", SOURCE_TIME, VALUE_TIME },
	{ "code_page_size", "Code Page Size", SOURCE_CODE_PAGE_SIZE, VALUE_PAGE_SIZE },
	{ "data_page_size", "Data Page Size", SOURCE_DATA_PAGE_SIZE, VALUE_PAGE_SIZE },
	{ "local_ins_lat", "Local INSTR Latency", SOURCE_SECOND_WEIGHT, VALUE_NUMBER },
	{ "ins_lat", "INSTR Latency", SOURCE_SECOND_WEIGHT, VALUE_NUMBER_PER_SAMPLE },
	{ "local_retire_lat", "Local Retire Latency", SOURCE_THIRD_WEIGHT, VALUE_NUMBER },
	{ "retire_lat", "Retire Latency", SOURCE_THIRD_WEIGHT, VALUE_NUMBER_PER_SAMPLE },
	{ "local_p_stage_cyc", "Local Pipeline Stage Cycle", SOURCE_THIRD_WEIGHT, VALUE_NUMBER },
	{ "p_stage_cyc", "Pipeline Stage Cycle", SOURCE_THIRD_WEIGHT, VALUE_NUMBER_PER_SAMPLE },
	{ "addr", "Address", SOURCE_IP, VALUE_ADDRESS },
	{ "symoff", "Symbol Offset", SOURCE_FRAME, VALUE_FUNCTION_OFFSET },
	{ "tgid", "   Tgid:Command", SOURCE_PID, VALUE_PROCESS },
	{ "tid", "    Tid:Command", SOURCE_TASK, VALUE_TASK },

	{ "overhead", "Overhead", SOURCE_SUM, VALUE_SHARE, SUM_PERIOD },
	{ "overhead_sys", "sys", SOURCE_SUM, VALUE_SHARE, SUM_KERNEL },
	{ "overhead_us", "usr", SOURCE_SUM, VALUE_SHARE, SUM_USER },
	{ "overhead_guest_sys", "guest sys", SOURCE_SUM, VALUE_SHARE, SUM_GUEST_KERNEL },
	{ "overhead_guest_us", "guest usr", SOURCE_SUM, VALUE_SHARE, SUM_GUEST_USER },
	{ "overhead_children", "Children", SOURCE_SUM, VALUE_SHARE, SUM_CHILDREN },
	{ "sample", "Samples", SOURCE_SUM, VALUE_TOTAL, SUM_SAMPLES },
	{ "period", "Period", SOURCE_SUM, VALUE_TOTAL, SUM_PERIOD },

	{ "dso_from", "Source Shared Object", SOURCE_BRANCH_FROM, VALUE_DSO },
	{ "dso_to", "Target Shared Object", SOURCE_BRANCH_TO, VALUE_DSO },
	{ "symbol_from", "Source Symbol", SOURCE_BRANCH_FROM, VALUE_FUNCTION },
	{ "symbol_to", "Target Symbol", SOURCE_BRANCH_TO, VALUE_FUNCTION },
	{ "mispredict", "Branch Mispredicted", SOURCE_MISPREDICTED, VALUE_NAME },
	{ "in_tx", "Branch in transaction", SOURCE_IN_TRANSACTION, VALUE_NAME },
	{ "abort", "Transaction abort", SOURCE_ABORTED, VALUE_NAME },
	{ "cycles", "Basic Block Cycles", SOURCE_CYCLES, VALUE_CYCLES },
	{ "srcline_from", "From Source:Line", SOURCE_BRANCH_FROM, VALUE_LINE },
	{ "srcline_to", "To Source:Line", SOURCE_BRANCH_TO, VALUE_LINE },
	{ "addr_from", "Source Address", SOURCE_BRANCH_FROM, VALUE_FUNCTION_OFFSET },
	{ "addr_to", "Target Address", SOURCE_BRANCH_TO, VALUE_FUNCTION_OFFSET },
};

static const char *const keys_of_perf_alone[] = {
	"latency",
	"latency_children",
	"parallelism",
	"weight1",
	"weight2",
	"weight3",
	"op",
	"cache",
	"memory",
	"snoop",
	"dtlb",
	"comm_nodigit",
	"socket",
	"transaction",
	"dso_size",
	"cgroup",
	"cgroup_id",
	"ipc_null",
	"ipc_lbr",
	"simd",
	"type",
	"typeoff",
	"typecln",
	"callchain_branch_predicted",
	"callchain_branch_abort",
	"callchain_branch_cycles",
	"symbol_daddr",
	"symbol_iaddr",
	"dso_daddr",
	"phys_daddr",
	"locked",
	"tlb",
	"mem",
	"dcacheline",
	"blocked",
};

static const struct key_type trace_field_type = { "", "", SOURCE_TRACE_FIELD, VALUE_TRACE_FIELD };

static struct key *add_key(key_list *keys, const struct key_type *type, bool is_raw)
{
	struct key *key = NEW(struct key);

	key->type = type;
	key->is_raw = is_raw;
	vec_push(keys, key);
	return key;
}

/* Compares at most `length` characters. */
static const struct key_type *find_type(const char *word, size_t length)
{
	for (size_t i = 0; i < ARRAY_SIZE(key_types); i++)
		if (!strncasecmp(word, key_types[i].name, length))
			return &key_types[i];
	return NULL;
}

/* "%N" counts from 1. Anything else is a name, or a part of just one name. */
static struct error *find_event(const struct recording *recording, const char *name,
				const struct event **found)
{
	size_t matches = 0;
	u64 number;

	if (name[0] == '%' && text_to_u64(name + 1, &number)) {
		if (!number || number > recording->events.count)
			return error_new("there is no event number %" PRIu64, number);
		*found = recording->events.items[number - 1];
		return NULL;
	}
	vec_for_each(event, &recording->events) {
		if (!strstr((*event)->name, name))
			continue;
		*found = *event;
		if (!strcmp((*event)->name, name))
			return NULL;
		matches++;
	}
	if (matches == 1)
		return NULL;
	return error_new("%s event's name contains '%s'", matches ? "more than one" : "no", name);
}

/* The first field that matches goes in the key at `first`, and each further one in the next. */
static void add_fields(key_list *keys, size_t first, const struct event *event,
		       const struct trace_format *format, const char *name, bool is_raw)
{
	bool wants_all = !strcmp(name, "*") || !strcmp(name, "trace_fields");

	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];

		if (wants_all ? field->is_common : strcmp(field->name, name) != 0)
			continue;
		if (first == keys->count)
			add_key(keys, &trace_field_type, is_raw);

		struct key *key = keys->items[first++];

		*vec_slot(&key->fields, event->index) = field;
	}
}

/* [EVENT.]FIELD[/raw] */
static struct error *parse_trace_field(const char *word, const struct profile *profile,
				       key_list *keys)
{
	bool is_raw = ends_with(word, "/raw");
	AUTO_FREE char *copy = xstrndup(word, strlen(word) - (is_raw ? strlen("/raw") : 0));
	char *dot = strrchr(copy, '.');
	const struct event *only = NULL;
	size_t first = keys->count;

	if (dot) {
		*dot = '\0';
		TRY(error_wrap(find_event(profile->recording, copy, &only), "key '%s'", word));
	}
	vec_for_each(event, &profile->recording->events) {
		const struct trace_format *format = profile_trace_format(profile, *event);

		if (format && (!only || only == *event))
			add_fields(keys, first, *event, format, dot ? dot + 1 : copy, is_raw);
	}
	return NULL;
}

static struct error *unknown_key(const char *word)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(keys_of_perf_alone); i++)
		if (!strcasecmp(word, keys_of_perf_alone[i]))
			return error_new("'%s' is a key of perf that afar does not have", word);
	for (size_t i = 0; i < ARRAY_SIZE(key_types); i++)
		buffer_printf(&names, "%s ", key_types[i].name);
	return error_new("unknown key '%s'; afar has %sand the fields of recorded tracepoints",
			 word, buffer_text(&names));
}

struct error *keys_parse(const char *word, const struct profile *profile, key_list *keys)
{
	const struct key_type *type = find_type(word, strlen(word) + 1);
	size_t before = keys->count;

	if (!type) {
		TRY(parse_trace_field(word, profile, keys));
		if (keys->count > before)
			return NULL;
		type = find_type(word, strlen(word));
	}
	if (!type)
		return unknown_key(word);
	add_key(keys, type, false);
	return NULL;
}

bool keys_are_equal(const struct key *left, const struct key *right)
{
	if (left->type != right->type || left->is_raw != right->is_raw ||
	    left->fields.count != right->fields.count)
		return false;
	for (size_t i = 0; i < left->fields.count; i++)
		if (left->fields.items[i] != right->fields.items[i])
			return false;
	return true;
}

void key_free(struct key *key)
{
	vec_free(&key->fields);
	free(key);
}

unsigned key_facets(const struct key *key)
{
	switch (key->type->kind) {
	case VALUE_DSO:
		return FACET_DSO;
	case VALUE_FUNCTION:
		return FACET_FUNCTION;
	case VALUE_FUNCTION_OFFSET:
		return FACET_OFFSET;
	case VALUE_FUNCTION_SIZE:
		return FACET_SIZE;
	case VALUE_LINE:
		return FACET_LINE_OR_OFFSET;
	case VALUE_FILE:
		return FACET_FILE;
	default:
		return 0;
	}
}
