#include "views/dump/records.h"

/* The same on every target. */
enum {
	PROTECTION_READ = 1,
	PROTECTION_WRITE = 2,
	PROTECTION_EXECUTE = 4,
	MAPPING_SHARED = 1,
};

#define NAMESPACES_PER_LINE 4
#define POKED_BYTES_PER_LINE 16

/* Those that decode a whole record give false if it is too short. The others fail their cursor. */
static bool describe_mmap(const struct record *record, const struct event *event,
			  struct buffer *out)
{
	struct mmap_fields mmap;

	if (!mmap_decode(record, event, &mmap))
		return false;
	buffer_printf(out, " %d/%d: [%#" PRIx64 "(%#" PRIx64 ") @ %#" PRIx64, mmap.pid, mmap.tid,
		      mmap.start, mmap.size, mmap.file_offset);

	u16 misc = record_misc(record, event->big_endian);

	if (record->type == RECORD_MMAP) {
		buffer_string(out, misc & MISC_MMAP_DATA ? "]: r " : "]: x ");
	} else {
		struct build_id id =
			mmap.build_id.size ? mmap.build_id : code_id_encode(&mmap.code_id);

		if (misc & MISC_MMAP_BUILD_ID)
			buffer_printf(out, " <%s>", build_id_format(&id).hex);
		else
			buffer_printf(out, " %02x:%02x %" PRIu64 " %" PRIu64, mmap.major,
				      mmap.minor, mmap.inode, mmap.inode_generation);
		buffer_printf(out, "]: %c%c%c%c ", mmap.protection & PROTECTION_READ ? 'r' : '-',
			      mmap.protection & PROTECTION_WRITE ? 'w' : '-',
			      mmap.protection & PROTECTION_EXECUTE ? 'x' : '-',
			      mmap.flags & MAPPING_SHARED ? 's' : 'p');
	}
	buffer_name(out, mmap.path, 0);
	return true;
}

static bool describe_comm(const struct record *record, const struct event *event,
			  struct buffer *out)
{
	struct comm_fields comm;

	if (!comm_decode(record, event, &comm))
		return false;
	buffer_string(out, comm.is_exec ? " exec: " : ": ");
	buffer_name(out, comm.name, 0);
	buffer_printf(out, ":%d/%d", comm.pid, comm.tid);
	return true;
}

static bool describe_task(const struct record *record, const struct event *event,
			  struct buffer *out)
{
	struct task_fields task;

	if (!task_decode(record, event, &task))
		return false;
	buffer_printf(out, "(%d:%d):(%d:%d)", task.pid, task.tid, task.parent_pid, task.parent_tid);
	return true;
}

static bool describe_switch(const struct record *record, const struct event *event,
			    struct buffer *out)
{
	struct switch_fields change;

	if (!switch_decode(record, event, &change))
		return false;
	buffer_printf(out, " %-11s",
		      !change.is_out         ? "IN"
		      : change.is_preemption ? "OUT preempt"
					     : "OUT");
	if (record->type == RECORD_SWITCH_CPU_WIDE)
		buffer_printf(out, "  %s pid/tid: %5d/%-5d", change.is_out ? "next" : "prev",
			      change.other_pid, change.other_tid);
	return true;
}

static bool describe_ksymbol(const struct record *record, const struct event *event,
			     struct buffer *out)
{
	struct ksymbol_fields symbol;

	if (!ksymbol_decode(record, event, &symbol))
		return false;
	buffer_printf(out, " addr %" PRIx64 " len %u type %u flags 0x%x name ", symbol.start,
		      symbol.size, symbol.type, symbol.flags);
	buffer_name(out, symbol.name, 0);
	return true;
}

static bool describe_loss(const struct record *record, const struct event *event,
			  struct buffer *out)
{
	struct lost_fields lost;

	if (!lost_decode(record, event, &lost))
		return false;
	buffer_printf(out, " lost %" PRIu64, lost.count);
	return true;
}

static void describe_throttle(struct cursor *in, struct buffer *out)
{
	u64 time = cursor_u64(in), id = cursor_u64(in), stream_id = cursor_u64(in);

	buffer_printf(out, " time: %" PRIu64 " id: %" PRIu64 " stream_id: %" PRIu64, time, id,
		      stream_id);
}

static void describe_read_field(struct cursor *in, bool is_there, const char *name,
				struct buffer *out)
{
	if (is_there)
		buffer_printf(out, "\n... %-12s : %" PRIu64, name, cursor_u64(in));
}

/* A lone counter's value comes before the times. In a group, the times come before all values. */
static void describe_read(const struct event *event, struct cursor *in, struct buffer *out)
{
	const u64 format = event->attr.read_format;
	const bool is_group = format & READ_GROUP;
	s32 pid = (s32)cursor_u32(in), tid = (s32)cursor_u32(in);
	u64 first = cursor_u64(in);

	buffer_printf(out, ": %d %d ", pid, tid);
	buffer_name(out, event->name, 0);
	buffer_printf(out, " %s%" PRIu64, is_group ? "group nr " : "", first);
	describe_read_field(in, format & READ_TIME_ENABLED, "time enabled", out);
	describe_read_field(in, format & READ_TIME_RUNNING, "time running", out);
	for (u64 count = is_group ? first : 1; count && !in->failed; count--) {
		describe_read_field(in, is_group, "value", out);
		describe_read_field(in, format & READ_ID, "id", out);
		describe_read_field(in, format & READ_LOST, "lost", out);
	}
}

