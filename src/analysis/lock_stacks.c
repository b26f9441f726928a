#include "analysis/lock_stacks.h"

#include "base/text.h"

/* A locking function is no further than this from its system call. */
#define DEEPEST_LOCKING_CALL 6

/* Parts of the names in glibc, musl, bionic, libstdc++ and Rust's std. The first that fits wins. */
static const struct locking_function {
	const char *part;
	enum wait_kind kind;
	bool is_writer;
} locking_functions[] = {
	{ "lll_lock_w", WAIT_MUTEX },
	{ "lll_mutex_", WAIT_MUTEX },
	{ "pthread_mutex_", WAIT_MUTEX },
	{ "gthread_mutex_", WAIT_MUTEX },
	{ "std::mutex::", WAIT_MUTEX },
	{ "Mutex::lock_contended", WAIT_MUTEX },
	{ "Mutex::wake", WAIT_MUTEX },
	{ "rwlock_wrlock", WAIT_RWLOCK, true },
	{ "rwlock_timedwrlock", WAIT_RWLOCK, true },
	{ "rwlock_clockwrlock", WAIT_RWLOCK, true },
	{ "pthread_rwlock_", WAIT_RWLOCK },
	{ "futex::RwLock::", WAIT_RWLOCK },
	{ "pthread_cond_", WAIT_CONDITION },
	{ "std::condition_variable::", WAIT_CONDITION },
	{ "futex::Condvar::", WAIT_CONDITION },
	{ "pthread_join", WAIT_JOIN },
	{ "pthread_clockjoin", WAIT_JOIN },
	{ "pthread_timedjoin", WAIT_JOIN },
	{ "std::thread::join", WAIT_JOIN },
	{ "_new_sem_", WAIT_SEMAPHORE },
	{ "sem_wait", WAIT_SEMAPHORE },
	{ "sem_timedwait", WAIT_SEMAPHORE },
	{ "sem_clockwait", WAIT_SEMAPHORE },
	{ "pthread_barrier_", WAIT_BARRIER },
};

static const struct locking_function *locking_function_named(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(locking_functions); i++) {
		if (strstr(name, locking_functions[i].part))
			return &locking_functions[i];
	}
	return NULL;
}

static const char *name_of(const struct frame *frame)
{
	return frame->location->symbol ? frame->location->symbol->name : NULL;
}

static bool is_in_kernel(const struct frame *frame)
{
	const struct module *module = frame->location->module;

	return module ? module_is_in_kernel(module) : (s64)frame->address < 0;
}

static u32 first_user_frame(const struct sample *sample)
{
	u32 at = 0;

	while (at < sample->frame_count && is_in_kernel(&sample->frames[at]))
		at++;
	return at;
}

enum wait_kind wait_kind_of_stack(const struct sample *sample, bool *is_writer)
{
	u32 first = first_user_frame(sample);

	for (u32 at = first; at < MIN(sample->frame_count, first + DEEPEST_LOCKING_CALL); at++) {
		const struct locking_function *function =
			locking_function_named(name_of(&sample->frames[at]));

		if (function) {
			*is_writer = function->is_writer;
			return function->kind;
		}
	}
	*is_writer = false;
	return WAIT_FUTEX;
}

static bool is_in_libc(const struct frame *frame)
{
	static const char *const prefixes[] = { "libc.so", "libc-", "libpthread", "ld-musl" };
	const struct module *module = frame->location->module;

	for (size_t i = 0; module && i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(module->short_name, prefixes[i]))
			return true;
	}
	return module && module->kind == MODULE_VDSO;
}

/* The first frame past libc, or in a static program past the locking functions. */
static u32 find_user_caller(const struct sample *sample)
{
	u32 first = first_user_frame(sample), caller = first;

	for (u32 at = first; at < sample->frame_count; at++) {
		if (locking_function_named(name_of(&sample->frames[at])) ||
		    (at == caller && is_in_libc(&sample->frames[at])))
			caller = at + 1;
		else if (at >= first + DEEPEST_LOCKING_CALL || is_in_libc(&sample->frames[first]))
			break;
	}
	return caller < sample->frame_count ? caller : first;
}

