#include "views/dump/attr_text.h"

#define PMU_TYPE_SHIFT 32 /* in the config of a hardware or cache event on a hybrid machine */
#define NAME_IN(table, index) ((index) < ARRAY_SIZE(table) ? (table)[index] : NULL)

static const char *const type_names[] = { "HARDWARE", "SOFTWARE", "TRACEPOINT",
					  "HW_CACHE", "RAW",      "BREAKPOINT" };

static const char *const hardware_names[] = {
	"CPU_CYCLES",
	"INSTRUCTIONS",
	"CACHE_REFERENCES",
	"CACHE_MISSES",
	"BRANCH_INSTRUCTIONS",
	"BRANCH_MISSES",
	"BUS_CYCLES",
	"STALLED_CYCLES_FRONTEND",
	"STALLED_CYCLES_BACKEND",
	"REF_CPU_CYCLES",
};

static const char *const software_names[] = {
	"CPU_CLOCK",        "TASK_CLOCK",      "PAGE_FAULTS",     "CONTEXT_SWITCHES",
	"CPU_MIGRATIONS",   "PAGE_FAULTS_MIN", "PAGE_FAULTS_MAJ", "ALIGNMENT_FAULTS",
	"EMULATION_FAULTS", "DUMMY",           "BPF_OUTPUT",      "CGROUP_SWITCHES",
};

static const char *const cache_names[] = { "L1D", "L1I", "LL", "DTLB", "ITLB", "BPU", "NODE" };
static const char *const cache_operations[] = { "READ", "WRITE", "PREFETCH" };
static const char *const cache_results[] = { "ACCESS", "MISS" };

struct bit_name {
	u64 bit;
	const char *name;
};

#define SAMPLE_BIT(name)             \
	{                            \
		SAMPLE_##name, #name \
	}

/* In the order in which perf lists them. */
static const struct bit_name sample_bits[] = {
	SAMPLE_BIT(IP),
	SAMPLE_BIT(TID),
	SAMPLE_BIT(TIME),
	SAMPLE_BIT(ADDR),
	SAMPLE_BIT(READ),
	SAMPLE_BIT(CALLCHAIN),
	SAMPLE_BIT(ID),
	SAMPLE_BIT(CPU),
	SAMPLE_BIT(PERIOD),
	SAMPLE_BIT(STREAM_ID),
	SAMPLE_BIT(RAW),
	SAMPLE_BIT(BRANCH_STACK),
	SAMPLE_BIT(REGS_USER),
	SAMPLE_BIT(STACK_USER),
	SAMPLE_BIT(IDENTIFIER),
	SAMPLE_BIT(REGS_INTR),
	SAMPLE_BIT(DATA_SRC),
	SAMPLE_BIT(WEIGHT),
	SAMPLE_BIT(PHYS_ADDR),
	SAMPLE_BIT(AUX),
	SAMPLE_BIT(CGROUP),
	SAMPLE_BIT(DATA_PAGE_SIZE),
	SAMPLE_BIT(CODE_PAGE_SIZE),
	SAMPLE_BIT(WEIGHT_STRUCT),
	SAMPLE_BIT(TRANSACTION),
};

const char *sample_bit_name(u64 bits)
{
	array_for_each(each, sample_bits, ARRAY_SIZE(sample_bits))
		if (each->bit & bits)
			return each->name;
	return "";
}

/* The tables below go by the number of the bit. */
static const char *const read_bits[] = { "TOTAL_TIME_ENABLED", "TOTAL_TIME_RUNNING", "ID", "GROUP",
					 "LOST" };

static const char *const branch_bits[] = {
	"USER",     "KERNEL",    "HV",        "ANY",      "ANY_CALL",   "ANY_RETURN", "IND_CALL",
	"ABORT_TX", "IN_TX",     "NO_TX",     "COND",     "CALL_STACK", "IND_JUMP",   "CALL",
	"NO_FLAGS", "NO_CYCLES", "TYPE_SAVE", "HW_INDEX", "PRIV_SAVE",  "COUNTERS",
};

