#include "views/report/sort_key.h"

#include <strings.h>

#include "base/built_with.h"
#include "base/names.h"
#include "base/text.h"
#include "text/container_name.h"
#include "views/report/memory_keys.h"
#include "views/report/trace_text.h"

static void read_comm(struct keyed_sample *subject, union stack_label *value)
{
	label_with_comm(subject->head, value, subject->sample);
}

static void read_task(struct keyed_sample *subject, union stack_label *value)
{
	value->task = subject->sample->task;
}

static void read_pid(struct keyed_sample *subject, union stack_label *value)
{
	value->number = (u32)subject->sample->pid;
}

static void read_cpu(struct keyed_sample *subject, union stack_label *value)
{
	value->number = subject->sample->cpu;
}

static void read_socket(struct keyed_sample *subject, union stack_label *value)
{
	value->number = socket_of_cpu(&subject->sockets, subject->sample->cpu);
}

static void read_parallelism(struct keyed_sample *subject, union stack_label *value)
{
	value->number = subject->sample->parallelism;
}

static void read_pmu(struct keyed_sample *subject, union stack_label *value)
{
	const struct core_events *cores = filter_cores(subject->profile->filter);
	u32 recorded = subject->sample->record.event;

	value->name = recorded < cores->count ? cores->by_index[recorded].pmu : not_applicable;
}

static void read_time(struct keyed_sample *subject, union stack_label *value)
{
	u64 time = subject->sample->time;

	value->number = time - time % subject->time_quantum;
}

static void read_ip(struct keyed_sample *subject, union stack_label *value)
{
	value->number = subject->sample->ip.address;
}

static void read_parent(struct keyed_sample *subject, union stack_label *value)
{
	value->name = subject->parent;
}

static void read_field(struct keyed_sample *subject, union stack_label *value)
{
	value->number = sample_member(&subject->fields, subject->key->type->member);
}

static void read_cgroup(struct keyed_sample *subject, union stack_label *value)
{
	if (!(subject->sample->event->attr.sample_type & SAMPLE_CGROUP)) {
		value->name = not_applicable;
		return;
	}
	subject->scratch.size = 0;
	buffer_container_name(&subject->scratch,
			      tasks_cgroup_path(subject->profile->tasks, subject->fields.cgroup));
	value->name = collector_name(&subject->collector, buffer_text(&subject->scratch));
}

static void read_label(struct keyed_sample *subject, union stack_label *value)
{
	const char *text = summed_row_label(sample_row(subject->sample), subject->key->type->name);

	value->name = text ? collector_name(&subject->collector, text) : not_applicable;
}

static void read_from(struct keyed_sample *subject, union stack_label *value)
{
	value->number = collector_key(&subject->collector, subject->sample, &subject->from,
				      WHOLE_FRAME, key_facets(subject->key));
}

static void read_to(struct keyed_sample *subject, union stack_label *value)
{
	value->number = collector_key(&subject->collector, subject->sample, &subject->to,
				      WHOLE_FRAME, key_facets(subject->key));
}

static void read_mispredicted(struct keyed_sample *subject, union stack_label *value)
{
	value->name = subject->branch.mispredicted ? "Y"
		      : subject->branch.predicted  ? "N"
						   : not_applicable;
}

static void read_in_transaction(struct keyed_sample *subject, union stack_label *value)
{
	value->name = subject->branch.in_transaction ? "T" : ".";
}

static void read_aborted(struct keyed_sample *subject, union stack_label *value)
{
	value->name = subject->branch.aborted ? "A" : ".";
}

static void read_cycles(struct keyed_sample *subject, union stack_label *value)
{
	value->number = subject->branch.cycles;
}

/* The source and reader of a key that is a u64 of struct sample_fields. */
#define FROM_FIELD(name) SOURCE_FIELDS, .member = SAMPLE_MEMBER(name), read_field