static void add_unnamed(const struct frame *frame, struct buffer *out)
{
	const struct location *location = frame->location;

	if (location->module && !module_is_in_kernel(location->module))
		buffer_printf(out, "%s+%#" PRIx64, location->module->short_name, location->offset);
	else
		buffer_printf(out, "%#" PRIx64, frame->address);
}

static void add_calls(const struct frame *frames, u32 count, unsigned depth, struct buffer *out)
{
	unsigned shown = 0;

	for (u32 at = 0; at < count; at++) {
		const struct location *location = frames[at].location;
		u32 levels = MAX(location->source_count, 1);

		for (u32 level = 0; level < levels && shown < depth; level++) {
			const struct source_frame *source =
				location->source_count ? &location->source[level] : NULL;
			const char *name =
				level + 1 < levels ? source->function : name_of(&frames[at]);

			if (!shown && level + 1 < levels && locking_function_named(name))
				continue;
			buffer_string(out, shown ? " <- " : "");
			if (name)
				buffer_string(out, name);
			else
				add_unnamed(&frames[at], out);
			if (!shown++ && source && source->file && source->line)
				buffer_printf(out, " (%s:%" PRIu32 ")",
					      path_base_name(source->file), source->line);
		}
	}
	if (!count)
		buffer_string(out, "[no stack]");
}

void describe_user_stack(const struct sample *sample, unsigned depth, struct buffer *out)
{
	u32 caller = find_user_caller(sample), count = sample->frame_count - caller;

	add_calls(count ? sample->frames + caller : NULL, count, depth, out);
}

static bool is_kernel_locking(const char *name)
{
	static const char *const prefixes[] = {
		"perf_trace_", "traceiter_",  "trace_contention", "raw_spin_",      "raw_read_",
		"raw_write_",  "queued_",     "pv_queued_",       "native_queued_", "do_raw_",
		"arch_spin_",  "mutex_lock",  "ww_mutex_",        "osq_",           "rwsem_",
		"down",        "rt_mutex_",   "rt_spin_",         "rt_read_",       "rt_write_",
		"rwbase_",     "percpu_down", "percpu_rwsem_",
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(prefixes); i++) {
		if (starts_with(name + strspn(name, "_"), prefixes[i]))
			return true;
	}
	return false;
}

void describe_kernel_stack(const struct sample *sample, unsigned depth, struct buffer *out)
{
	u32 end = first_user_frame(sample), caller = 0;

	while (caller + 1 < end && is_kernel_locking(name_of(&sample->frames[caller])))
		caller++;

	const struct frame *frame = end ? &sample->frames[caller] : NULL;
	const struct symbol *symbol = frame ? frame->location->symbol : NULL;

	if (depth || !symbol)
		add_calls(frame, end - caller, depth ?: 1, out);
	else
		buffer_printf(out, "%s+%#" PRIx64, symbol->name,
			      frame->location->offset - symbol->start);
}

const char *kernel_lock_type(u32 flags)
{
	/* LCB_F_* of the kernel's trace/events/lock.h. */
	enum {
		SPIN = 1,
		READ = 2,
		WRITE = 4,
		REAL_TIME = 8,
		PER_CPU = 16,
		MUTEX = 32
	};
	static const char *const names[2 * MUTEX] = {
		[0] = "semaphore",
		[SPIN] = "spinlock",
		[SPIN | READ] = "rwlock:R",
		[SPIN | WRITE] = "rwlock:W",
		[READ] = "rwsem:R",
		[WRITE] = "rwsem:W",
		[REAL_TIME] = "rt-mutex",
		[REAL_TIME | READ] = "rwlock-rt:R",
		[REAL_TIME | WRITE] = "rwlock-rt:W",
		[PER_CPU | READ] = "pcpu-sem:R",
		[PER_CPU | WRITE] = "pcpu-sem:W",
		[MUTEX] = "mutex",
		[MUTEX | SPIN] = "mutex",
	};

	return flags < ARRAY_SIZE(names) && names[flags] ? names[flags] : "unknown";
}