static const char *const flag_names[] = {
	"disabled",
	"inherit",
	"pinned",
	"exclusive",
	"exclude_user",
	"exclude_kernel",
	"exclude_hv",
	"exclude_idle",
	"mmap",
	"comm",
	"freq",
	"inherit_stat",
	"enable_on_exec",
	"task",
	"watermark",
	"precise_ip",
	NULL,
	"mmap_data",
	"sample_id_all",
	"exclude_host",
	"exclude_guest",
	"exclude_callchain_kernel",
	"exclude_callchain_user",
	"mmap2",
	"comm_exec",
	"use_clockid",
	"context_switch",
	"write_backward",
	"namespaces",
	"ksymbol",
	"bpf_event",
	"aux_output",
	"cgroup",
	"text_poke",
	"build_id",
	"inherit_thread",
	"remove_on_exec",
	"sigtrap",
	"defer_callchain",
	"defer_output",
};

static const char *const aux_actions[] = { "aux_start_paused", "aux_pause", "aux_resume" };

struct fields {
	struct buffer *out;
	const char *equals;
};

static void begin_field(const struct fields *fields, const char *name)
{
	buffer_printf(fields->out, ", %s%s", name, fields->equals);
}

static void add_number(const struct fields *fields, const char *name, u64 value)
{
	if (value)
		buffer_printf(fields->out, ", %s%s%" PRIu64, name, fields->equals, value);
}

static void add_hex(const struct fields *fields, const char *name, u64 value)
{
	if (value)
		buffer_printf(fields->out, ", %s%s%#" PRIx64, name, fields->equals, value);
}

static void add_bits(const struct fields *fields, const char *name, u64 bits,
		     const char *const *names, size_t name_count)
{
	if (bits)
		begin_field(fields, name);
	for (size_t i = 0; i < name_count; i++) {
		if (bits & BIT(i)) {
			bits &= ~BIT(i);
			buffer_printf(fields->out, "%s%s", names[i], bits ? "|" : "");
		}
	}
	if (bits)
		buffer_printf(fields->out, "%#" PRIx64, bits);
}

static void add_sample_type(const struct fields *fields, u64 bits)
{
	const char *names[ARRAY_SIZE(sample_bits)];
	u64 reordered = bits & ~(u64)SAMPLE_KNOWN_BITS;

	for (size_t i = 0; i < ARRAY_SIZE(sample_bits); i++) {
		names[i] = sample_bits[i].name;
		reordered |= bits & sample_bits[i].bit ? BIT(i) : 0;
	}
	add_bits(fields, "sample_type", reordered, names, ARRAY_SIZE(names));
}

/* The numbers differ from boot to boot, so only the recording can say. NULL if it does not. */
static const char *pmu_name(const struct recording *recording, u32 type)
{
	struct cursor in =
		cursor_over(recording->features[FEATURE_PMU_MAPPINGS], recording->big_endian);

	for (u32 count = cursor_u32(&in); count && !in.failed; count--) {
		u32 listed_type = cursor_u32(&in);
		const char *name = feature_string(&in);

		if (listed_type == type && *name)
			return name;
	}
	return NULL;
}

static void add_in_brackets(struct buffer *out, const char *name)
{
	buffer_string(out, " (");
	buffer_name(out, name, 0);
	buffer_char(out, ')');
}

static void add_type_meaning(const struct recording *recording, u32 type, struct buffer *out)
{
	bool is_of_a_pmu = type == EVENT_RAW || type >= ARRAY_SIZE(type_names);
	const char *pmu = is_of_a_pmu ? pmu_name(recording, type) : NULL;

	if (pmu)
		add_in_brackets(out, pmu);
	else if (type < ARRAY_SIZE(type_names))
		buffer_printf(out, " (PERF_TYPE_%s)", type_names[type]);
}

/* The caller frees it. NULL if the config has no name. */
static char *generic_config_name(const struct event_attr *attr)
{
	u32 config = (u32)attr->config;

	if (attr->type == EVENT_HARDWARE && config < ARRAY_SIZE(hardware_names))
		return xasprintf("PERF_COUNT_HW_%s", hardware_names[config]);
	if (attr->type == EVENT_SOFTWARE && attr->config < ARRAY_SIZE(software_names))
		return xasprintf("PERF_COUNT_SW_%s", software_names[config]);

	const char *cache = NAME_IN(cache_names, config & 0xff);
	const char *operation = NAME_IN(cache_operations, config >> 8 & 0xff);
	const char *result = NAME_IN(cache_results, config >> 16);

	if (attr->type != EVENT_CACHE || !cache || !operation || !result)
		return NULL;
	return xasprintf("PERF_COUNT_HW_CACHE_RESULT_%s | PERF_COUNT_HW_CACHE_OP_%s | "
			 "PERF_COUNT_HW_CACHE_%s",
			 result, operation, cache);
}

