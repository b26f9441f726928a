#include "views/lock/contention.h"

#include "perfdata/joining.h"
#include "profile/trace_fields.h"
#include "views/lock/futex.h"

#define WORD_HAD_CHANGED (-11) /* EAGAIN: the call did not sleep */

/* An interrupt can wait for a lock while its thread waits for another, but not without end. */
#define DEEPEST_NESTING 8

enum role {
	ROLE_NONE,
	ROLE_FUTEX_CALL,
	ROLE_FUTEX_RETURN,
	ROLE_KERNEL_BEGIN,
	ROLE_KERNEL_END
};

struct lock_event {
	enum role role;
	struct number_field address, operation, value, result, flags;
	bool is_raw; /* it tells of any system call, by its `number` */
	struct number_field number;
};

struct wait {
	bool is_open, is_shown;
	u64 start, address;
	u64 losses; /* how many LOST records came before it */
	struct lock_identity identity;
	const char *stack, *waker;
};

struct waiter {
	struct wait futex;
	struct word *word;
	struct waiter *previous, *next; /* in the word's queue, while `is_queued` */
	bool is_queued;
	VEC(struct wait) in_kernel;
};

/* A futex. The kernel wakes those that wait on it in the order in which they came. */
struct word {
	struct waiter *first, *last;
	const char *last_waker;
	u64 woken_at;
	bool was_looked_up;
	struct variable variable;
};

struct contention {
	struct profile *profile;
	const struct contention_options *options;
	struct lock_table *table;
	struct lock_event *events;
	struct variables variables;
	struct map waiters_by_thread;
	VEC(struct waiter *) waiters;
	struct interner word_keys;
	VEC(struct word *) words; /* by id in `word_keys` */
	struct arena arena;
	struct buffer text;
	u64 now, losses, dropped_waits;
};

/* An element of the array `args` of raw_syscalls:sys_enter. */
static struct number_field raw_argument(const struct trace_format *format, u32 index)
{
	/* Like the call's number, each is one of the kernel's longs. */
	struct number_field argument = number_field_named(format, "id");
	const struct trace_field *all = trace_format_field(format, "args");

	if (!all)
		return (struct number_field){ 0 };
	argument.offset = all->offset + index * argument.type.size;
	return argument;
}

static struct lock_event describe_raw_event(const struct profile *profile,
					    const struct event *event)
{
	const struct trace_format *call =
		profile_tracepoint_named(profile, event, "raw_syscalls", "sys_enter");
	const struct trace_format *format =
		call ?: profile_tracepoint_named(profile, event, "raw_syscalls", "sys_exit");

	if (!format || !(event->attr.sample_type & SAMPLE_TIME) || !profile->origin.arch ||
	    !*profile->origin.arch->compat_futex_numbers)
		return (struct lock_event){ ROLE_NONE };
	return (struct lock_event){
		.role = call ? ROLE_FUTEX_CALL : ROLE_FUTEX_RETURN,
		.address = raw_argument(format, 0),
		.operation = raw_argument(format, 1),
		.value = raw_argument(format, 2),
		.result = number_field_named(format, "ret"),
		.is_raw = true,
		.number = number_field_named(format, "id"),
	};
}

static struct lock_event describe_event(const struct profile *profile, const struct event *event)
{
	static const struct {
		const char *system, *name;
		enum role role;
	} tracepoints[] = {
		{ "syscalls", "sys_enter_futex", ROLE_FUTEX_CALL },
		{ "syscalls", "sys_enter_futex_time32", ROLE_FUTEX_CALL },
		{ "syscalls", "sys_enter_futex_time64", ROLE_FUTEX_CALL },
		{ "syscalls", "sys_exit_futex", ROLE_FUTEX_RETURN },
		{ "syscalls", "sys_exit_futex_time32", ROLE_FUTEX_RETURN },
		{ "syscalls", "sys_exit_futex_time64", ROLE_FUTEX_RETURN },
		{ "lock", "contention_begin", ROLE_KERNEL_BEGIN },
		{ "lock", "contention_end", ROLE_KERNEL_END },
	};

	for (size_t i = 0; i < ARRAY_SIZE(tracepoints); i++) {
		const struct trace_format *format = profile_tracepoint_named(
			profile, event, tracepoints[i].system, tracepoints[i].name);
		enum role role = tracepoints[i].role;

		if (format && event->attr.sample_type & SAMPLE_TIME)
			return (struct lock_event){
				role,
				number_field_named(format,
						   role == ROLE_FUTEX_CALL ? "uaddr" : "lock_addr"),
				number_field_named(format, "op"),
				number_field_named(format, "val"),
				number_field_named(format, "ret"),
				number_field_named(format, "flags"),
			};
	}
	return describe_raw_event(profile, event);
}

