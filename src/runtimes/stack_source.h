/*
 * A stack source gives the frames of one runtime, while recording. To add one, write a folder here
 * with a `const struct stack_source`, and list it in sources.c. One thread makes all calls.
 *
 * It either steps through frames that lie on the native stack, as a JIT's do, or splices frames
 * that lie elsewhere into the unwound stack. Either way a frame is the address of a site.
 */
#pragma once

#include "dwarf/expression.h"
#include "elf/elf.h"
#include "events/event_list.h"
#include "perfdata/sample.h"
#include "runtimes/caches.h"
#include "runtimes/site_table.h"
#include "tasks/address_space.h"
#include "unwind/request.h"

/* A source at work for one recorder. */
struct runtime {
	const struct stack_source *source;
	const struct arch *arch;
	struct site_table *sites;
	struct runtimes *all;
	size_t memory; /* the bytes that it should keep to */
	void *state;   /* the source's; NULL at first */
	struct caches caches;
};

/* A program or library that holds the runtime. It lasts as long as the runtime. */
struct runtime_file {
	struct runtime *runtime;
	const char *path; /* as mapped */
	struct elf_file *elf;
};

/* A process that has mapped such a file, until it ends or runs another program. */
struct runtime_process {
	struct runtime *runtime;
	const struct runtime_file *file;
	s32 pid;
	u64 bias;    /* from the file's ELF addresses to the process's */
	void *state; /* the source's; NULL at first */
};

enum attach_result {
	ATTACH_DONE,
	ATTACH_LATER,  /* it is still starting, so ask again in the next round */
	ATTACH_REFUSED /* for good; see runtime_refuse() */
};

/* The user frames of one sample, the leaf first, for a source to add to. */
struct native_stack {
	const struct event *event;
	const struct sample_fields *sample;
	const struct address_space *space;
	u64 *addresses;            /* as a chain stores them, with room for `limit` */
	const u64 *stack_pointers; /* of each native frame */
	size_t count, limit;
	enum stack_end end;
};

/* The functions that are not called necessary may be NULL. */
struct stack_source {
	const char *title;   /* for messages, such as "Python" */
	const char *library; /* how the name of its shared library starts */
	/* Necessary. Asked once of each such library, and of each program of the host's kind. */
	bool (*is_in_file)(const struct elf_file *elf, const char *path);

	/* When counters have been opened, and before they count. Most runs meet no runtime. */
	void (*watch_counters)(struct runtime *runtime, const struct event_list *event_list);
	void (*end_round)(struct runtime *runtime);
	void (*close)(struct runtime *runtime);

	/*
	 * Necessary. Whether this copy of the runtime has started and not ended. It is asked only
	 * of a process that has several, and also of those copies that are not attached.
	 */
	bool (*is_running)(const struct runtime_process *process);
	/* Necessary. Only called if the process's memory may be read. */
	enum attach_result (*attach)(struct runtime_process *process);
	/* Necessary. Frees `state`, whatever came of attaching. */
	void (*detach)(struct runtime_process *process);

	/*
	 * One of these two is necessary. Both come up to a second after the sample, may come twice
	 * for it, and may be given a stack copy that the kernel is overwriting.
	 */
	enum runtime_step (*step)(struct runtime_process *process, struct runtime_frame *frame);
	/* On failure it leaves the addresses alone, and may set the end to STACK_RUNTIME_FAILED. */
	void (*splice)(struct runtime_process *process, struct native_stack *stack);
};

/* Up to a NULL. */
extern const struct stack_source *const stack_sources[];

/*
 * Tells the user why a process's frames will be missing, once for each text, and stores that with
 * the `fix` for `doctor`. Gives ATTACH_REFUSED.
 */
enum attach_result runtime_refuse(struct runtime *runtime, const char *fix, const char *format, ...)
	PRINTF_LIKE(3, 4);