static void add_config_meaning(const struct recording *recording, const struct event_attr *attr,
			       const char *event_name, struct buffer *out)
{
	AUTO_FREE char *generic = generic_config_name(attr);
	u32 pmu_type = (u32)(attr->config >> PMU_TYPE_SHIFT);
	const char *pmu = generic && pmu_type ? pmu_name(recording, pmu_type) : NULL;
	AUTO_FREE char *qualified = pmu ? xasprintf("%s/%s/", pmu, generic) : NULL;

	if (generic)
		add_in_brackets(out, qualified ? qualified : generic);
	else if (attr->type == EVENT_TRACEPOINT && event_name)
		add_in_brackets(out, event_name);
}

static void add_flags(const struct fields *fields, const struct event_attr *attr)
{
	for (unsigned bit = 0; bit < ARRAY_SIZE(flag_names); bit++)
		if (flag_names[bit])
			add_number(fields, flag_names[bit],
				   bit == ATTR_PRECISE_IP_SHIFT ? attr_precise_ip(attr)
								: attr->flags >> bit & 1);
}

static void add_later_fields(const struct fields *fields, const struct event_attr *attr)
{
	add_number(fields, "{ wakeup_events, wakeup_watermark }", attr->wakeup_events);
	add_number(fields, "bp_type", attr->bp_type);
	add_hex(fields, "{ bp_addr, config1 }", attr->config1);
	add_hex(fields, "{ bp_len, config2 }", attr->config2);
	add_bits(fields, "branch_sample_type", attr->branch_sample_type, branch_bits,
		 ARRAY_SIZE(branch_bits));
	add_hex(fields, "sample_regs_user", attr->sample_regs_user);
	add_number(fields, "sample_stack_user", attr->sample_stack_user);
	if (attr->clockid) {
		begin_field(fields, "clockid");
		buffer_signed(fields->out, attr->clockid, 0);
	}
	add_hex(fields, "sample_regs_intr", attr->sample_regs_intr);
	add_number(fields, "aux_watermark", attr->aux_watermark);
	add_number(fields, "sample_max_stack", attr->sample_max_stack);
	add_number(fields, "aux_sample_size", attr->aux_sample_size);
	add_number(fields, "sig_data", attr->sig_data);
	for (size_t bit = 0; bit < ARRAY_SIZE(aux_actions); bit++)
		add_number(fields, aux_actions[bit], attr->aux_action >> bit & 1);
	add_hex(fields, "config3", attr->config3);
	add_hex(fields, "config4", attr->config4);
}

void attr_describe(const struct recording *recording, const struct event_attr *attr,
		   const char *name, const char *equals, struct buffer *out)
{
	const struct fields fields = { out, equals };

	buffer_printf(out, "type%s%u", equals, attr->type);
	add_type_meaning(recording, attr->type, out);
	add_number(&fields, "size", attr->size);
	buffer_printf(out, ", config%s%#" PRIx64, equals, attr->config);
	add_config_meaning(recording, attr, name, out);
	add_number(&fields, "{ sample_period, sample_freq }", attr->sample_period);
	add_sample_type(&fields, attr->sample_type);
	add_bits(&fields, "read_format", attr->read_format, read_bits, ARRAY_SIZE(read_bits));
	add_flags(&fields, attr);
	add_later_fields(&fields, attr);
}

void group_describe(const struct recording *recording, const struct event *leader,
		    struct buffer *out)
{
	bool is_group = leader->group_size > 1;

	if (is_group) {
		buffer_name(out, leader->group_name ? leader->group_name : "", 0);
		buffer_char(out, '{');
	}
	for (u32 i = 0; i < leader->group_size; i++) {
		buffer_string(out, i ? "," : "");
		buffer_name(out, recording->events.items[leader->index + i]->name, 0);
	}
	buffer_string(out, is_group ? "}" : "");
}
