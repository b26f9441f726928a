#include "profile/changed_files.h"

#include "base/sigbus.h"
#include "finder/finder.h"
#include "perfdata/reader.h"
#include "sys/clock.h"

/* A check costs a system call for each file. This keeps that to 1% of one thread's time. */
#define PAUSE_FACTOR 100
#define LONGEST_PAUSE (100 * NS_PER_MILLISECOND)

struct error *profile_check_unchanged(struct profile *profile)
{
	unsigned fault_count = guarded_fault_count();
	u64 start = monotonic_now();

	guard_renew();

	struct error *error = recording_check_unchanged(profile->recording)
				      ?: finder_check_unchanged(profile->finder);
	u64 end = monotonic_now();

	profile->changes.next_time =
		error ? 0 : end + MIN((end - start) * PAUSE_FACTOR, LONGEST_PAUSE);
	if (!error)
		profile->changes.fault_count = fault_count;
	return error;
}

struct error *profile_poll_unchanged(struct profile *profile)
{
	bool is_due = profile->changes.fault_count != guarded_fault_count() ||
		      monotonic_now() >= profile->changes.next_time;

	return is_due ? profile_check_unchanged(profile) : NULL;
}
