#include "perfdata/record.h"

#include <sys/mman.h>

#define KSYMBOL_UNREGISTER 1

#define NAMED(type) [RECORD_##type] = #type

static const char *const type_names[RECORD_TYPE_COUNT] = {
	NAMED(MMAP),
	NAMED(LOST),
	NAMED(COMM),
	NAMED(EXIT),
	NAMED(THROTTLE),
	NAMED(UNTHROTTLE),
	NAMED(FORK),
	NAMED(READ),
	NAMED(SAMPLE),
	NAMED(MMAP2),
	NAMED(AUX),
	NAMED(ITRACE_START),
	NAMED(LOST_SAMPLES),
	NAMED(SWITCH),
	NAMED(SWITCH_CPU_WIDE),
	NAMED(NAMESPACES),
	NAMED(KSYMBOL),
	NAMED(BPF_EVENT),
	NAMED(CGROUP),
	NAMED(TEXT_POKE),
	NAMED(AUX_OUTPUT_HW_ID),
	NAMED(CALLCHAIN_DEFERRED),
	[RECORD_HEADER_ATTR] = "ATTR",
	[RECORD_HEADER_EVENT_TYPE] = "EVENT_TYPE",
	[RECORD_HEADER_TRACING_DATA] = "TRACING_DATA",
	[RECORD_HEADER_BUILD_ID] = "BUILD_ID",
	NAMED(FINISHED_ROUND),
	NAMED(ID_INDEX),
	NAMED(AUXTRACE_INFO),
	NAMED(AUXTRACE),
	NAMED(AUXTRACE_ERROR),
	NAMED(THREAD_MAP),
	NAMED(CPU_MAP),
	NAMED(STAT_CONFIG),
	NAMED(STAT),
	NAMED(STAT_ROUND),
	NAMED(EVENT_UPDATE),
	NAMED(TIME_CONV),
	[RECORD_HEADER_FEATURE] = "FEATURE",
	NAMED(COMPRESSED),
	NAMED(FINISHED_INIT),
	NAMED(COMPRESSED2),
	NAMED(BPF_METADATA),
	NAMED(SCHEDSTAT_CPU),
	NAMED(SCHEDSTAT_DOMAIN),
};

const char *record_type_name(u32 type)
{
	return type < RECORD_TYPE_COUNT ? type_names[type] : NULL;
}

/* The body with the trailer. Some recorders leave the trailer off the records that they make up. */
static struct cursor after_header(const struct record *record, const struct event *event)
{
	struct bytes rest = { record->bytes + RECORD_HEADER_SIZE,
			      record->size - RECORD_HEADER_SIZE };

	return cursor_over(rest, event->big_endian);
}

static size_t trailer_size(const struct record *record, const struct event *event)
{
	bool has_one = record->type != RECORD_SAMPLE && record->type < RECORD_FIRST_FROM_TOOL &&
		       record->size - RECORD_HEADER_SIZE >= event->layout.trailer_size;

	return has_one ? event->layout.trailer_size : 0;
}

struct cursor record_body(const struct record *record, const struct event *event)
{
	struct cursor body = after_header(record, event);

	body.end -= trailer_size(record, event);
	return body;
}

struct record_trailer record_trailer(const struct record *record, const struct event *event)
{
	struct record_trailer trailer = { -1, -1, UINT64_MAX, UINT64_MAX, UINT64_MAX, NO_CPU };
	size_t size = trailer_size(record, event);
	struct cursor in = cursor_over((struct bytes){ record->bytes + record->size - size, size },
				       event->big_endian);
	u64 type = size ? event->attr.sample_type : 0;

	if (type & SAMPLE_TID) {
		trailer.pid = (s32)cursor_u32(&in);
		trailer.tid = (s32)cursor_u32(&in);
	}
	if (type & SAMPLE_TIME)
		trailer.time = cursor_u64(&in);
	if (type & SAMPLE_ID)
		trailer.id = cursor_u64(&in);
	if (type & SAMPLE_STREAM_ID)
		trailer.stream_id = cursor_u64(&in);
	if (type & SAMPLE_CPU) {
		trailer.cpu = cursor_u32(&in);
		cursor_skip(&in, 4);
	}
	if (type & SAMPLE_IDENTIFIER)
		trailer.id = cursor_u64(&in);
	return trailer;
}

