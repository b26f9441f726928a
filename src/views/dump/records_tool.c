/* The records that a recorder writes itself, as text. */
#include "text/number_list.h"
#include "views/dump/attr_text.h"
#include "views/dump/features.h"
#include "views/dump/records.h"

enum {
	CPU_MAP_LIST,
	CPU_MAP_MASK,
	CPU_MAP_RANGE
};

enum {
	UPDATE_UNIT,
	UPDATE_SCALE,
	UPDATE_NAME,
	UPDATE_CPUS
};

#define ANY_CPU UINT16_MAX
#define COMM_SIZE 16
#define ID_INDEX_ENTRY_SIZE 32
#define ID_INDEX_GUEST_SIZE 16
#define AUXTRACE_MESSAGE_SIZE 64
#define METADATA_KEY_SIZE 64
#define METADATA_VALUE_SIZE 256
#define METADATA_NAME_UNIT 256

/* A field of fixed size, whose text need not end in a NUL. */
static void describe_text(struct cursor *in, size_t size, int width, struct buffer *out)
{
	const char *text = (const char *)cursor_take(in, size);
	size_t start = out->size;

	if (text)
		buffer_untrusted(out, text, strnlen(text, size));
	buffer_pad(out, start, width);
}

static void describe_attr(const struct recording *recording, struct cursor *in, struct buffer *out)
{
	struct cursor head = *in;

	cursor_skip(&head, 4); /* the type */

	u32 size = cursor_u32(&head);
	struct bytes bytes = cursor_bytes(in, size ? size : ATTR_SMALLEST_SIZE);
	struct event_attr attr = attr_decode(bytes, in->big_endian);

	buffer_string(out, ", ");
	attr_describe(recording, &attr, NULL, " = ", out);
}

static void describe_feature(const struct recording *recording, struct cursor *in,
			     struct buffer *out)
{
	u64 feature = cursor_u64(in);
	struct bytes content = cursor_bytes(in, cursor_left(in));

	if (!content.size)
		return;
	buffer_string(out, ", ");
	feature_describe(recording, feature, content, true, out);
	if (out->data[out->size - 1] == '\n')
		out->size--;
}

static void describe_build_id(const struct record *record, struct cursor *in, struct buffer *out)
{
	struct cursor whole =
		cursor_over((struct bytes){ record->bytes, record->size }, in->big_endian);
	struct build_id_entry entry;

	if (!build_id_entry_decode(&whole, &entry)) {
		cursor_fail(in);
		return;
	}
	buffer_printf(out, " %s ", build_id_format(&entry.id).hex);
	buffer_name(out, entry.path, 0);
}

static void describe_id_index(struct cursor *in, struct buffer *out)
{
	u64 count = cursor_u64(in);
	struct cursor entries = *in;

	if (!cursor_take_array(in, count, ID_INDEX_ENTRY_SIZE))
		return;

	bool has_guests = cursor_left(in) >= count * ID_INDEX_GUEST_SIZE;

	buffer_printf(out, " nr: %" PRIu64, count);
	for (; count; count--) {
		u64 id = cursor_u64(&entries), index = cursor_u64(&entries);
		s64 cpu = (s64)cursor_u64(&entries), tid = (s64)cursor_u64(&entries);

		buffer_printf(out,
			      "\n ... id: %" PRIu64 "  idx: %" PRIu64 "  cpu: %" PRId64
			      "  tid: %" PRId64,
			      id, index, cpu, tid);
		if (has_guests) {
			buffer_printf(out, "  machine_pid: %" PRId64, (s64)cursor_u64(in));
			buffer_printf(out, "  vcpu: %" PRIu64, cursor_u64(in));
		}
	}
}

static void describe_auxtrace(struct cursor *in, struct buffer *out)
{
	u64 size = cursor_u64(in), offset = cursor_u64(in), reference = cursor_u64(in);
	u32 index = cursor_u32(in), tid = cursor_u32(in), cpu = cursor_u32(in);

	buffer_printf(out,
		      " size: %#" PRIx64 "  offset: %#" PRIx64 "  ref: %#" PRIx64
		      "  idx: %u  tid: %d  cpu: %d",
		      size, offset, reference, index, (s32)tid, (s32)cpu);
}

static void describe_auxtrace_error(struct cursor *in, struct buffer *out)
{
	u32 type = cursor_u32(in), code = cursor_u32(in), cpu = cursor_u32(in);
	u32 pid = cursor_u32(in), tid = cursor_u32(in), version = cursor_u32(in);
	u64 ip = cursor_u64(in), time = version ? cursor_u64(in) : 0;

	buffer_printf(out,
		      " type %u time %" PRIu64 " cpu %d pid %d tid %d ip %#" PRIx64 " code %u: ",
		      type, time, (s32)cpu, (s32)pid, (s32)tid, ip, code);
	describe_text(in, MIN(cursor_left(in), AUXTRACE_MESSAGE_SIZE), 0, out);
}

