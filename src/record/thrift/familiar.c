#include "record/thrift/familiar.h"

#include "perfdata/runtime_sites.h"
#include "sys/ring.h"

#define PLAIN_FIELDS                                                                             \
	(SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU | SAMPLE_PERIOD | \
	 SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | SAMPLE_STACK_USER)

#define SEEN_PROCESSES 8
#define LINES_IN_LONG_SAMPLE 3

/* These follow one another in every plain sample. */
enum {
	WORD_IP,
	WORD_TASK,
	WORD_TIME
};

struct scan {
	struct record_processor *processor;
	const u8 *end;
	size_t words_place, chain_place; /* the latter is 0 if there is no chain */
	bool has_copies, adds_weight;

	/* By their pids. Threads take turns too quickly to look each one up. */
	struct seen_process {
		u32 pid;
		const struct address_space *space;
		u64 space_hash;
		u64 length_mask; /* 0 once its chains need no look */
		u64 size;        /* of its samples */
	} processes[SEEN_PROCESSES];
};

/* NULL unless there is one event, whose samples have no addresses but the IP and the call chain. */
static const struct event *only_plain_event(const struct record_processor *processor)
{
	const struct event *event = processor->events->all.items[0];

	if (processor->events->all.count > 1 || processor->events->first_late_id ||
	    processor->carry_over || processor->size_limit.bytes ||
	    event->attr.sample_type & ~(u64)PLAIN_FIELDS)
		return NULL;
	return event;
}

static u64 word_at(const u8 *words, size_t index)
{
	return load_u64(words + index * sizeof(u64), HOST_BIG_ENDIAN);
}

static u32 id_at(const u8 *words, size_t index)
{
	return load_u32(words + WORD_TASK * sizeof(u64) + index * sizeof(u32), HOST_BIG_ENDIAN);
}

/* Gives the length of its chain, with the marker; or all ones. */
static ALWAYS_INLINE u64 check_form(const struct scan *scan, const u8 *record)
{
	const size_t room = (size_t)(scan->end - record);

	if (unlikely(room < RECORD_HEADER_SIZE || native_record_size(record) > room ||
		     load_u32(record, HOST_BIG_ENDIAN) != RECORD_SAMPLE ||
		     (load_u16(record + 4, HOST_BIG_ENDIAN) & MISC_CPU_MODE) != CPU_MODE_USER))
		return UINT64_MAX;
	if (!scan->chain_place)
		return 0;

	const u8 *chain = record + scan->chain_place;
	const u64 length = word_at(chain, 0);

	/* The registers follow the chain. A sample that has been unwound has none. */
	if (unlikely((length && word_at(chain, 1) != CHAIN_USER) ||
		     (scan->has_copies && word_at(chain, 1 + length) != REGISTERS_NONE)))
		return UINT64_MAX;
	return length;
}

/* Zero if the page was hit lately. */
static u64 strangeness(const u64 *recent_hits, u64 space_hash, u64 address)
{
	u64 key = page_key(space_hash, address);

	return recent_hits[key % RECENT_ADDRESSES] ^ key;
}

/* The common case: more samples of the same processes, in pages that were hit lately. */
__attribute__((noinline)) static const u8 *pass_recent(struct scan *scan, const u8 *at,
						       struct sample_tally *tally)
{
	const u64 *recent_hits = scan->processor->recent_hits;
	const u8 *last = NULL;
	u64 count = 0;

	for (u64 length; (length = check_form(scan, at)) != UINT64_MAX;
	     at += native_record_size(at)) {
		const u8 *words = at + scan->words_place, *chain = at + scan->chain_place;
		const u32 pid = id_at(words, 0);
		struct seen_process *seen = &scan->processes[pid % SEEN_PROCESSES];
		u64 any = seen->pid ^ pid;

		/* A ring is seldom in this CPU's cache. The checks fill the wait for it. */
		for (size_t line = 0; line < LINES_IN_LONG_SAMPLE; line++)
			__builtin_prefetch(at + RING_FETCH_STEP + line * CACHE_LINE);
		any |= strangeness(recent_hits, seen->space_hash, word_at(words, WORD_IP));
		for (u64 i = length & seen->length_mask; i > 1; i--)
			any |= strangeness(recent_hits, seen->space_hash, word_at(chain, i));
		if (unlikely(any))
			break;
		seen->size += native_record_size(at);
		last = words;
		count++;
	}
	/* A ring has the samples of one event in order. */
	if (last)
		tally_add(tally, (struct sample_tally){ count, 0, word_at(last, WORD_TIME) });
	return at;
}

