#include "record/synthesis.h"

#include <errno.h>
#include <sys/mman.h>

#include "sys/proc.h"

#define LONGEST_NAME 8192

/* The id 0 stands for the first event. */
void synthesize_end(struct encoder *out, const struct event *event, size_t start, u64 time)
{
	encode_trailer(out, event, &(struct record_trailer){ .time = time });
	encode_record_end(out, start);
}

void synthesize_mapping(struct encoder *out, const struct event *event, enum cpu_mode mode,
			const struct mmap_fields *mmap, u64 time)
{
	size_t start = encode_record_start(out, RECORD_MMAP2,
					   (u16)(mode | (mmap->executable ? 0 : MISC_MMAP_DATA)));

	encode_u32(out, (u32)mmap->pid);
	encode_u32(out, (u32)mmap->tid);
	encode_u64(out, mmap->start);
	encode_u64(out, mmap->size);
	encode_u64(out, mmap->file_offset);
	encode_u32(out, mmap->major);
	encode_u32(out, mmap->minor);
	encode_u64(out, mmap->inode);
	encode_u64(out, mmap->inode_generation);
	encode_u32(out, mmap->protection);
	encode_u32(out, mmap->flags);
	encode_text(out, strlen(mmap->path) > LONGEST_NAME ? "//toolong" : mmap->path, 8);
	synthesize_end(out, event, start, time);
	if (mmap->build_id.size)
		mmap2_set_build_id((u8 *)out->out.data + start, &mmap->build_id, out->big_endian);
}

void synthesize_short_kernel_mapping(struct encoder *out, const struct event *event,
				     const struct mmap_fields *mmap)
{
	size_t start = encode_record_start(out, RECORD_MMAP, CPU_MODE_KERNEL);

	encode_u32(out, (u32)mmap->pid);
	encode_u32(out, (u32)mmap->tid);
	encode_u64(out, mmap->start);
	encode_u64(out, mmap->size);
	encode_u64(out, mmap->file_offset);
	encode_text(out, mmap->path, 8);
	synthesize_end(out, event, start, 0);
}

void synthesize_kernel_symbol(struct encoder *out, const struct event *event,
			      const struct ksymbol_fields *symbol)
{
	size_t start = encode_record_start(out, RECORD_KSYMBOL, 0);

	encode_u64(out, symbol->start);
	encode_u32(out, symbol->size);
	encode_u16(out, symbol->type);
	encode_u16(out, symbol->flags);
	encode_text(out, symbol->name, 8);
	synthesize_end(out, event, start, 0);
}

static void encode_name(struct encoder *out, const struct event *event, s32 pid, s32 tid,
			const char *name, u16 misc, u64 time)
{
	size_t start = encode_record_start(out, RECORD_COMM, misc);

	encode_u32(out, (u32)pid);
	encode_u32(out, (u32)tid);
	encode_text(out, name, 8);
	synthesize_end(out, event, start, time);
}

void synthesize_name(struct encoder *out, const struct event *event, s32 pid, s32 tid,
		     const char *name, u16 misc)
{
	encode_name(out, event, pid, tid, name, misc, 0);
}

void synthesize_loss(struct encoder *out, const struct event *event, enum record_type type,
		     u64 count, u64 time)
{
	size_t start = encode_record_start(out, type, 0);
	u64 id = event->ids.count ? event->ids.items[0] : 0;

	if (type == RECORD_LOST)
		encode_u64(out, id);
	encode_u64(out, count);
	encode_trailer(out, event,
		       &(struct record_trailer){ .pid = -1, .tid = -1, .time = time, .id = id });
	encode_record_end(out, start);
}

void synthesize_fork(struct encoder *out, const struct event *event, s32 pid, s32 tid,
		     s32 parent_pid)
{
	s32 parent = tid == pid ? parent_pid : pid;
	size_t start = encode_record_start(out, RECORD_FORK, MISC_FORK_EXEC);

	encode_u32(out, (u32)pid);
	encode_u32(out, (u32)parent);
	encode_u32(out, (u32)tid);
	encode_u32(out, (u32)parent);
	encode_u64(out, 0);
	synthesize_end(out, event, start, 0);
}

static void synthesize_thread(struct encoder *out, const struct event *event, s32 tid, u64 time)
{
	struct task_status status;

	if (!proc_status(tid, &status))
		return;
	/* A later fork would be taken for a new process with the same pid. */
	if (!time)
		synthesize_fork(out, event, status.pid, tid, status.parent_pid);
	encode_name(out, event, status.pid, tid, status.name, 0, time);
}

void synthesize_threads(struct encoder *out, const struct event *event, s32 pid)
{
	CLEANUP(id_set_free) id_set tids = { 0 };

	proc_threads(pid, &tids);
	synthesize_thread(out, event, pid, 0);
	vec_for_each(tid, &tids)
		if (*tid != pid)
			synthesize_thread(out, event, *tid, 0);
}

static struct mmap_fields fields_of(s32 pid, s32 tid, const struct proc_mapping *mapping)
{
	return (struct mmap_fields){
		.pid = pid,
		.tid = tid,
		.start = mapping->start,
		.size = mapping->end - mapping->start,
		.file_offset = mapping->file_offset,
		.major = mapping->major,
		.minor = mapping->minor,
		.inode = mapping->inode,
		.protection = mapping->protection,
		.flags = mapping->is_shared ? MAP_SHARED : MAP_PRIVATE,
		.executable = mapping->protection & PROT_EXEC,
		.path = *mapping->path ? mapping->path : "//anon",
	};
}

bool synthesize_process(struct encoder *out, const struct event *event, s32 pid, bool data,
			u64 time)
{
	CLEANUP(id_set_free) id_set tids = { 0 };
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE proc_mapping_list mappings = { 0 };
	bool is_hidden = false;
	s32 witness = pid;

	proc_threads(pid, &tids);
	synthesize_thread(out, event, pid, time);
	vec_for_each(tid, &tids) {
		if (*tid != pid)
			synthesize_thread(out, event, *tid, time);
		/* A leader that has exited shows no mappings, though its threads go on. */
		if (!mappings.count && !proc_mappings(witness = *tid, &arena, &mappings))
			is_hidden |= errno == EACCES;
	}
	vec_for_each(mapping, &mappings) {
		struct mmap_fields mmap = fields_of(pid, witness, mapping);

		if (mmap.executable || (data && mmap.protection & PROT_READ))
			synthesize_mapping(out, event, CPU_MODE_USER, &mmap, time);
	}
	return !is_hidden;
}
