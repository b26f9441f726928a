#include "record/thrift/pending_tasks.h"

/* Each of these records starts with a pid. A tid follows it, after the parent's pid if there is
 * one. */
static u32 id_at(const u8 *record, size_t index)
{
	return load_u32(record + RECORD_HEADER_SIZE + index * sizeof(u32), HOST_BIG_ENDIAN);
}

static void mark(struct pending_tasks *pending, bool is_whole_process, u32 pid, u32 tid)
{
	pending->has_any = true;
	if (is_whole_process)
		pending_mark(pending->processes, pid);
	else
		pending_mark(pending->threads, tid);
}

/* Anyone's mappings may be among lost records, and are then read from /proc. */
static void mark_all(struct pending_tasks *pending)
{
	pending->has_any = true;
	memset(pending->processes, UINT8_MAX, sizeof(pending->processes));
}

void pending_tasks_note(struct pending_tasks *pending, const u8 *record)
{
	u32 type = load_u32(record, HOST_BIG_ENDIAN);
	u16 misc = load_u16(record + sizeof(type), HOST_BIG_ENDIAN);

	/* Kernels before 3.16 do not tell an exec from a new name, but mappings follow it at once.
	 */
	if (type == RECORD_COMM)
		mark(pending, misc & MISC_COMM_EXEC, id_at(record, 0), id_at(record, 1));
	else if (type == RECORD_FORK || type == RECORD_EXIT)
		mark(pending, id_at(record, 0) == id_at(record, 2), id_at(record, 0),
		     id_at(record, 2));
	else if ((type == RECORD_MMAP || type == RECORD_MMAP2) && !(misc & MISC_MMAP_DATA))
		mark(pending, true, id_at(record, 0), id_at(record, 1));
	else if (type == RECORD_LOST)
		mark_all(pending);
}