/*
 * A page may be new though its file is not, or have lost its slot to another. And code without
 * frame pointers ends many chains with a word that is no address.
 */
static bool hits_nothing_new(const struct scan *scan, const struct seen_process *seen, u64 address)
{
	struct record_processor *processor = scan->processor;
	const u64 key = page_key(seen->space_hash, address);

	if (!strangeness(processor->recent_hits, seen->space_hash, address))
		return true;

	const struct mapping *mapping = address_space_find(seen->space, address);

	if (mapping ? !mapping->dso->build_id.size ||
			      !mapped_files_was_hit(processor->files, mapping->dso)
		    : processor->missed.may_be_any ||
			      (scan->has_copies && is_site_address(address)))
		return false;
	processor->recent_hits[key % RECENT_ADDRESSES] = key;
	return true;
}

static void count_size(const struct scan *scan, const struct seen_process *seen)
{
	struct busy_processes *processes = &scan->processor->busy_processes;

	if (!seen->size || !scan->adds_weight)
		return;
	busy_processes_find(processes, (s32)seen->pid)->sampled += seen->size;
	processes->sampled_unweighed += seen->size;
}

static void see_process(const struct scan *scan, struct seen_process *seen, const u8 *words)
{
	struct record_processor *processor = scan->processor;
	const s32 pid = (s32)id_at(words, 0);
	struct task *task = tasks_find(processor->tasks, pid, (s32)id_at(words, 1));
	const struct address_space *space = tasks_user_space(processor->tasks, task, CPU_MODE_USER);

	count_size(scan, seen);

	/* An unwound chain may have a runtime's sites, which lie in no file. */
	bool needs_look = scan->has_copies ||
			  !busy_processes_find(&processor->busy_processes, pid)->is_kept_whole;

	*seen = (struct seen_process){ (u32)pid, space, hash_u64(space->version),
				       needs_look ? UINT64_MAX : 0 };
}

static bool is_familiar(struct scan *scan, const u8 *record)
{
	const u64 length = check_form(scan, record);
	const u8 *words = record + scan->words_place;

	if (length == UINT64_MAX)
		return false;

	const u32 pid = id_at(words, 0);
	struct seen_process *seen = &scan->processes[pid % SEEN_PROCESSES];

	if (!seen->space || seen->pid != pid)
		see_process(scan, seen, words);
	for (u64 i = length & seen->length_mask; i > 1; i--)
		if (!hits_nothing_new(scan, seen, word_at(record + scan->chain_place, i)))
			return false;
	return hits_nothing_new(scan, seen, word_at(words, WORD_IP));
}

static bool is_double(struct thread_race *race, const struct open_events *events, const u8 *sample)
{
	struct record record = open_events_record(events, sample);

	return attach_is_double(race, events, &record);
}

struct familiar_run familiar_run_at(struct record_processor *processor, struct thread_race *race,
				    struct bytes records, bool adds_weight)
{
	const struct event *event = only_plain_event(processor);
	struct familiar_run run = { 0 };
	const u8 *at = records.data;

	if (!event)
		return run;

	struct scan scan = {
		processor,
		at + records.size,
		event->layout.sample_tid - WORD_TASK * sizeof(u64),
		event->attr.sample_type & SAMPLE_CALLCHAIN ? event->layout.sample_fixed_size : 0,
		event->attr.sample_type & SAMPLE_STACK_USER,
	};

	scan.adds_weight = adds_weight && scan.chain_place && !scan.has_copies;
	while (is_familiar(&scan, at) &&
	       !(race->may_have_doubles && is_double(race, processor->events, at))) {
		tally_sample(&run.tally, word_at(at + scan.words_place, WORD_TIME));
		at += native_record_size(at);
		if (!race->may_have_doubles)
			at = pass_recent(&scan, at, &run.tally);
	}
	array_for_each(seen, scan.processes, SEEN_PROCESSES)
		count_size(&scan, seen);
	run.size = (size_t)(at - records.data);
	return run;
}