static struct error *find_events(struct contention *job)
{
	const struct recording *recording = job->profile->recording;
	bool has[ROLE_KERNEL_END + 1] = { 0 };

	job->events = xcalloc(recording->events.count, sizeof(*job->events));
	vec_for_each(event, &recording->events) {
		job->events[(*event)->index] = describe_event(job->profile, *event);
		has[job->events[(*event)->index].role] = true;
	}
	if (has[ROLE_FUTEX_CALL] != has[ROLE_FUTEX_RETURN] ||
	    has[ROLE_KERNEL_BEGIN] != has[ROLE_KERNEL_END])
		return error_new(
			"%s: has only one end of each wait; record with 'afar lock record'",
			recording->path);
	if (!has[ROLE_FUTEX_CALL] && !has[ROLE_KERNEL_BEGIN])
		return error_new("%s: has neither futex calls nor lock:contention_* events; record "
				 "with 'afar lock record'",
				 recording->path);
	return NULL;
}

/* The idle threads share a tid, and so do those that have all but exited. */
static struct waiter *waiter_of(struct contention *job, const struct sample *sample)
{
	u64 key = sample->tid > 0 ? (u32)sample->tid : BIT(32) + sample->cpu;
	struct waiter *waiter = map_get(&job->waiters_by_thread, key);

	if (!waiter) {
		waiter = ARENA_NEW(&job->arena, struct waiter);
		map_put(&job->waiters_by_thread, key, waiter);
		vec_push(&job->waiters, waiter);
	}
	return waiter;
}

static struct word *word_at(struct contention *job, s32 pid, u64 address, bool may_add)
{
	const u64 key[] = { (u32)pid, address };
	u32 id = may_add ? interner_add(&job->word_keys, key, sizeof(key))
			 : interner_find(&job->word_keys, key, sizeof(key));

	if (id == job->words.count)
		vec_push(&job->words, ARENA_NEW(&job->arena, struct word));
	return id == INTERNER_ABSENT ? NULL : job->words.items[id];
}

static void enqueue(struct waiter *waiter, struct word *word)
{
	waiter->word = word;
	waiter->is_queued = true;
	waiter->previous = word->last;
	waiter->next = NULL;
	*(word->last ? &word->last->next : &word->first) = waiter;
	word->last = waiter;
}

static void dequeue(struct waiter *waiter)
{
	if (!waiter->is_queued)
		return;
	waiter->is_queued = false;
	*(waiter->previous ? &waiter->previous->next : &waiter->word->first) = waiter->next;
	*(waiter->next ? &waiter->next->previous : &waiter->word->last) = waiter->previous;
}

/* A lasting copy of what was put in `job->text`, which is emptied. */
static const char *keep_text(struct contention *job)
{
	const char *text = interner_string(&job->table->texts, buffer_text(&job->text));

	job->text.size = 0;
	return text;
}

static struct wait open_wait(const struct contention *job, const struct sample *sample, u64 address)
{
	const struct filter *filter = job->profile->filter;

	return (struct wait){ true,
			      filter_admits(filter, 0, sample->cpu) &&
				      filter_shows_thread(filter, sample->pid, sample->tid,
							  sample->comm),
			      sample->time, address, job->losses };
}

/* A wait that began before records were lost may have ended among them. */
static void close_wait(struct contention *job, struct wait *wait, u64 end, bool is_unfinished)
{
	const time_range_list *times = filter_times(job->profile->filter);
	u64 length = time_ranges_overlap(times, wait->start, &end);

	wait->is_open = false;
	if (wait->losses != job->losses)
		job->dropped_waits++;
	else if (wait->is_shown && time_ranges_contain(times, end))
		lock_table_add(job->table, &wait->identity, length, is_unfinished, wait->stack,
			       wait->waker);
}

static void identify_by_thread(struct contention *job, const struct sample *sample,
			       struct lock_identity *identity)
{
	*identity =
		(struct lock_identity){ 0, "", interner_string(&job->table->texts, sample->comm),
					sample->tid, identity->section };
}

static void begin_futex_wait(struct contention *job, const struct sample *sample,
			     struct waiter *waiter, u64 address, u64 operation, u32 value)
{
	struct word *word = word_at(job, sample->pid, address, true);

	if (!word->was_looked_up)
		word->variable =
			variables_find(&job->variables, job->profile, sample->user_space, address);
	word->was_looked_up = true;
	enqueue(waiter, word);
	waiter->futex = open_wait(job, sample, address);