static void describe_threads(struct cursor *in, struct buffer *out)
{
	u64 count = cursor_u64(in);

	buffer_printf(out, " nr: %" PRIu64 " thread%s: ", count, count > 1 ? "s" : "");
	for (u64 i = 0; i < count && !in->failed; i++) {
		buffer_printf(out, "%s%d", i ? ", " : "", (s32)cursor_u64(in));
		cursor_skip(in, COMM_SIZE);
	}
}

static void add_cpu_mask(struct cursor *in, struct number_list *cpus)
{
	u16 count = cursor_u16(in), word_size = cursor_u16(in);

	if (word_size == sizeof(u64))
		cursor_skip(in, 4);
	else if (word_size != sizeof(u32))
		cursor_fail(in);
	number_list_add_mask(cpus, in, count, word_size);
}

static void add_cpu_range(struct cursor *in, struct number_list *cpus)
{
	if (cursor_u8(in))
		number_list_add(cpus, -1);
	cursor_skip(in, 1);
	for (u32 cpu = cursor_u16(in), last = cursor_u16(in); cpu <= last && cpu != ANY_CPU; cpu++)
		number_list_add(cpus, cpu);
}

static void describe_cpus(struct cursor *in, struct buffer *out)
{
	struct number_list cpus = { out };
	u16 kind = cursor_u16(in);

	if (kind == CPU_MAP_LIST) {
		for (u16 count = cursor_u16(in); count && !in->failed; count--) {
			u16 cpu = cursor_u16(in);

			number_list_add(&cpus, cpu == ANY_CPU ? -1 : cpu);
		}
	} else if (kind == CPU_MAP_MASK) {
		add_cpu_mask(in, &cpus);
	} else if (kind == CPU_MAP_RANGE) {
		add_cpu_range(in, &cpus);
	} else {
		cursor_fail(in);
	}
	number_list_end(&cpus);
}

static void describe_stat_config(struct cursor *in, struct buffer *out)
{
	struct {
		u64 aggregation, interval, scale;
	} config = { 0 };
	u64 *const by_tag[] = { &config.aggregation, &config.interval, &config.scale };

	for (u64 count = cursor_u64(in); count && !in->failed; count--) {
		u64 tag = cursor_u64(in), value = cursor_u64(in);

		if (tag < ARRAY_SIZE(by_tag))
			*by_tag[tag] = value;
	}
	buffer_printf(out,
		      "\n... aggr_mode %" PRIu64 "\n... scale     %" PRIu64
		      "\n... interval  %" PRIu64,
		      config.aggregation, config.scale, config.interval);
}

static void describe_stat(struct cursor *in, struct buffer *out)
{
	u64 id = cursor_u64(in);
	s32 cpu = (s32)cursor_u32(in), thread = (s32)cursor_u32(in);
	u64 value = cursor_u64(in), enabled = cursor_u64(in), running = cursor_u64(in);

	buffer_printf(out, "\n... id %" PRIu64 ", cpu %d, thread %d", id, cpu, thread);
	buffer_printf(out, "\n... value %" PRIu64 ", enabled %" PRIu64 ", running %" PRIu64, value,
		      enabled, running);
}

static void describe_stat_round(struct cursor *in, struct buffer *out)
{
	u64 is_final = cursor_u64(in), time = cursor_u64(in);

	buffer_printf(out, "\n... time %" PRIu64 ", type %s", time,
		      is_final ? "FINAL" : "INTERVAL");
}

static void describe_event_update(struct cursor *in, struct buffer *out)
{
	u64 kind = cursor_u64(in), id = cursor_u64(in);

	buffer_printf(out, "\n... id:    %" PRIu64 "\n... ", id);
	if (kind == UPDATE_UNIT || kind == UPDATE_NAME) {
		buffer_string(out, kind == UPDATE_UNIT ? "unit:  " : "name:  ");
		describe_text(in, cursor_left(in), 0, out);
	} else if (kind == UPDATE_SCALE) {
		u64 bits = cursor_u64(in);
		double scale;

		memcpy(&scale, &bits, sizeof(scale));
		buffer_printf(out, "scale: %f", scale);
	} else if (kind == UPDATE_CPUS) {
		describe_cpus(in, out);
	} else {
		buffer_string(out, "unknown type");
	}
}