/* A name may be cut short; the first that it fits wins. */
static const struct key_type key_types[] = {
	{ "pid", "    Pid:Command", &as_task, SOURCE_SAMPLE, .read = read_task },
	{ "comm", "Command", &as_comm, SOURCE_SAMPLE, .read = read_comm },
	{ "dso", "Shared Object", &as_dso, SOURCE_FRAME },
	{ "symbol", "Symbol", &as_function, SOURCE_FRAME },
	{ "parent", "Parent symbol", &as_name, SOURCE_PARENT, .read = read_parent },
	{ "cpu", "CPU", &as_cpu, SOURCE_SAMPLE, .read = read_cpu },
	{ "srcline", "Source:Line", &as_line, SOURCE_FRAME },
	{ "srcfile", "Source File", &as_file, SOURCE_FRAME },
	{ "local_weight", "Local Weight", &as_number, FROM_FIELD(weight) },
	{ "weight", "Weight", &as_summed, FROM_FIELD(weight) },
	{ "trace", "Trace output", &as_trace, SOURCE_SAMPLE, .read = read_trace },
	{ "symbol_size", "Symbol size", &as_size, SOURCE_FRAME },
	{ "time", "Time", &as_time, SOURCE_SAMPLE, .read = read_time },
	{ "code_page_size", "Code Page Size", &as_page_size, FROM_FIELD(code_page_size) },
	{ "data_page_size", "Data Page Size", &as_page_size, FROM_FIELD(data_page_size) },
	{ "local_ins_lat", "Local INSTR Latency", &as_number, FROM_FIELD(instruction_latency) },
	{ "ins_lat", "INSTR Latency", &as_summed, FROM_FIELD(instruction_latency) },
	{ "local_retire_lat", "Local Retire Latency", &as_number, FROM_FIELD(retire_latency) },
	{ "retire_lat", "Retire Latency", &as_summed, FROM_FIELD(retire_latency) },
	{ "local_p_stage_cyc", "Local Pipeline Stage Cycle", &as_number,
	  FROM_FIELD(retire_latency) },
	{ "p_stage_cyc", "Pipeline Stage Cycle", &as_summed, FROM_FIELD(retire_latency) },
	{ "addr", "Address", &as_address, SOURCE_SAMPLE, .read = read_ip },
	{ "symoff", "Symbol Offset", &as_offset, SOURCE_FRAME },
	{ "tgid", "   Tgid:Command", &as_process, SOURCE_SAMPLE, .read = read_pid },
	{ "tid", "    Tid:Command", &as_task, SOURCE_SAMPLE, .read = read_task },
	{ "pmu", "PMU", &as_name, SOURCE_SAMPLE, .read = read_pmu },
	{ "socket", "Socket", &as_cpu, SOURCE_SAMPLE, .read = read_socket },
	{ "parallelism", "Parallelism", &as_number, SOURCE_SAMPLE, .read = read_parallelism },
	{ "cgroup", "Cgroup", &as_name, SOURCE_FIELDS, .read = read_cgroup },

	{ "overhead", "Overhead", &as_share, SOURCE_SUM, SUM_PERIOD },
	{ "overhead_sys", "sys", &as_share, SOURCE_SUM, SUM_KERNEL },
	{ "overhead_us", "usr", &as_share, SOURCE_SUM, SUM_USER },
	{ "overhead_guest_sys", "guest sys", &as_share, SOURCE_SUM, SUM_GUEST_KERNEL },
	{ "overhead_guest_us", "guest usr", &as_share, SOURCE_SUM, SUM_GUEST_USER },
	{ "overhead_children", "Children", &as_share, SOURCE_SUM, SUM_CHILDREN },
	{ "latency", "Latency", &as_share, SOURCE_SUM, SUM_PERIOD },
	{ "latency_children", "Children", &as_share, SOURCE_SUM, SUM_CHILDREN },
	{ "sample", "Samples", &as_total, SOURCE_SUM, SUM_SAMPLES },
	{ "period", "Period", &as_total, SOURCE_SUM, SUM_PERIOD },

	{ "dso_from", "Source Shared Object", &as_branch_dso, SOURCE_BRANCH, .read = read_from },
	{ "dso_to", "Target Shared Object", &as_branch_dso, SOURCE_BRANCH, .read = read_to },
	{ "symbol_from", "Source Symbol", &as_branch_function, SOURCE_BRANCH, .read = read_from },
	{ "symbol_to", "Target Symbol", &as_branch_function, SOURCE_BRANCH, .read = read_to },
	{ "mispredict", "Branch Mispredicted", &as_name, SOURCE_BRANCH, .read = read_mispredicted },
	{ "in_tx", "Branch in transaction", &as_name, SOURCE_BRANCH, .read = read_in_transaction },
	{ "abort", "Transaction abort", &as_name, SOURCE_BRANCH, .read = read_aborted },
	{ "cycles", "Basic Block Cycles", &as_cycles, SOURCE_BRANCH, .read = read_cycles },
	{ "srcline_from", "From Source:Line", &as_line, SOURCE_BRANCH, .read = read_from },
	{ "srcline_to", "To Source:Line", &as_line, SOURCE_BRANCH, .read = read_to },
	{ "addr_from", "Source Address", &as_offset, SOURCE_BRANCH, .read = read_from },
	{ "addr_to", "Target Address", &as_offset, SOURCE_BRANCH, .read = read_to },

	{ "symbol_daddr", "Data Symbol", &as_name, SOURCE_FIELDS, .read = read_data_symbol },
	{ "dso_daddr", "Data Object", &as_name, SOURCE_FIELDS, .read = read_data_dso },
	{ "dcacheline", "Data Cacheline", &as_name, SOURCE_FIELDS, .read = read_cache_line },
	{ "phys_daddr", "Data Physical Address", &as_name, SOURCE_FIELDS,
	  .read = read_physical_address },
	{ "mem", "Memory access", &as_name, SOURCE_FIELDS, .read = read_level },
	{ "snoop", "Snoop", &as_name, SOURCE_FIELDS, .read = read_snoop },
	{ "tlb", "TLB access", &as_name, SOURCE_FIELDS, .read = read_tlb },
	{ "locked", "Locked", &as_name, SOURCE_FIELDS, .read = read_locked },
	{ "blocked", "Blocked", &as_name, SOURCE_FIELDS, .read = read_blocked },
};

