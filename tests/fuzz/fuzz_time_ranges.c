/* The text of --time. */
#include "profile/time_ranges.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	const struct wall_clock clock = { 1709298000 * NS_PER_SECOND, 100 * NS_PER_SECOND,
					  ZONE_OF_RECORDING, 3600 };
	const struct time_range whole = { clock.sample_ns, 2 * clock.sample_ns };
	AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
	time_range_list ranges = { 0 };
	struct error *error = time_ranges_parse(
		text, whole, time_ranges_need_clock(text) ? &clock : NULL, &ranges);

	for (size_t i = 0; !error && i < ranges.count; i++) {
		if (!time_ranges_contain(&ranges, ranges.items[i].last) ||
		    (i && ranges.items[i].first <= ranges.items[i - 1].last))
			abort();
	}
	error_free(error);
	vec_free(&ranges);
	return 0;
}
