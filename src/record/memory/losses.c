#include "record/memory/losses.h"

#include "base/alloc.h"
#include "record/ring_size.h"
#include "sys/perf_event.h"

#define RING_GROWTH 4

void losses_add(struct losses *sum, const struct losses *more)
{
	sum->in_kernel += more->in_kernel;
	sum->rings_lacked_room |= more->rings_lacked_room;
	sum->pressure.shortened += more->pressure.shortened;
	sum->pressure.dropped += more->pressure.dropped;
	sum->throttles += more->throttles;
	sum->memory_needed = MAX(sum->memory_needed, more->memory_needed);
}

static const char *smaller_samples(const struct recorder_room *room)
{
	return room->copies_stacks ? "a lower -F or a smaller stack copy" : "a lower -F";
}

static char *describe_bound(const struct memory_budget *budget)
{
	return xasprintf(budget->was_given ? "the %.1f MiB of --max-memory"
					   : "%.1f MiB, its share of the free memory",
			 (double)budget->total / MIB);
}

static char *remedy_for_full_rings(const struct recorder_room *room)
{
	size_t lockable = ring_largest_lockable(room->ring_count);
	u64 larger =
		MIN((u64)RING_GROWTH * room->ring_size, MIN(room->budget.largest_ring, lockable));
	AUTO_FREE char *bound = describe_bound(&room->budget);

	if (room->ring_was_limited || lockable <= room->ring_size)
		return xasprintf(", with buffers held to %zu KiB: raise `ulimit -l` or "
				 "kernel.perf_event_mlock_kb, or use %s",
				 room->ring_size / KIB, smaller_samples(room));
	if (larger <= room->ring_size)
		return xasprintf(", with buffers of %zu KiB, the largest for %s: use %s",
				 room->ring_size / KIB, bound, smaller_samples(room));
	return xasprintf(": use a larger buffer, such as -m %" PRIu64 "K, or %s", larger / KIB,
			 smaller_samples(room));
}

static void tell_of_kernel(const struct losses *losses, const struct recorder_room *room,
			   double percent, struct warnings *warnings)
{
	AUTO_FREE char *remedy = remedy_for_full_rings(room);

	if (losses->rings_lacked_room)
		warnings_add(warnings, "lost %" PRIu64 " samples (%.1f%%)%s", losses->in_kernel,
			     percent, remedy);
	else
		warnings_add(warnings,
			     "the kernel lost %" PRIu64 " samples (%.1f%%), although the buffers "
			     "had room: use a lower -F or a larger -c",
			     losses->in_kernel, percent);
}

void losses_tell(const struct losses *losses, u64 samples_kept, const struct recorder_room *room,
		 struct warnings *warnings)
{
	const struct pressure_counts *pressure = &losses->pressure;
	double percent =
		100.0 / (double)MAX(samples_kept + losses->in_kernel + pressure->dropped, 1);
	AUTO_FREE char *bound = describe_bound(&room->budget);
	const char *more_memory = room->budget.was_given ? "a larger --max-memory or " : "";

	if (losses->in_kernel)
		tell_of_kernel(losses, room, percent * (double)losses->in_kernel, warnings);
	if (pressure->shortened)
		warnings_add(warnings,
			     "shortened %" PRIu64 " stack copies (%.1f%%) to stay within %s, so "
			     "outer frames may be missing: use %sa lower -F",
			     pressure->shortened, percent * (double)pressure->shortened, bound,
			     more_memory);
	if (pressure->dropped)
		warnings_add(warnings,
			     "dropped %" PRIu64 " samples (%.1f%%) to stay within %s, since they "
			     "came faster than they were taken: use %sa lower -F, or a faster disk "
			     "or reader",
			     pressure->dropped, percent * (double)pressure->dropped, bound,
			     more_memory);
	if (losses->memory_needed)
		warnings_add(warnings,
			     "took %.1f MiB and so more than %s, for its own code and all that the "
			     "running processes have mapped: use %sfewer processes",
			     (double)losses->memory_needed / MIB, bound, more_memory);
	if (losses->throttles)
		warnings_add(warnings,
			     "the kernel throttled sampling %" PRIu64 " times, so samples are "
			     "missing: use a lower -F or a larger -c, or raise "
			     "kernel.perf_event_max_sample_rate, which is %" PRId64 " now",
			     losses->throttles, kernel_setting("perf_event_max_sample_rate", 0));
}