static const char *const keys_of_perf_alone[] = {
	"weight1",
	"weight2",
	"weight3",
	"op",
	"cache",
	"memory",
	"dtlb",
	"comm_nodigit",
	"transaction",
	"dso_size",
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
	"symbol_iaddr",
};

static const struct key_type trace_field_type = { "", "", &as_trace_field, SOURCE_SAMPLE,
						  .read = read_trace };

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
	u64 number;

	if (name[0] == '%' && text_to_u64(name + 1, &number)) {
		if (!number || number > recording->events.count)
			return error_new("there is no event number %" PRIu64, number);
		*found = recording->events.items[number - 1];
		return NULL;
	}

	size_t matches = events_find(recording->events.items, recording->events.count, name,
				     FITS_PART, found);

	if (matches == 1)
		return NULL;
	return error_new("%s event's name contains '%s'", matches ? "more than one" : "no", name);
}

/* The first field that matches goes in the key at `first`, and each further one in the next. */
static void add_fields(key_list *keys, size_t first, const struct event *event,
		       const struct trace_format *format, const char *name, bool is_raw)
{
	bool wants_all = !strcmp(name, "*") || !strcmp(name, "trace_fields");

	array_for_each(field, format->fields, format->field_count) {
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

/* False unless the store has such a label. */
static bool add_label_key(const char *word, const struct summed_samples *summed, key_list *keys)
{
	u32 id = interner_find(&summed->label_names, word, strlen(word));

	if (id == INTERNER_ABSENT)
		return false;

	const char *name = (const char *)summed->label_names.keys.items[id].data;
	struct key *key = add_key(keys, NULL, false);

	key->label_type =
		(struct key_type){ name, name, &as_name, SOURCE_SAMPLE, .read = read_label };
	key->type = &key->label_type;
	return true;
}

static struct error *parse_store_key(const char *word, const struct summed_samples *summed,
				     key_list *keys)
{
	const struct key_type *type =
		find_type(word, strlen(word) + 1) ?: find_type(word, strlen(word));

	if (add_label_key(word, summed, keys))
		return NULL;
	if (!type ||
	    (type->source > SOURCE_FRAME && type->read != read_comm && type->read != read_parent))
		return error_new("'%s' is no label of these samples; beside their labels, a store "
				 "has comm, dso, symbol, symoff, srcline, srcfile and parent",
				 word);
	add_key(keys, type, false);
	return NULL;
}

struct error *keys_parse(const char *word, const struct profile *profile, key_list *keys)
{
	const struct key_type *type = find_type(word, strlen(word) + 1);
	size_t before = keys->count;

	if (BUILT_WITH(fleet) && profile->summed)
		return parse_store_key(word, profile->summed, keys);
	if (!type) {
		TRY(parse_trace_field(word, profile, keys));
		if (keys->count > before)
			return NULL;
		type = find_type(word, strlen(word));
	}
	if (!type)
		return unknown_key(word);
	if (!BUILT_WITH(desk_flags) &&
	    starts_with_any(type->name, NAMES("socket", "parallelism", "latency")))
		return error_new("key '%s' is not in the board build", type->name);
	add_key(keys, type, false);
	return NULL;
}

bool keys_are_equal(const struct key *left, const struct key *right)
{
	if (left->label_type.name && right->label_type.name)
		return left->label_type.name == right->label_type.name;
	if (left->type != right->type || left->is_raw != right->is_raw ||
	    left->fields.count != right->fields.count)
		return false;
	for (size_t i = 0; i < left->fields.count; i++)
		if (left->fields.items[i] != right->fields.items[i])
			return false;
	return true;
}

bool key_ignores_repeats(const struct key *key)
{
	const struct key_type *type = key->type;

	return !key_has_slot(key) || type->read == read_comm || type->read == read_task ||
	       type->read == read_pid || type->read == read_parent || type->read == read_ip;
}

void key_free(struct key *key)
{
	vec_free(&key->fields);
	free(key);
}