static void describe_aux(struct cursor *in, struct buffer *out)
{
	static const char letters[] = "TOPC"; /* truncated, overwritten, partial, collided */
	u64 offset = cursor_u64(in), size = cursor_u64(in), flags = cursor_u64(in);

	buffer_printf(out, " offset: %#" PRIx64 " size: %#" PRIx64 " flags: %#" PRIx64 " [", offset,
		      size, flags);
	for (unsigned bit = 0; letters[bit]; bit++)
		if (flags & BIT(bit))
			buffer_char(out, letters[bit]);
	buffer_char(out, ']');
}

static void describe_namespaces(struct cursor *in, struct buffer *out)
{
	static const char *const names[] = { "net", "uts", "ipc", "pid", "user", "mnt", "cgroup" };
	s32 pid = (s32)cursor_u32(in), tid = (s32)cursor_u32(in);
	u64 count = cursor_u64(in);

	buffer_printf(out, " %d/%d - nr_namespaces: %" PRIu64 "\n\t\t[", pid, tid, count);
	for (u64 i = 0; i < count && !in->failed; i++) {
		u64 device = cursor_u64(in), inode = cursor_u64(in);

		if (i)
			buffer_string(out, i % NAMESPACES_PER_LINE ? ", " : ", \n\t\t ");
		buffer_printf(out, "%" PRIu64 "/%s: %" PRIu64 "/%#" PRIx64, i,
			      i < ARRAY_SIZE(names) ? names[i] : "UNKNOWN", device, inode);
	}
	buffer_char(out, ']');
}

static void describe_bpf_event(struct cursor *in, struct buffer *out)
{
	u16 type = cursor_u16(in), flags = cursor_u16(in);

	buffer_printf(out, " type %u, flags %u, id %u", type, flags, cursor_u32(in));
}

static void describe_poked_bytes(struct bytes bytes, const char *which, struct buffer *out)
{
	for (size_t i = 0; i < bytes.size; i++) {
		if (i % POKED_BYTES_PER_LINE == 0)
			buffer_printf(out, "\n            %s bytes:", which);
		buffer_printf(out, " %02x", bytes.data[i]);
	}
}

static void describe_text_poke(struct cursor *in, struct buffer *out)
{
	u64 address = cursor_u64(in);
	u16 old_size = cursor_u16(in), new_size = cursor_u16(in);

	buffer_printf(out, " %" PRIx64 "  old len %u new len %u", address, old_size, new_size);
	describe_poked_bytes(cursor_bytes(in, old_size), "Old", out);
	describe_poked_bytes(cursor_bytes(in, new_size), "New", out);
}

static void describe_deferred_chain(const struct record *record, const struct event *event,
				    struct cursor *in, struct buffer *out)
{
	struct record_trailer trailer = record_trailer(record, event);

	buffer_printf(out, "(IP, 0x%x): %d/%d: %#" PRIx64, record_misc(record, event->big_endian),
		      trailer.pid, trailer.tid, cursor_u64(in));
}

static bool describe_fields(const struct recording *recording, const struct record *record,
			    struct buffer *out)
{
	const struct event *event = recording->events.items[record->event];
	struct cursor body = record_body(record, event);

	switch (record->type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return describe_mmap(record, event, out);
	case RECORD_COMM:
		return describe_comm(record, event, out);
	case RECORD_FORK:
	case RECORD_EXIT:
		return describe_task(record, event, out);
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		return describe_switch(record, event, out);
	case RECORD_KSYMBOL:
		return describe_ksymbol(record, event, out);
	case RECORD_LOST:
	case RECORD_LOST_SAMPLES:
		return describe_loss(record, event, out);
	case RECORD_THROTTLE:
	case RECORD_UNTHROTTLE:
		describe_throttle(&body, out);
		break;
	case RECORD_READ:
		describe_read(event, &body, out);
		break;
	case RECORD_AUX:
		describe_aux(&body, out);
		break;
	case RECORD_ITRACE_START:
		buffer_printf(out, " pid: %d", (s32)cursor_u32(&body));
		buffer_printf(out, " tid: %d", (s32)cursor_u32(&body));
		break;
	case RECORD_NAMESPACES:
		describe_namespaces(&body, out);
		break;
	case RECORD_BPF_EVENT:
		describe_bpf_event(&body, out);
		break;
	case RECORD_CGROUP:
		buffer_printf(out, " cgroup: %" PRIu64 " ", cursor_u64(&body));
		buffer_name(out, cursor_string(&body), 0);
		break;
	case RECORD_TEXT_POKE:
		describe_text_poke(&body, out);
		break;
	case RECORD_AUX_OUTPUT_HW_ID:
		buffer_printf(out, " hw_id: %#" PRIx64, cursor_u64(&body));
		break;
	case RECORD_CALLCHAIN_DEFERRED:
		describe_deferred_chain(record, event, &body, out);
		break;
	default:
		tool_record_describe(recording, record, &body, out);
	}
	return !body.failed;
}

void record_describe(const struct recording *recording, const struct record *record,
		     struct buffer *out)
{
	const char *name = record_type_name(record->type);

	buffer_string(out, "PERF_RECORD_");
	buffer_string(out, name ? name : "UNKNOWN");

	size_t after_name = out->size;

	if (!describe_fields(recording, record, out)) {
		out->size = after_name;
		buffer_string(out, ": malformed");
	}
	buffer_char(out, '\n');
}
