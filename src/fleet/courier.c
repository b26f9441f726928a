#include "fleet/courier.h"

#include <errno.h>

#include "fleet/insertion.h"
#include "sys/clock.h"

#define PARTING_TIME (10 * NS_PER_SECOND)

static struct error *insert(struct courier *courier, const struct fleet_sums *sums,
			    struct batch_identity identity)
{
	CLEANUP(insertion_free) struct insertion insertion = { courier->store };

	if (!courier->has_checked_store)
		TRY(clickhouse_check(courier->store));
	courier->has_checked_store = true;
	insertion_add(&insertion, sums, identity);
	return insertion_send(&insertion);
}

static struct error *deliver(struct courier *courier, const char *path, u64 *dropped)
{
	CLEANUP(file_release) struct file_content content = { 0 };
	CLEANUP(sums_free) struct fleet_sums sums = { 0 };
	struct batch_header header;

	TRY(file_read_regular(path, LARGEST_BATCH, &content));

	struct error *damage = batch_parse(content.bytes, path, &header, &sums, NULL, NULL);

	/* It would hold up all the others for good. */
	if (damage) {
		const bool is_kept = batch_is_of_other_version(content.bytes);

		courier->say("%s; it is %s", damage->message, is_kept ? "set aside" : "dropped");
		error_free(damage);
		if (succeeded(batch_parse_header(content.bytes, path, &header)))
			*dropped = header.samples;
		return is_kept ? spool_set_aside(courier->spool) : NULL;
	}
	return courier->store->is_server
		       ? insert(courier, &sums, header.identity)
		       : folder_store_put(courier->store->name, header.identity, content.bytes);
}

static bool is_late(const struct courier *courier)
{
	return courier->store->deadline && monotonic_now() > courier->store->deadline;
}

/* An outage gets one line at its start and one at its end. */
static void deliver_all(struct courier *courier)
{
	for (const char *path; !is_late(courier) && (path = spool_take(courier->spool));) {
		u64 dropped = 0;
		struct error *error = deliver(courier, path, &dropped);

		error = error_first(error, spool_return(courier->spool, !error));
		if (!error)
			courier->dropped += dropped;
		if (error && !courier->is_failing)
			courier->say("%s; batches wait in %s", error->message,
				     courier->spool->folder);
		if (!error && courier->is_failing)
			courier->say("%s: takes batches again", courier->store->name);
		courier->is_failing = error;
		courier->has_checked_store &= !error;
		error_free(error);
		if (courier->is_failing)
			break;
	}
}

static bool await_work(struct courier *courier)
{
	GUARD(&courier->lock);
	while (!courier->has_work && !courier->is_ending)
		pthread_cond_wait(&courier->changed, &courier->lock);

	bool has_work = courier->has_work;

	courier->has_work = false;
	return has_work;
}

static void *run_courier(void *courier)
{
	while (await_work(courier))
		deliver_all(courier);
	return NULL;
}

static void announce(struct courier *courier, bool *news)
{
	GUARD(&courier->lock);
	*news = true;
	pthread_cond_signal(&courier->changed);
}

struct error *courier_wake(struct courier *courier)
{
	announce(courier, &courier->has_work);
	if (!courier->has_thread &&
	    (errno = pthread_create(&courier->thread, NULL, run_courier, courier)))
		return error_system("starting a thread");
	courier->has_thread = true;
	return NULL;
}

void courier_end(struct courier *courier)
{
	if (!courier->has_thread)
		return;
	if (!courier->store->deadline)
		courier->store->deadline = monotonic_now() + PARTING_TIME;
	announce(courier, &courier->is_ending);
	pthread_join(courier->thread, NULL);
	courier->has_thread = false;
}