	const struct futex_wait call = { address, operation, value, word->variable,
					 map_get(&job->waiters_by_thread, value) };

	waiter->futex.identity = futex_identify(&call, sample, &job->table->texts);
	if (job->options->by_thread)
		identify_by_thread(job, sample, &waiter->futex.identity);
	describe_user_stack(sample, job->options->stack_depth, &job->text);
	waiter->futex.stack = keep_text(job);
}

static void wake(struct contention *job, const struct sample *sample, u64 address, u32 count)
{
	struct word *word = word_at(job, sample->pid, address, false);

	if (!word)
		return;
	describe_user_stack(sample, job->options->stack_depth, &job->text);
	word->last_waker = keep_text(job);
	word->woken_at = sample->time;
	for (; count && word->first; count--) {
		word->first->futex.waker = word->last_waker;
		dequeue(word->first);
	}
}

static void take_futex_call(struct contention *job, const struct lock_event *event,
			    const struct sample *sample)
{
	struct waiter *waiter = waiter_of(job, sample);
	u64 address = number_field_read(&event->address, sample->raw);
	u64 operation = number_field_read(&event->operation, sample->raw);
	u32 value = (u32)number_field_read(&event->value, sample->raw);

	if (event->is_raw && !job->profile->origin.arch->has_only_raw_calls)
		address = (u32)address;
	job->dropped_waits += waiter->futex.is_open;
	waiter->futex.is_open = false;
	dequeue(waiter);
	switch (operation & FUTEX_OP_MASK) {
	case FUTEX_OP_WAIT:
	case FUTEX_OP_WAIT_BITSET:
	case FUTEX_OP_WAIT_REQUEUE_PI:
	case FUTEX_OP_LOCK_PI:
	case FUTEX_OP_LOCK_PI2:
		begin_futex_wait(job, sample, waiter, address, operation, value);
		break;
	case FUTEX_OP_WAKE:
	case FUTEX_OP_WAKE_BITSET:
	case FUTEX_OP_WAKE_OP:
	case FUTEX_OP_REQUEUE:
	case FUTEX_OP_CMP_REQUEUE:
	case FUTEX_OP_CMP_REQUEUE_PI:
	case FUTEX_OP_UNLOCK_PI:
		wake(job, sample, address, value ?: 1);
		break;
	default:
		break;
	}
}

static void take_futex_return(struct contention *job, const struct lock_event *event,
			      const struct sample *sample)
{
	struct waiter *waiter = waiter_of(job, sample);
	struct wait *wait = &waiter->futex;
	s32 result = (s32)number_field_read(&event->result, sample->raw);

	dequeue(waiter);
	if (!wait->is_open || result == WORD_HAD_CHANGED) {
		wait->is_open = false;
		return;
	}
	if (result)
		wait->waker = NULL; /* its time ran out, or a signal came */
	else if (!wait->waker && waiter->word->woken_at >= wait->start)
		wait->waker = waiter->word->last_waker;
	close_wait(job, wait, sample->time, false);
}

static struct wait *kernel_wait_on(struct waiter *waiter, u64 address)
{
	vec_for_each(wait, &waiter->in_kernel) {
		if (wait->is_open && wait->address == address)
			return wait;
	}
	return NULL;
}

static void take_kernel_begin(struct contention *job, const struct lock_event *event,
			      const struct sample *sample)
{
	struct waiter *waiter = waiter_of(job, sample);
	u64 address = number_field_read(&event->address, sample->raw);
	struct wait *earlier = kernel_wait_on(waiter, address);

	/* A mutex begins once to spin and again to sleep, and ends once. */
	if (earlier && earlier->losses == job->losses)
		return;
	if (earlier)
		close_wait(job, earlier, sample->time, false);
	if (waiter->in_kernel.count == DEEPEST_NESTING) {
		job->dropped_waits += waiter->in_kernel.items[0].is_open;
		vec_drop_front(&waiter->in_kernel, 1);
	}

	struct wait *wait = vec_add(&waiter->in_kernel);

	*wait = open_wait(job, sample, address);
	wait->identity.section = SECTION_KERNEL_LOCKS;
	wait->identity.type = kernel_lock_type((u32)number_field_read(&event->flags, sample->raw));
	if (job->options->by_thread) {
		identify_by_thread(job, sample, &wait->identity);
	} else if (job->options->by_address) {
		wait->identity.address = address;
	} else {
		describe_kernel_stack(sample, 0, &job->text);
		wait->identity.name = keep_text(job);
	}
	describe_kernel_stack(sample, job->options->stack_depth, &job->text);
	wait->stack = keep_text(job);
}

