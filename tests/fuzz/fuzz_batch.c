/* The rows of a batch, behind a header and checksums that fit. What is read must be written alike.
 */
#include "fleet/batch.h"
#include "fleet/desk/summed_rows.h"
#include "perfdata/opening.h"
#include "profile/profile.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void make_rows(const struct fleet_sums *sums)
{
	struct recording *recording = recording_without_records("input", NULL);
	struct event event = { .name = sums_event_name(sums, sums_row(sums, 0)->series),
			       .leader = &event };
	struct profile *profile;

	vec_push(&recording->events, &event);
	if (profile_new(recording, &(struct profile_options){ .off_cpu = OFF_CPU_NEVER }, &profile))
		abort();
	profile->summed = summed_rows_make(sums, profile);
	profile_free(profile);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(sums_free) struct fleet_sums sums = { 0 }, again = { 0 };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct batch_header header;

	/* As it is, for the header. */
	error_free(batch_parse((struct bytes){ data, size }, "input", &header, &sums, NULL, NULL));
	sums_free(&sums);

	sums_add_loss(&again, LOST_EVENT, &(struct given_labels){ 0 }, 0, 1);
	batch_write(&again, (struct batch_identity){ 0 }, 0, &bytes);
	sums_free(&again);
	bytes.size = BATCH_HEADER_SIZE;
	buffer_add(&bytes, data, size);
	buffer_little_endian(&bytes, lasting_hash(buffer_bytes(&bytes)), sizeof(u64));
	if (!succeeded(batch_parse(buffer_bytes(&bytes), "input", &header, &sums, NULL, NULL)) ||
	    !sums.weights.count || samples_in(sums.weights.items, sums.weights.count) > UINT32_MAX)
		return 0;
	bytes.size = 0;
	batch_write(&sums, header.identity, 0, &bytes);
	if (batch_parse(buffer_bytes(&bytes), "copy", &header, &again, NULL, NULL) ||
	    again.weights.count != sums.weights.count)
		abort();
	make_rows(&sums);
	return 0;
}
