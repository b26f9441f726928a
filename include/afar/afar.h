/*
 * libafar reads perf recordings, and counts and samples live events. See docs/c-api.md.
 *
 * Errors   A function that can fail returns NULL, or an error for afar_error_free().
 * Structs  They grow at the end. Set `size` in those that you pass, and zero what you do not use.
 *          Use those that you get only through their pointers.
 * Threads  Handles share nothing. Any thread may use one, but only one thread at a time.
 * Fork     A handle belongs to the process that opened it. A child may only close it.
 */
#ifndef AFAR_AFAR_H
#define AFAR_AFAR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Such as "0.1.0". */
const char *afar_version(void);

struct afar_error;

/* One line that names the cause. */
const char *afar_error_message(const struct afar_error *error);
/* The errno of the system call that failed, or 0. */
int afar_error_code(const struct afar_error *error);
/* This and the functions that close a handle take NULL. */
void afar_error_free(struct afar_error *error);

/* A source of samples: a recording, or live events. */
struct afar_profile;

/* As the command's options of the same names. Strings are copied. */
struct afar_options {
	size_t size;
	const char *symfs;
	const char *kallsyms;
	const char *vmlinux;
	const char *const *debug_dirs; /* ends with NULL */
	size_t jobs;                   /* 0 for one thread on each core */
	size_t max_memory;             /* of live sampling, in bytes; 0 for half of what is free */
	/* Nonzero to open a store, whose samples are sums. The rest is for that; lists end with
	 * NULL. */
	size_t is_store;
	const char *const *where;
	const char *since;
	const char *until;
	const char *const *labels; /* the names of those that tell samples apart; NULL for all */
};

/* What to measure. At most one is set; with none, it is the calling process. */
struct afar_target {
	size_t size;
	int32_t pid;      /* a process, and what it starts from now on */
	int32_t tid;      /* likewise a thread */
	const char *cpus; /* all that runs on "0,2-3", or on "all" */
};

/* `path` is a recording, an archive that holds one, a store, or "-". `options` may be NULL. */
struct afar_error *afar_open(const char *path, const struct afar_options *options,
			     struct afar_profile **result);
/*
 * Starts sampling `events`, such as "cpu-clock/freq=999,call-graph=dwarf/". The samples end with
 * the target, or at afar_stop_live(). `target` and `options` may be NULL.
 */
struct afar_error *afar_open_live(const char *events, const struct afar_target *target,
				  const struct afar_options *options, struct afar_profile **result);
/* The samples so far can still be read. May be called while another thread reads them. */
void afar_stop_live(struct afar_profile *handle);
void afar_close(struct afar_profile *handle);

/* The next warning, such as of a refused file, or NULL. It lasts until afar_close(). */
const char *afar_next_warning(struct afar_profile *handle);

/* What to work out for each sample. Each costs time. */
enum afar_detail {
	AFAR_SYMBOLS = 1,
	AFAR_STACKS = 2,
	AFAR_LINES = 4, /* files, lines and inlined functions; implies AFAR_SYMBOLS */
	AFAR_FIELDS = 8
};

/* Unknown strings are NULL. Names are the recording's bytes, and need not be UTF-8. */
struct afar_frame {
	uint64_t address;
	const char *symbol;
	const char *dso;
	const char *file;
	uint32_t line;   /* 0 if unknown */
	bool is_inlined; /* into the next frame */
};

enum afar_field_kind {
	AFAR_FIELD_NUMBER = 0, /* numbers[0] */
	AFAR_FIELD_ARRAY = 1,  /* `count` numbers */
	AFAR_FIELD_TEXT = 2,   /* `count` bytes, and then a NUL */
	AFAR_FIELD_BYTES = 3   /* `count` bytes */
};

/* A tracepoint's field, in this machine's byte order. */
struct afar_field {
	const char *name;
	enum afar_field_kind kind;
	bool is_signed; /* cast its numbers to int64_t */
	size_t count;
	const uint64_t *numbers;
	const char *bytes;
};

struct afar_sample {
	uint64_t time;      /* nanoseconds, by the recording's clock */
	uint64_t wall_time; /* nanoseconds since 1970; 0 if the recording cannot tell */
	uint64_t period;
	int32_t pid; /* these three are -1 if they were not recorded */
	int32_t tid;
	int32_t cpu;
	const char *comm;
	const char *event;
	/* Leaf first. Without a stack, those of the sampled address. */
	const struct afar_frame *const *frames;
	size_t frame_count;
	const struct afar_field *const *fields;
	size_t field_count;
	uint64_t samples; /* 1, but a store gives the sum of all with these labels and frames */
	const char *const *labels; /* of a store: each "NAME=VALUE", then NULL. Else NULL */
};

/* Goes to the first sample. `details` has afar_detail bits. A pipe or live events start once. */
struct afar_error *afar_start(struct afar_profile *handle, unsigned details);
/*
 * The next sample in time, or NULL at the end. It lasts until the next read. Its comm, its event,
 * each afar_frame and the names of fields last until afar_start() or afar_close().
 */
struct afar_error *afar_next(struct afar_profile *handle, const struct afar_sample **sample);
/*
 * Whether the next read would return at once, after waiting up to `milliseconds` for that. It ends
 * the life of the last sample, as a read does.
 */
bool afar_wait(struct afar_profile *handle, unsigned milliseconds);
/*
 * Names an address in the process or the kernel, as they were at the sample that afar_next() just
 * gave. There is one frame, after any that are inlined. The list lasts until the next call.
 */
struct afar_error *afar_name_address(struct afar_profile *handle, uint64_t address,
				     const struct afar_frame *const **frames, size_t *count);

/* A column of names: row i has names[codes[i]], or none if its code is -1. */
struct afar_names {
	const int32_t *codes;
	const char *const *names; /* distinct. Later reads only add to them */
	size_t name_count;
};

/* Samples as arrays of `count` items. `symbol` and `dso` are those of the sampled `address`. */
struct afar_columns {
	size_t count;
	const uint64_t *time;
	const uint64_t *wall_time;
	const uint64_t *period;
	const uint64_t *address;
	const int32_t *pid;
	const int32_t *tid;
	const int32_t *cpu;
	const struct afar_names *comm;
	const struct afar_names *event;
	const struct afar_names *symbol;
	const struct afar_names *dso;
	/* As in afar_sample. Both are NULL unless it is a store. */
	const uint64_t *samples;
	const char *const *const *labels;
};

/* As afar_next(), for some hundreds of samples at once. They last until the next read. */
struct afar_error *afar_next_columns(struct afar_profile *handle,
				     const struct afar_columns **columns);

struct afar_counters;

struct afar_count {
	const char *event;
	uint64_t value;
	uint64_t estimate; /* of the value, had the event never had to share a counter */
	uint64_t enabled;  /* nanoseconds */
	uint64_t running;
	double scale;      /* the estimate times this is in `unit` */
	const char *unit;  /* or NULL */
	bool is_user_only; /* by request, or because this user may not measure the kernel */
};

/* Opens `events`, such as "task-clock,{cycles,instructions}:u", switched off. */
struct afar_error *afar_counters_open(const char *events, const struct afar_target *target,
				      struct afar_counters **result);
struct afar_error *afar_counters_enable(struct afar_counters *handle, bool enabled);
/* The totals since opening, one for each event. They last until the next read. */
struct afar_error *afar_counters_read(struct afar_counters *handle,
				      const struct afar_count *const **counts, size_t *count);
void afar_counters_close(struct afar_counters *handle);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