static void describe_time_conversion(struct cursor *in, struct buffer *out)
{
	buffer_printf(out, "\n... Time Shift      %" PRIu64, cursor_u64(in));
	buffer_printf(out, "\n... Time Multiplier %" PRIu64, cursor_u64(in));
	buffer_printf(out, "\n... Time Zero       %" PRIu64, cursor_u64(in));
	if (!cursor_left(in))
		return;
	buffer_printf(out, "\n... Time Cycles     %" PRIu64, cursor_u64(in));
	buffer_printf(out, "\n... Time Mask       %#" PRIx64, cursor_u64(in));
	buffer_printf(out, "\n... Cap Time Zero   %u", cursor_u8(in));
	buffer_printf(out, "\n... Cap Time Short  %u", cursor_u8(in));
}

/* The size of the name differs between recorders. The right one makes the entries fit exactly. */
static size_t metadata_name_size(const struct cursor *in)
{
	struct cursor rest = *in;

	cursor_skip(&rest, METADATA_NAME_UNIT);

	u64 count = cursor_u64(&rest);
	bool fits = cursor_take_array(&rest, count, METADATA_KEY_SIZE + METADATA_VALUE_SIZE) &&
		    !cursor_left(&rest);

	return fits ? METADATA_NAME_UNIT : 2 * METADATA_NAME_UNIT;
}

static void describe_bpf_metadata(struct cursor *in, struct buffer *out)
{
	buffer_string(out, " prog ");
	describe_text(in, metadata_name_size(in), 0, out);
	for (u64 i = 0, count = cursor_u64(in); i < count && !in->failed; i++) {
		buffer_printf(out, "\n  entry %" PRIu64 ": ", i);
		describe_text(in, METADATA_KEY_SIZE, 20, out);
		buffer_string(out, " = ");
		describe_text(in, METADATA_VALUE_SIZE, 0, out);
	}
}

/* The counters of a line of /proc/schedstat. */
static void describe_schedstat(bool is_domain, struct cursor *in, struct buffer *out)
{
	enum {
		CPU_COUNTERS = 9,
		NARROW_CPU_COUNTERS = 6,
		OLD_DOMAIN_COUNTERS = 36,
		DOMAIN_COUNTERS = 45,
		FIRST_NEW_VERSION = 17
	};

	cursor_skip(in, 8); /* the time */

	u32 cpu = cursor_u32(in);
	u16 version = cursor_u16(in), domain = cursor_u16(in);
	unsigned domain_counters =
		version >= FIRST_NEW_VERSION ? DOMAIN_COUNTERS : OLD_DOMAIN_COUNTERS;

	buffer_printf(out, "\n%s%u", is_domain ? "domain" : "cpu", is_domain ? domain : cpu);
	for (unsigned i = 0; i < (is_domain ? domain_counters : CPU_COUNTERS); i++)
		buffer_printf(out, " %" PRIu64,
			      cursor_uint(in, is_domain || i < NARROW_CPU_COUNTERS ? 4 : 8));
}

/* For the records whose text needs nothing but their body. */
static void (*const describers[RECORD_TYPE_COUNT])(struct cursor *in, struct buffer *out) = {
	[RECORD_ID_INDEX] = describe_id_index,
	[RECORD_AUXTRACE] = describe_auxtrace,
	[RECORD_AUXTRACE_ERROR] = describe_auxtrace_error,
	[RECORD_THREAD_MAP] = describe_threads,
	[RECORD_STAT_CONFIG] = describe_stat_config,
	[RECORD_STAT] = describe_stat,
	[RECORD_STAT_ROUND] = describe_stat_round,
	[RECORD_EVENT_UPDATE] = describe_event_update,
	[RECORD_TIME_CONV] = describe_time_conversion,
	[RECORD_BPF_METADATA] = describe_bpf_metadata,
};

void tool_record_describe(const struct recording *recording, const struct record *record,
			  struct cursor *body, struct buffer *out)
{
	const u32 type = record->type;

	if (type < RECORD_TYPE_COUNT && describers[type]) {
		describers[type](body, out);
	} else if (type == RECORD_HEADER_ATTR) {
		describe_attr(recording, body, out);
	} else if (type == RECORD_HEADER_FEATURE) {
		describe_feature(recording, body, out);
	} else if (type == RECORD_HEADER_BUILD_ID) {
		describe_build_id(record, body, out);
	} else if (type == RECORD_AUXTRACE_INFO) {
		buffer_printf(out, " type: %u", cursor_u32(body));
	} else if (type == RECORD_CPU_MAP) {
		buffer_string(out, ": ");
		describe_cpus(body, out);
	} else if (type == RECORD_SCHEDSTAT_CPU || type == RECORD_SCHEDSTAT_DOMAIN) {
		describe_schedstat(type == RECORD_SCHEDSTAT_DOMAIN, body, out);
	}
}
