#include "profile/evidence.h"

#include <sys/stat.h>

#include "perfdata/joining.h"
#include "perfdata/opening.h"
#include "perfdata/sample.h"
#include "tasks/tasks.h"

#define MOST_RECORDS 100000
#define MOST_BYTES (32 * MIB)
#define RECORDS_AT_ONCE 64
#define MOST_MAPPINGS 64
/* After each fork and exec, the first so many samples are looked at, and then one in so many. */
#define SAMPLE_STRIDE 32
#define MOST_WORDS_OF_COPY 256

struct file_entry {
	struct file_evidence evidence;
	struct map by_offset; /* one more than the index in `stacked` */
};

struct jit_program {
	s32 pid;
	u64 born;
};

struct gathered_evidence {
	VEC(struct jit_program) jit_programs;
	struct interner paths;
	VEC(struct file_entry) by_path;
};

struct evidence_scan {
	struct gathered_evidence *gathered;
	struct recording *recording;
	struct dsos dsos;
	struct tasks *tasks;
	VEC(u32) path_ids;       /* by DSO, plus one; 0 if the DSO has an id */
	struct map samples_seen; /* by tid */
	struct map stand_ins;    /* by address: the samples that each stand for a stride */
	s32 last_tid;
	u32 *last_seen; /* its count, or NULL */
	struct arena arena;
};

static void see_mapping(struct evidence_scan *scan, const struct mmap_fields *mmap)
{
	const struct mapping *mapping = address_space_find(
		tasks_user_space(scan->tasks, tasks_find(scan->tasks, mmap->pid, mmap->tid),
				 CPU_MODE_UNKNOWN),
		mmap->start);

	if (!mapping || mapping->dso->kind != DSO_FILE ||
	    code_id_has_hashes(&mapping->dso->code_id) ||
	    dsos_build_id(&scan->dsos, mapping->dso).size)
		return;

	const char *path = mapping->dso->path;
	u32 path_id = interner_add(&scan->gathered->paths, path, strlen(path));
	struct file_evidence *evidence = &vec_slot(&scan->gathered->by_path, path_id)->evidence;

	*vec_slot(&scan->path_ids, mapping->dso->id) = path_id + 1;
	if (evidence->mappings.count < MOST_MAPPINGS)
		vec_push(&evidence->mappings,
			 (struct mapped_range){ mmap->start, mapping->offset, mmap->size });
}

static const struct mapping *code_at(const struct address_space *space, u64 address)
{
	const struct mapping *mapping = address_space_find(space, address);

	return mapping && mapping->executable ? mapping : NULL;
}

static void see_address(struct evidence_scan *scan, const struct mapping *mapping, u64 address,
			bool is_in_chain)
{
	u32 path_id = mapping ? *vec_slot(&scan->path_ids, mapping->dso->id) : 0;

	if (!path_id)
		return;

	struct file_entry *file = &scan->gathered->by_path.items[path_id - 1];
	u64 offset = address - mapping->start + mapping->offset;
	uintptr_t number = (uintptr_t)map_get(&file->by_offset, offset);

	if (!number) {
		vec_push(&file->evidence.stacked, (struct stacked_offset){ offset });
		number = file->evidence.stacked.count;
		map_put(&file->by_offset, offset, (void *)number);
	}
	file->evidence.stacked.items[number - 1].count++;
	file->evidence.stacked.items[number - 1].is_in_chain |= is_in_chain;
}

/* Without frame pointers a chain strays, so an entry counts only if it leads on to more code. */
static void see_chain(struct evidence_scan *scan, const struct address_space *space,
		      const struct sample_fields *fields)
{
	const bool big_endian = scan->recording->big_endian;
	u64 at = 0;

	while (at < fields->chain_length &&
	       load_u64(fields->chain + 8 * at, big_endian) != CHAIN_USER)
		at++;
	/* The marker and the sampled address come before the first caller. */
	for (at += 2; at + 1 < fields->chain_length; at++) {
		u64 address = load_u64(fields->chain + 8 * at, big_endian);
		const struct mapping *mapping = code_at(space, address);

		if (!mapping || !code_at(space, load_u64(fields->chain + 8 * (at + 1), big_endian)))
			return;
		see_address(scan, mapping, address, true);
	}
}

static void see_copy(struct evidence_scan *scan, const struct address_space *space,
		     const struct sample_fields *fields)
{
	struct cursor copy = cursor_over(fields->stack, scan->recording->big_endian);
	unsigned word_size = fields->user_registers.abi & REGISTERS_32_BIT ? 4 : 8;

	for (unsigned i = 0; i < MOST_WORDS_OF_COPY && cursor_left(&copy); i++) {
		u64 word = cursor_uint(&copy, word_size);

		if (word >= 4 * KIB)
			see_address(scan, code_at(space, word), word, false);
	}
}

static void see_sample(struct evidence_scan *scan, const struct record *record,
		       const struct event *event)
{
	struct sample_fields fields;

	if (!(event->attr.sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER)) ||
	    !sample_decode(record, event, &fields))
		return;

	struct task *task = tasks_find(scan->tasks, fields.pid, fields.tid);
	const struct address_space *space =
		tasks_user_space(scan->tasks, task, fields.misc & MISC_CPU_MODE);

	/* During an exec, a stack may be the old program's and the mappings the new one's. */
	if (space->before_exec)
		return;
	/* With this flag, user frames are a tool's work, and lie inside the calls. */
	if (!(event->attr.flags & ATTR_EXCLUDE_CALLCHAIN_USER))
		see_chain(scan, space, &fields);
	see_copy(scan, space, &fields);
}

/* Without an inode it is a converter's invention, whose size tells nothing. */
static bool is_users_code(const struct mmap_fields *mmap)
{
	return mmap->executable && mmap->pid != -1 && mmap->inode;
}

