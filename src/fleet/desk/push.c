#include "fleet/desk/push.h"

#include "fleet/desk/folder_query.h"
#include "fleet/summing.h"
#include "profile/wall_clock.h"
#include "sys/clock.h"

#define SECONDS_PER_ROW 60

struct error *pusher_flush(struct pusher *pusher)
{
	TRY(insertion_send(&pusher->insertion));
	vec_for_each(path, &pusher->unremoved)
		TRY(folder_remove_batch(*path));
	pusher->unremoved.count = 0;
	return NULL;
}

void pusher_free(struct pusher *pusher)
{
	insertion_free(&pusher->insertion);
	interner_free(&pusher->pushed);
	vec_free(&pusher->batches);
	vec_free(&pusher->unremoved);
}

/* Under other labels it is other data, in whatever order they were given. */
static u64 origin_with_labels(u64 origin, const struct given_labels *labels)
{
	u64 sum = 0;

	array_for_each(label, labels->items, labels->count)
		sum += lasting_hash(bytes_of(*label));
	return labels->count ? lasting_hash_of_pair(origin, sum) : origin;
}

/* False for a batch that has come before, unless this copy is fuller. */
static bool count_if_new(struct pusher *pusher, const struct fleet_sums *sums,
			 struct batch_identity identity)
{
	const u64 key[] = { identity.origin, identity.sequence };
	struct pushed_batch *earlier =
		vec_slot(&pusher->batches, interner_add(&pusher->pushed, key, sizeof(key)));
	struct pushed_batch batch = { { identity, .samples = samples_in(sums->weights.items,
									sums->weights.count) } };

	if (earlier->header.samples && !batch_is_fuller(&batch.header, &earlier->header))
		return false;
	for (size_t i = 0; i < sums->weights.count; i++)
		if (!is_loss_event(sums_event_name(sums, sums_row(sums, i)->series)))
			batch.kept_samples += sums->weights.items[i].samples;
	pusher->batch_count = pusher->batches.count;
	pusher->samples += batch.kept_samples - earlier->kept_samples;
	*earlier = batch;
	return true;
}

static struct error *push_sums(struct pusher *pusher, const struct fleet_sums *sums,
			       struct batch_identity identity)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };

	if (!sums->weights.count || !count_if_new(pusher, sums, identity))
		return NULL;
	identity.origin = origin_with_labels(identity.origin, pusher->labels);
	if (pusher->store->is_server) {
		pusher->insertion.store = pusher->store;
		insertion_add(&pusher->insertion, sums, identity);
		return NULL;
	}
	batch_write(sums, identity, 0, &bytes);
	if (bytes.size > LARGEST_BATCH)
		return error_new("%s: a batch would be larger than the limit of %zu MiB",
				 pusher->store->name, LARGEST_BATCH / MIB);
	return folder_store_put(pusher->store->name, identity, buffer_bytes(&bytes));
}

static struct error *flush_if_due(struct pusher *pusher)
{
	return !pusher->store->is_server || insertion_is_full(&pusher->insertion)
		       ? pusher_flush(pusher)
		       : NULL;
}

struct relabelling {
	const struct given_labels *labels;
	VEC(u32) series; /* what each becomes, plus 1 */
	bool has_too_many;
};

static void add_relabelled(void *context, struct fleet_sums *sums, struct fleet_row row,
			   struct weight weight)
{
	struct relabelling *relabelling = context;
	u32 *series = vec_slot(&relabelling->series, row.series);

	if (!*series) {
		AUTO_FREE string_list labels = { 0 };

		array_for_each(label, relabelling->labels->items, relabelling->labels->count)
			vec_push(&labels, *label);
		sums_list_labels(sums, row.series, &labels);
		relabelling->has_too_many |= labels.count > MOST_STORED_LABELS;
		*series = 1 + sums_add_series(sums, sums_entry(sums, ENTRY_SERIES, row.series),
					      &labels);
	}
	row.series = *series - 1;
	sums_add_row(sums, row, weight);
}

struct error *push_batch(struct pusher *pusher, const char *path, struct error **damage)
{
	CLEANUP(sums_free) struct fleet_sums sums = { 0 };
	struct relabelling relabelling = { pusher->labels };
	struct batch_header header;

	*damage = batch_read(path, &header, &sums, add_relabelled, &relabelling);
	vec_free(&relabelling.series);
	if (!*damage && relabelling.has_too_many)
		*damage = error_new("%s: would have more than the limit of %d labels", path,
				    MOST_STORED_LABELS);
	if (*damage)
		return NULL;
	TRY(push_sums(pusher, &sums, header.identity));
	if (pusher->removes_batches)
		vec_push(&pusher->unremoved, path);
	return flush_if_due(pusher);
}

/* A recording is known by its samples, so a copy, an archive or a pipe of it is the same one. */
struct recording_survey {
	struct wall_clock clock;
	bool has_clock;
	u64 fallback_time;
	u64 origin;
	u32 first_time;
	bool has_samples;
};

static u32 see_sample(void *context, const struct sample *sample)
{
	struct recording_survey *survey = context;
	const u64 facts[] = { htole64(sample->time), htole64(sample->period),
			      htole64((u64)(u32)sample->pid << 32 | (u32)sample->tid),
			      htole64(sample->time ? 0 : sample->ip.address) };
	const u64 seconds =
		survey->has_clock && sample->time
			? wall_clock_unix_ns(&survey->clock, sample->time) / NS_PER_SECOND
			: survey->fallback_time;
	const u32 time = (u32)MIN(seconds, UINT32_MAX);

	survey->origin += lasting_hash((struct bytes){ (const u8 *)facts, sizeof(facts) });
	if (!survey->has_samples)
		survey->first_time = time;
	survey->has_samples = true;
	return time < survey->first_time ? time
					 : time - (time - survey->first_time) % SECONDS_PER_ROW;
}

static void add_losses(struct fleet_sums *sums, const struct recording *recording,
		       struct given_labels labels, u32 time)
{
	AUTO_FREE char *host = xasprintf("host=%s", recording->host_name ?: "");

	/* It is refused if the user has given one. */
	error_free(parse_label_option(&labels, host));
	sums_add_loss(sums, LOST_EVENT, &labels, time,
		      MAX(recording->counts.lost_records, recording->counts.lost_samples));
}

struct error *push_profile(struct pusher *pusher, struct profile *profile, struct error **damage)
{
	const struct recording *recording = profile->recording;
	CLEANUP(sums_free) struct fleet_sums sums = { 0 };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct recording_survey survey = { .fallback_time = recording->modified > 0
								    ? (u64)recording->modified
								    : clock_now(CLOCK_REALTIME) /
									      NS_PER_SECOND };
	CLEANUP(summing_free)
	struct summing summing = { &sums, profile, pusher->labels, .time_of = see_sample,
				   .context = &survey };
	const struct pass pass = summing_pass(&summing);

	survey.has_clock = succeeded(wall_clock_of(recording, true, &survey.clock));
	*damage = profile_run(profile, &pass);
	if (!*damage && !survey.has_samples)
		*damage = error_new("%s: has no samples", recording->path);
	if (*damage)
		return NULL;
	add_losses(&sums, recording, *pusher->labels, survey.first_time);

	struct batch_identity identity = { lasting_hash_of_pair(
		survey.origin, lasting_hash(bytes_of(recording->host_name ?: ""))) };

	batch_write(&sums, identity, 0, &bytes);
	identity.variant = lasting_hash(buffer_bytes(&bytes));
	TRY(push_sums(pusher, &sums, identity));
	return flush_if_due(pusher);
}
