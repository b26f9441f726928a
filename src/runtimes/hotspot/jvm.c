#include "runtimes/hotspot/jvm.h"

#include "runtimes/process_memory.h"

#define MOST_FLAGS 4096
#define MOST_LOADERS 100000
#define FIRST_JDK_WITHOUT_ZERO_BYTES 20
#define LONGEST_NUMBER 5
#define FIRST_CONTINUING_BYTE 192

u64 jvm_read(const struct jvm *jvm, u64 object, enum vm_item item)
{
	const struct vm_place *place = &jvm->layout.items[item];

	return place->size ? process_number(jvm->process, object + place->value, place->size) : 0;
}

static bool flag_is_set(const struct jvm *jvm, const char *wanted)
{
	const u64 count = jvm_read(jvm, 0, VM_FLAG_COUNT);
	u64 flag = jvm_read(jvm, 0, VM_FLAGS);
	char name[32];

	for (u64 i = 0; i < MIN(count, MOST_FLAGS); i++) {
		if (process_read_string(jvm->process, jvm_read(jvm, flag, VM_FLAG_NAME), name,
					sizeof(name)) &&
		    !strcmp(name, wanted))
			return process_number(jvm->process, jvm_read(jvm, flag, VM_FLAG_ADDRESS),
					      1);
		flag += vm_value(&jvm->layout, VM_FLAG_SIZE);
	}
	return false;
}

/* The address of one of the counters that jstat shows, or 0. */
static u64 find_counter(const struct jvm *jvm, const char *wanted)
{
	const struct vm_layout *layout = &jvm->layout;
	const u64 start = jvm_read(jvm, 0, VM_COUNTERS);
	CLEANUP(buffer_free) struct buffer all = { 0 };

	if (!process_read_bytes(jvm->process, start, jvm_read(jvm, start, VM_COUNTERS_USED), &all))
		return 0;
	for (u64 at = vm_field(layout, buffer_bytes(&all), VM_COUNTERS_FIRST); at < all.size;) {
		struct bytes entry = { (const u8 *)all.data + at, all.size - at };
		struct cursor name = cursor_over(entry, HOST_BIG_ENDIAN);
		u64 length = vm_field(layout, entry, VM_COUNTER_LENGTH);

		if (!length || length > entry.size)
			break;
		cursor_seek(&name, vm_field(layout, entry, VM_COUNTER_NAME));
		name.end = MIN(name.end, MAX(name.at, entry.data + length));
		if (!strcmp(cursor_string(&name), wanted))
			return start + at + vm_field(layout, entry, VM_COUNTER_DATA);
		at += length;
	}
	return 0;
}

void jvm_read_settings(struct jvm *jvm)
{
	jvm->describes_all_code = flag_is_set(jvm, "DebugNonSafepoints");
	jvm->unloaded_counter = find_counter(jvm, "java.cls.unloadedClasses");
	jvm->unloaded_count = process_number(jvm->process, jvm->unloaded_counter, sizeof(u64));
}

bool jvm_may_keep(struct jvm *jvm, u64 size)
{
	struct runtime *runtime = jvm->process->runtime;

	if (size > runtime->memory - runtime->caches.size)
		return false;
	caches_resize(&runtime->caches, &jvm->cache, jvm->cache.size + (size_t)size);
	return true;
}

void jvm_release(struct jvm *jvm, size_t size)
{
	caches_resize(&jvm->process->runtime->caches, &jvm->cache, jvm->cache.size - size);
}

static void look_for_unloading(struct jvm *jvm)
{
	u64 count;

	if (jvm->unloaded_counter &&
	    process_read(jvm->process, jvm->unloaded_counter, &count, sizeof(count)) &&
	    count != jvm->unloaded_count) {
		jvm->unloaded_count = count;
		jvm->unloading_seen_at = jvm->clock();
	}
}

struct sighting jvm_sight(struct jvm *jvm, bool replaces)
{
	look_for_unloading(jvm);
	return (struct sighting){ jvm->walk_time, replaces ? jvm->clock() : jvm->unloading_seen_at,
				  jvm->unloaded_count };
}

bool jvm_has_unloaded(struct jvm *jvm, struct sighting *sighting)
{
	const u64 before = sighting->unloaded_count;

	look_for_unloading(jvm);
	sighting->unloaded_count = jvm->unloaded_count;
	return before != jvm->unloaded_count;
}

/* They are made before any of the program's own, and so they are the last in the JVM's list. */
static void find_lasting_loaders(struct jvm *jvm, u64 loader)
{
	u64 oldest[LASTING_LOADERS] = { 0 };

	for (unsigned i = 0; loader && i < MOST_LOADERS; i++) {
		if (!jvm_read(jvm, loader, VM_LOADER_IS_FOR_ONE_CLASS)) {
			memmove(oldest, oldest + 1, sizeof(oldest) - sizeof(*oldest));
			oldest[LASTING_LOADERS - 1] = loader;
		}
		if (!process_read(jvm->process, loader + vm_value(&jvm->layout, VM_LOADER_NEXT),
				  &loader, sizeof(loader)))
			return;
	}
	if (!loader)
		memcpy(jvm->lasting_loaders, oldest, sizeof(oldest));
}

bool jvm_is_lasting_loader(struct jvm *jvm, u64 loader)
{
	const u64 newest = jvm->lasting_loaders[0] ? 0 : jvm_read(jvm, 0, VM_NEWEST_LOADER);

	if (newest && newest != jvm->newest_loader) {
		jvm->newest_loader = newest;
		find_lasting_loaders(jvm, newest);
	}
	array_for_each(lasting, jvm->lasting_loaders, LASTING_LOADERS)
		if (loader && *lasting == loader)
			return true;
	return false;
}

bool jvm_has_ended(const struct jvm *jvm)
{
	return !jvm_read(jvm, 0, VM_CALL_STUB_RETURN);
}

u32 jvm_next_number(const struct jvm *jvm, struct cursor *stream)
{
	const u32 smallest_byte = jvm->version >= FIRST_JDK_WITHOUT_ZERO_BYTES;
	u32 number = 0;

	for (unsigned i = 0; i < LONGEST_NUMBER; i++) {
		u32 byte = cursor_u8(stream);

		if (byte < smallest_byte)
			cursor_fail(stream);
		number += (byte - smallest_byte) << 6 * i;
		if (byte < FIRST_CONTINUING_BYTE)
			break;
	}
	return number;
}
