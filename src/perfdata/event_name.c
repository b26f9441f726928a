/* Names for events that a recording does not name. */
#include "perfdata/event.h"

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",        "bpf-output",   "cgroup-switches",
};

static const char *const cache_names[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					   "iTLB",      "branch",    "node" };
static const char *const cache_accesses[] = { "loads", "stores", "prefetches" };
static const char *const cache_misses[] = { "load-misses", "store-misses", "prefetch-misses" };

#define NAME_IN(names, index, otherwise) \
	((index) < ARRAY_SIZE(names) ? (names)[index] : (otherwise))

static void add_base_name(struct buffer *name, const struct event_attr *attr)
{
	/* On hybrid processors the upper half says which PMU counts. */
	u32 generic = (u32)attr->config;
	u8 cache = (u8)generic, operation = (u8)(generic >> 8), result = (u8)(generic >> 16);

	switch (attr->type) {
	case EVENT_HARDWARE:
		buffer_string(name, NAME_IN(hardware_names, generic, "unknown-hardware"));
		break;
	case EVENT_SOFTWARE:
		buffer_string(name, NAME_IN(software_names, attr->config, "unknown-software"));
		break;
	case EVENT_CACHE:
		buffer_printf(name, "%s-%s", NAME_IN(cache_names, cache, "unknown-cache"),
			      result ? NAME_IN(cache_misses, operation, "misses")
				     : NAME_IN(cache_accesses, operation, "accesses"));
		break;
	case EVENT_TRACEPOINT:
		buffer_printf(name, "tracepoint-%" PRIu64, attr->config);
		break;
	case EVENT_RAW:
		buffer_printf(name, "raw 0x%" PRIx64, attr->config);
		break;
	case EVENT_BREAKPOINT:
		buffer_printf(name, "mem:0x%" PRIx64 ":%s%s%s", attr->config1,
			      attr->bp_type & 1 ? "r" : "", attr->bp_type & 2 ? "w" : "",
			      attr->bp_type & 4 ? "x" : "");
		break;
	default:
		buffer_printf(name, "pmu-%" PRIu32 "/config=0x%" PRIx64 "/", attr->type,
			      attr->config);
	}
}

static void add_modifiers(struct buffer *name, const struct event_attr *attr)
{
	const u64 flags = attr->flags;
	bool limited = flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER | ATTR_EXCLUDE_HV);
	size_t colon = name->size;

	buffer_char(name, ':');
	if (limited && !(flags & ATTR_EXCLUDE_KERNEL))
		buffer_char(name, 'k');
	if (limited && !(flags & ATTR_EXCLUDE_USER))
		buffer_char(name, 'u');
	if (limited && !(flags & ATTR_EXCLUDE_HV))
		buffer_char(name, 'h');
	buffer_repeat(name, 'p', attr_precise_ip(attr));
	if (flags & ATTR_EXCLUDE_HOST && !(flags & ATTR_EXCLUDE_GUEST))
		buffer_char(name, 'G');
	if (name->size == colon + 1)
		name->size = colon;
}

char *attr_name(const struct event_attr *attr)
{
	struct buffer name = { 0 };

	add_base_name(&name, attr);
	if (attr->type != EVENT_TRACEPOINT)
		add_modifiers(&name, attr);
	buffer_text(&name);
	return name.data;
}
