#include "views/lock/lock_stacks.h"

#include "base/names.h"
#include "base/text.h"

/* A locking function is no further than this from its system call. */
#define DEEPEST_LOCKING_CALL 6
#define NO_STACK "[no stack]"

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
	{ "sys::sync::mutex::", WAIT_MUTEX },
	{ "rwlock_wrlock", WAIT_RWLOCK, true },
	{ "rwlock_timedwrlock", WAIT_RWLOCK, true },
	{ "rwlock_clockwrlock", WAIT_RWLOCK, true },
	{ "RwLock::write_contended", WAIT_RWLOCK, true },
	{ "RwLock>::write_contended", WAIT_RWLOCK, true },
	{ "pthread_rwlock_", WAIT_RWLOCK },
	{ "futex::RwLock::", WAIT_RWLOCK },
	{ "sys::sync::rwlock::", WAIT_RWLOCK },
	{ "pthread_cond_", WAIT_CONDITION },
	{ "std::condition_variable::", WAIT_CONDITION },
	{ "futex::Condvar::", WAIT_CONDITION },
	{ "sys::sync::condvar::", WAIT_CONDITION },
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
	const struct dso *dso = frame->location->dso;

	return dso ? dso_is_in_kernel(dso) : (s64)frame->address < 0;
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

static bool is_in_system_library(const struct frame *frame)
{
	static const char *const prefixes[] = { "libc.so", "libc-",        "libpthread",
						"ld-musl", "libstdc++.so", "libc++.so",
						NULL };
	const struct dso *dso = frame->location->dso;

	return dso && (dso->kind == DSO_VDSO || starts_with_any(dso->short_name, prefixes));
}

/* The first frame past the system's libraries or, in a static program, the locking functions. */
static u32 find_user_caller(const struct sample *sample)
{
	u32 first = first_user_frame(sample), caller = first;

	for (u32 at = first; at < sample->frame_count; at++) {
		if (locking_function_named(name_of(&sample->frames[at])) ||
		    (at == caller && is_in_system_library(&sample->frames[at])))
			caller = at + 1;
		else if (at >= first + DEEPEST_LOCKING_CALL ||
			 is_in_system_library(&sample->frames[first]))
			break;
	}
	return caller < sample->frame_count ? caller : first;
}

/* One function of a frame: one that is inlined there, or at the last level the frame's own. */
struct call {
	const struct frame *frame;
	u32 level;
};

static const struct source_frame *source_of(struct call call)
{
	const struct location *location = call.frame->location;

	return location->source_count ? &location->source[call.level] : NULL;
}

static bool is_inlined(struct call call)
{
	return call.level + 1 < call.frame->location->source_count;
}

static const char *function_of(struct call call)
{
	return is_inlined(call) ? source_of(call)->function : name_of(call.frame);
}

static struct call caller_of(struct call call)
{
	return is_inlined(call) ? (struct call){ call.frame, call.level + 1 }
				: (struct call){ call.frame + 1 };
}

/* Installed headers, and the sources of the standard libraries of C++ and Rust. */
static bool is_library_source(const char *file)
{
	static const char *const parts[] = { "/usr/include/", "/libstdc++-v3/", "library/std/src/",
					     "library/core/src/", "library/alloc/src/" };
	const char *headers = strstr(file, "/include/");

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		if (strstr(file, parts[i]))
			return true;
	}
	return headers && strstr(headers, "/c++/");
}

/* Without a source file: a standard function whose own name, before any arguments, is of locks. */
static bool is_library_wrapper(const char *name)
{
	static const char *const words[] = { "lock",    "mutex",          "condition_variable",
					     "condvar", "future",         "drop_in_place",
					     "::Join",  "::Thread>::join" };

	name += starts_with(name, "void ") ? strlen("void ") : *name == '<';
	if (!starts_with(name, "std::") && !starts_with(name, "core::"))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (memmem(name, strcspn(name, "<("), words[i], strlen(words[i])))
			return true;
	}
	return false;
}

static bool is_library_call(struct call call)
{
	const struct source_frame *source = source_of(call);
	const char *name = function_of(call);

	if (is_in_system_library(call.frame) || locking_function_named(name))
		return true;
	if (source && source->file)
		return is_library_source(source->file);
	return name && is_library_wrapper(name);
}

static void add_unnamed(const struct frame *frame, struct buffer *out)
{
	const struct location *location = frame->location;

	if (location->dso && !dso_is_in_kernel(location->dso))
		buffer_printf(out, "%s+%#" PRIx64, location->dso->short_name, location->offset);
	else
		buffer_printf(out, "%#" PRIx64, frame->address);
}

static void add_calls(struct call call, const struct frame *end, unsigned depth, struct buffer *out)
{
	for (unsigned shown = 0; call.frame < end && shown < depth;
	     shown++, call = caller_of(call)) {
		const struct source_frame *source = source_of(call);
		const char *name = function_of(call);

		buffer_string(out, shown ? " <- " : "");
		if (name)
			buffer_string(out, name);
		else
			add_unnamed(call.frame, out);
		if (!shown && source && source->file && source->line)
			buffer_printf(out, " (%s:%" PRIu32 ")", path_base_name(source->file),
				      source->line);
	}
}

void describe_user_stack(const struct sample *sample, unsigned depth, struct buffer *out)
{
	u32 caller = find_user_caller(sample);

	if (caller == sample->frame_count) {
		buffer_string(out, NO_STACK);
		return;
	}

	const struct frame *end = sample->frames + sample->frame_count;
	struct call first = { &sample->frames[caller] }, own = first;

	while (own.frame < end && is_library_call(own))
		own = caller_of(own);
	add_calls(own.frame < end ? own : first, end, depth, out);
}

static bool is_kernel_locking(const char *name)
{
	static const char *const prefixes[] = {
		"perf_trace_",    "traceiter_",  "trace_contention", "raw_spin_",
		"raw_read_",      "raw_write_",  "queued_",          "pv_queued_",
		"native_queued_", "do_raw_",     "arch_spin_",       "mutex_lock",
		"ww_mutex_",      "osq_",        "rwsem_",           "down",
		"rt_mutex_",      "rt_spin_",    "rt_read_",         "rt_write_",
		"rwbase_",        "percpu_down", "percpu_rwsem_",    NULL,
	};

	return name && starts_with_any(name + strspn(name, "_"), prefixes);
}

void describe_kernel_stack(const struct sample *sample, unsigned depth, struct buffer *out)
{
	u32 end = first_user_frame(sample), caller = 0;

	while (caller + 1 < end && is_kernel_locking(name_of(&sample->frames[caller])))
		caller++;

	const struct frame *frame = end ? &sample->frames[caller] : NULL;
	const struct symbol *symbol = frame ? frame->location->symbol : NULL;

	if (!frame)
		buffer_string(out, NO_STACK);
	else if (depth || !symbol)
		add_calls((struct call){ frame }, sample->frames + end, depth ?: 1, out);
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