static void see_record(struct evidence_scan *scan, const struct record *record)
{
	const struct event *event = scan->recording->events.items[record->event];
	struct mmap_fields mmap;

	if (record->type == RECORD_SAMPLE)
		see_sample(scan, record, event);
	else if (tasks_apply(scan->tasks, record, event) &&
		 (record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
		 mmap_decode(record, event, &mmap) && is_users_code(&mmap))
		see_mapping(scan, &mmap);
}

static u32 *samples_seen_of(struct evidence_scan *scan, s32 tid)
{
	if (likely(scan->last_seen && tid == scan->last_tid))
		return scan->last_seen;
	scan->last_tid = tid;
	scan->last_seen = map_get(&scan->samples_seen, (u32)tid);
	if (!scan->last_seen) {
		scan->last_seen = ARENA_NEW(&scan->arena, u32);
		*scan->last_seen = 0;
		map_put(&scan->samples_seen, (u32)tid, scan->last_seen);
	}
	return scan->last_seen;
}

static __attribute__((noinline)) void
restart_stride(struct evidence_scan *scan, const struct record *record, const struct event *event)
{
	struct task_fields fork;
	struct comm_fields comm;

	if (record->type == RECORD_FORK && task_decode(record, event, &fork))
		*samples_seen_of(scan, fork.tid) = 0;
	if (record->type == RECORD_COMM && comm_decode(record, event, &comm) && comm.is_exec)
		*samples_seen_of(scan, comm.tid) = 0;
}

/* Most samples are left out here, before the reader pays for putting them in order. */
static bool is_looked_at(void *context, const struct record *record)
{
	struct evidence_scan *scan = context;
	const struct event *event = scan->recording->events.items[record->event];
	u32 tid_at = event->layout.sample_tid + sizeof(u32);

	if (unlikely(record->type != RECORD_SAMPLE)) {
		restart_stride(scan, record, event);
		return true;
	}

	bool has_tid = event->layout.sample_tid && tid_at + sizeof(u32) <= record->size;
	s32 tid = has_tid ? (s32)load_u32(record->bytes + tid_at, event->big_endian) : -1;
	u32 seen = (*samples_seen_of(scan, tid))++;

	if (seen < SAMPLE_STRIDE || seen % SAMPLE_STRIDE)
		return seen < SAMPLE_STRIDE;
	map_put(&scan->stand_ins, (uintptr_t)record->bytes, scan);
	return true;
}

/* The pass that asked meets the same damage, and reports it. */
static struct error *run_scan(struct evidence_scan *scan, const string_list *paths)
{
	struct record records[RECORDS_AT_ONCE];

	TRY(recording_open_several(paths->items, paths->count, NULL, &scan->recording));
	vec_for_each(entry, &scan->recording->build_ids)
		tasks_add_build_id(scan->tasks, entry);
	scan->recording->prefilter = is_looked_at;
	scan->recording->prefilter_context = scan;
	for (u64 given = 0, count = 0, bytes = 0; count < MOST_RECORDS && bytes < MOST_BYTES;) {
		struct record_run run = { records, RECORDS_AT_ONCE, MIB / SAMPLE_STRIDE };

		TRY(recording_read(scan->recording, &run));
		if (!run.count)
			break;
		for (const struct record *record = records; record < records + run.count;
		     record++) {
			u64 weight = map_remove(&scan->stand_ins, (uintptr_t)record->bytes)
					     ? SAMPLE_STRIDE
					     : 1;

			see_record(scan, record);
			count += weight;
			bytes += weight * record->size;
		}
		given += run.count;
		recording_release(scan->recording, given);
	}
	return NULL;
}

struct gathered_evidence *evidence_gather(struct profile *profile)
{
	const struct recording *recording = profile->recording;
	struct evidence_scan scan = { NEW(struct gathered_evidence) };
	AUTO_FREE string_list paths = { 0 };
	struct stat status;

	recording_list_paths(recording, &paths);
	if (stat(paths.items[0], &status) || !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
		return scan.gathered;
	scan.tasks = profile_new_tasks(profile, &scan.dsos);
	error_free(run_scan(&scan, &paths));
	vec_for_each(file, &scan.gathered->by_path)
		map_free(&file->by_offset);
	vec_for_each(dso, &scan.dsos.all)
		if ((*dso)->kind == DSO_JIT)
			vec_push(&scan.gathered->jit_programs,
				 (struct jit_program){ (*dso)->pid, (*dso)->born });
	tasks_free(scan.tasks);
	dsos_free(&scan.dsos);
	vec_free(&scan.path_ids);
	map_free(&scan.samples_seen);
	map_free(&scan.stand_ins);
	arena_free(&scan.arena);
	recording_close(scan.recording);
	return scan.gathered;
}

const struct file_evidence *evidence_on(const struct gathered_evidence *gathered, const char *path)
{
	u32 path_id = interner_find(&gathered->paths, path, strlen(path));

	return path_id == INTERNER_ABSENT ? NULL : &gathered->by_path.items[path_id].evidence;
}

bool evidence_has_later_jit(const struct gathered_evidence *gathered, s32 pid, u64 born)
{
	vec_for_each(program, &gathered->jit_programs)
		if (program->pid == pid && program->born > born)
			return true;
	return false;
}

void evidence_free(struct gathered_evidence *gathered)
{
	if (!gathered)
		return;
	vec_for_each(file, &gathered->by_path) {
		vec_free(&file->evidence.mappings);
		vec_free(&file->evidence.stacked);
	}
	vec_free(&gathered->by_path);
	vec_free(&gathered->jit_programs);
	interner_free(&gathered->paths);
	free(gathered);
}