static void take_kernel_end(struct contention *job, const struct lock_event *event,
			    const struct sample *sample)
{
	struct waiter *waiter = waiter_of(job, sample);
	struct wait *wait = kernel_wait_on(waiter, number_field_read(&event->address, sample->raw));

	if (wait)
		close_wait(job, wait, sample->time, false);
	while (waiter->in_kernel.count && !vec_last(&waiter->in_kernel).is_open)
		waiter->in_kernel.count--;
}

/* A deadlock is a wait that never ends. The end of a kernel wait may just have been missed. */
static void cut_off_waits(struct contention *job, u64 end)
{
	vec_for_each(waiter, &job->waiters) {
		dequeue(*waiter);
		if ((*waiter)->futex.is_open)
			close_wait(job, &(*waiter)->futex, end, true);
		(*waiter)->in_kernel.count = 0;
	}
}

static void take_record(struct contention *job, const struct sample *record)
{
	if (record_starts_gap(&record->record))
		cut_off_waits(job, record->time);
	job->losses += record->record.type == RECORD_LOST;
	if (record->record.type == RECORD_FORK) {
		struct task_fields fork;

		/* Only so that its id is known to be a thread's. */
		if (task_decode(&record->record, record->event, &fork))
			waiter_of(job, &(struct sample){ .tid = fork.tid });
	} else if (record->record.type == RECORD_EXIT) {
		struct waiter *waiter = waiter_of(job, record);

		dequeue(waiter);
		if (waiter->futex.is_open)
			close_wait(job, &waiter->futex, record->time, false);
		waiter->in_kernel.count = 0;
	}
}

/* The same numbers are other calls in a 64-bit task, which has at least its vdso above 4 GiB. */
static bool is_compat_futex_call(const struct contention *job, const struct lock_event *event,
				 const struct sample *sample)
{
	const u16 *known = job->profile->origin.arch->compat_futex_numbers;
	u64 number = number_field_read(&event->number, sample->raw);

	while (*known && *known != number)
		known++;
	if (!*known || job->profile->origin.arch->has_only_raw_calls)
		return *known;

	const struct mapping *highest =
		mapping_tree_find_below(sample->user_space->mappings, UINT64_MAX);

	return highest && highest->last <= UINT32_MAX;
}

static struct error *take_batch(void *context, struct batch *batch)
{
	static void (*const takers[])(struct contention *, const struct lock_event *,
				      const struct sample *) = {
		[ROLE_FUTEX_CALL] = take_futex_call,
		[ROLE_FUTEX_RETURN] = take_futex_return,
		[ROLE_KERNEL_BEGIN] = take_kernel_begin,
		[ROLE_KERNEL_END] = take_kernel_end,
	};
	struct contention *job = context;

	array_for_each(sample, batch->samples, batch->count) {
		const struct lock_event *event = &job->events[sample->event->index];

		job->now = MAX(job->now, sample->time);
		if (sample->record.type != RECORD_SAMPLE)
			take_record(job, sample);
		else if (event->role != ROLE_NONE &&
			 (!event->is_raw || is_compat_futex_call(job, event, sample)))
			takers[event->role](job, event, sample);
	}
	return NULL;
}

static void finish(struct contention *job)
{
	const struct recording *recording = job->profile->recording;

	cut_off_waits(job, MAX(job->now, recording_end_time(recording)));
	if (job->dropped_waits)
		warnings_add(job->profile->warnings,
			     "%s: left out %" PRIu64 " waits whose ends may be among lost records",
			     recording->path, job->dropped_waits);
}

static void free_job(struct contention *job)
{
	vec_for_each(waiter, &job->waiters)
		vec_free(&(*waiter)->in_kernel);
	vec_free(&job->waiters);
	map_free(&job->waiters_by_thread);
	interner_free(&job->word_keys);
	vec_free(&job->words);
	variables_free(&job->variables);
	arena_free(&job->arena);
	buffer_free(&job->text);
	free(job->events);
}

struct error *contention_measure(struct profile *profile, const struct contention_options *options,
				 struct lock_table *table)
{
	CLEANUP(free_job) struct contention job = { profile, options, table };
	const struct pass pass = {
		.needs = NEED_STACKS | NEED_SYMBOLS | NEED_LINES | NEED_INLINES | NEED_RECORDS |
			 NEED_UNFILTERED,
		.work = take_batch,
		.sequential = true,
		.context = &job,
	};

	TRY(find_events(&job));
	TRY(profile_run(profile, &pass));
	finish(&job);
	return NULL;
}
