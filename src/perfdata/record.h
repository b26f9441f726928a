/* Records, and the fields of those that are not samples. */
#pragma once

#include "base/code_id.h"
#include "base/cursor.h"
#include "perfdata/event.h"

#define NO_CPU UINT32_MAX

struct record {
	u64 time;        /* 0 if it has none */
	const u8 *bytes; /* from the header on, in the recording's byte order */
	u64 offset;      /* in its file; of the enclosing record if it was compressed */
	u32 size;
	u16 event; /* index of the event that it belongs to */
	u8 type;   /* enum record_type */
	u8 file;   /* which file of a directory, for messages; see recording_file_name() */
};

/* Room for some records. */
struct record_run {
	struct record *records;
	size_t capacity;
	size_t byte_limit; /* it is also full once the records are this large together */
	size_t count, bytes;
	/* See stretches.h. Each sample that joins a stretch lowers `capacity`. */
	bool takes_stretches;
	u64 stretches_before; /* a time */
};

static inline bool record_run_is_full(const struct record_run *run)
{
	return run->count == run->capacity || run->bytes >= run->byte_limit;
}

static inline void record_run_add(struct record_run *run, const struct record *record)
{
	run->records[run->count++] = *record;
	run->bytes += record->size;
}

/* "MMAP2", "FINISHED_ROUND"; NULL for a type that afar does not know. */
const char *record_type_name(u32 type);

static inline u16 record_misc(const struct record *record, bool big_endian)
{
	return load_u16(record->bytes + 4, big_endian);
}

/* What lies between the header and the trailer. */
struct cursor record_body(const struct record *record, const struct event *event);

/* The sample_id_all fields at the end of a kernel record. Absent ones are all ones. */
struct record_trailer {
	s32 pid, tid;
	u64 time, id, stream_id;
	u32 cpu;
};

struct record_trailer record_trailer(const struct record *record, const struct event *event);

/* MMAP and MMAP2. */
struct mmap_fields {
	s32 pid, tid;
	u64 start, size, file_offset;
	u32 major, minor;
	u64 inode, inode_generation;
	struct build_id build_id;
	struct code_id code_id;
	u64 time; /* 0 in a record that a tool made up from /proc */
	u32 protection, flags;
	bool executable;
	const char *path;
};

struct comm_fields {
	s32 pid, tid;
	bool is_exec;
	const char *name;
};

/* FORK and EXIT. */
struct task_fields {
	s32 pid, parent_pid, tid, parent_tid;
	u64 time;
};

struct ksymbol_fields {
	u64 start;
	u32 size;
	u16 type, flags;
	bool is_removal;
	const char *name;
};

/* SWITCH and SWITCH_CPU_WIDE. The task that it happens to is in the trailer. */
struct switch_fields {
	bool is_out, is_preemption;
	s32 other_pid, other_tid; /* -1 unless CPU-wide */
};

/* LOST and LOST_SAMPLES. */
struct lost_fields {
	u64 id, count;
};

/* Each is false if the record is too short. Strings point into the record. */
bool mmap_decode(const struct record *record, const struct event *event, struct mmap_fields *mmap);
bool comm_decode(const struct record *record, const struct event *event, struct comm_fields *comm);
bool task_decode(const struct record *record, const struct event *event, struct task_fields *task);
bool ksymbol_decode(const struct record *record, const struct event *event,
		    struct ksymbol_fields *ksymbol);
bool switch_decode(const struct record *record, const struct event *event,
		   struct switch_fields *change);
bool lost_decode(const struct record *record, const struct event *event, struct lost_fields *lost);

struct build_id_entry {
	const char *path;
	struct build_id id;
	s32 pid; /* -1 for the host */
	enum cpu_mode mode;
};
