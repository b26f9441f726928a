/*
 * One running JVM, as far as all readers of its memory need it.
 *
 * Its memory is read some time after a sample, and by then a method or its code can have given way
 * to another. So each thing that is kept knows for which samples it can vouch.
 */
#pragma once

#include "runtimes/hotspot/layout.h"

/* Those of the boot, platform and application classes. */
#define LASTING_LOADERS 3

struct jvm {
	const struct runtime_process *process;
	struct vm_layout layout;
	unsigned version;
	bool describes_all_code; /* -XX:+DebugNonSafepoints */
	struct process_cache cache;

	u64 (*clock)(void);
	u64 sample_time, walk_time; /* of the walk under way, which began at the second */

	u64 unloaded_counter; /* its address; 0 under -XX:-UsePerfData */
	u64 unloaded_count, unloading_seen_at;
	u64 lasting_loaders[LASTING_LOADERS]; /* the newest first; 0 for those not yet made */
	u64 newest_loader;                    /* when they were last sought */
};

/* When something was last seen in the JVM, and before when another may have had its address. */
struct sighting {
	u64 checked_at, doubted_until;
	u64 unloaded_count; /* as of the last look */
};

/* For a JVM that has started to run Java code, and whose layout has been read. */
void jvm_read_settings(struct jvm *jvm);

/* A field of the object at that address, or a static variable if that is 0. On failure, 0. */
u64 jvm_read(const struct jvm *jvm, u64 object, enum vm_item item);
/* Counts `size` more bytes as kept. False if all JVMs would then exceed the source's memory. */
bool jvm_may_keep(struct jvm *jvm, u64 size);
void jvm_release(struct jvm *jvm, size_t size);

/* Call it after reading something new. `replaces` says that another thing was known there. */
struct sighting jvm_sight(struct jvm *jvm, bool replaces);
/* Whether a class is known to have been unloaded since it was last asked for this sighting. */
bool jvm_has_unloaded(struct jvm *jvm, struct sighting *sighting);
/* Whether that ClassLoaderData is one whose classes are never unloaded. */
bool jvm_is_lasting_loader(struct jvm *jvm, u64 loader);
bool jvm_has_ended(const struct jvm *jvm);

static inline bool jvm_must_check(const struct jvm *jvm, const struct sighting *sighting)
{
	return jvm->sample_time > sighting->checked_at;
}

static inline bool jvm_doubts(const struct jvm *jvm, const struct sighting *sighting)
{
	return jvm->sample_time < sighting->doubted_until;
}

/* The next of the numbers in debug information and line tables, which take one to five bytes. */
u32 jvm_next_number(const struct jvm *jvm, struct cursor *stream);