/* A code id is stored as a build id is, but mostly without the flag, so that perf passes it by. */
static void decode_file_identity(struct cursor *in, u16 misc, struct mmap_fields *mmap)
{
	struct cursor as_id = *in;
	u8 size = cursor_u8(&as_id);

	cursor_skip(&as_id, 3);

	struct bytes bytes = cursor_bytes(&as_id, BUILD_ID_MAX_SIZE);
	struct build_id id = build_id_from((struct bytes){ bytes.data, MIN(bytes.size, size) });

	mmap->code_id = code_id_decode(&id);
	if (misc & MISC_MMAP_BUILD_ID) {
		*in = as_id;
		if (!mmap->code_id.basis)
			mmap->build_id = id;
	} else {
		mmap->major = cursor_u32(in);
		mmap->minor = cursor_u32(in);
		mmap->inode = cursor_u64(in);
		mmap->inode_generation = cursor_u64(in);
	}
}

bool mmap_decode(const struct record *record, const struct event *event, struct mmap_fields *mmap)
{
	struct cursor in = after_header(record, event);
	u16 misc = record_misc(record, event->big_endian);

	*mmap = (struct mmap_fields){ .time = record->time,
				      .executable = !(misc & MISC_MMAP_DATA) };
	mmap->pid = (s32)cursor_u32(&in);
	mmap->tid = (s32)cursor_u32(&in);
	mmap->start = cursor_u64(&in);
	mmap->size = cursor_u64(&in);
	mmap->file_offset = cursor_u64(&in);
	if (record->type == RECORD_MMAP2) {
		decode_file_identity(&in, misc, mmap);
		mmap->protection = cursor_u32(&in);
		mmap->flags = cursor_u32(&in);
		/* Old recorders, and new ones for the kernel, leave the protection at zero. */
		if (mmap->protection)
			mmap->executable = mmap->protection & PROT_EXEC;
	}
	mmap->path = cursor_string(&in);
	return !in.failed;
}

bool comm_decode(const struct record *record, const struct event *event, struct comm_fields *comm)
{
	struct cursor in = after_header(record, event);

	comm->pid = (s32)cursor_u32(&in);
	comm->tid = (s32)cursor_u32(&in);
	comm->is_exec = record_misc(record, event->big_endian) & MISC_COMM_EXEC;
	comm->name = cursor_string(&in);
	return !in.failed;
}

bool task_decode(const struct record *record, const struct event *event, struct task_fields *task)
{
	struct cursor in = after_header(record, event);

	task->pid = (s32)cursor_u32(&in);
	task->parent_pid = (s32)cursor_u32(&in);
	task->tid = (s32)cursor_u32(&in);
	task->parent_tid = (s32)cursor_u32(&in);
	task->time = cursor_u64(&in);
	return !in.failed;
}

bool ksymbol_decode(const struct record *record, const struct event *event,
		    struct ksymbol_fields *ksymbol)
{
	struct cursor in = after_header(record, event);

	ksymbol->start = cursor_u64(&in);
	ksymbol->size = cursor_u32(&in);
	ksymbol->type = cursor_u16(&in);
	ksymbol->flags = cursor_u16(&in);
	ksymbol->is_removal = ksymbol->flags & KSYMBOL_UNREGISTER;
	ksymbol->name = cursor_string(&in);
	return !in.failed;
}

bool switch_decode(const struct record *record, const struct event *event,
		   struct switch_fields *change)
{
	struct cursor in = after_header(record, event);
	u16 misc = record_misc(record, event->big_endian);

	*change = (struct switch_fields){ misc & MISC_SWITCH_OUT, misc & MISC_SWITCH_OUT_PREEMPT,
					  -1, -1 };
	if (record->type == RECORD_SWITCH_CPU_WIDE) {
		change->other_pid = (s32)cursor_u32(&in);
		change->other_tid = (s32)cursor_u32(&in);
	}
	return !in.failed;
}

bool lost_decode(const struct record *record, const struct event *event, struct lost_fields *lost)
{
	struct cursor in = after_header(record, event);

	lost->id = record->type == RECORD_LOST ? cursor_u64(&in) : record_trailer(record, event).id;
	lost->count = cursor_u64(&in);
	return !in.failed;
}
