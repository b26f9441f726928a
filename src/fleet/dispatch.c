#include "fleet/dispatch.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/built_with.h"
#include "fleet/http.h"
#include "sys/clock.h"

#define AGENT_PATIENCE_SECONDS 60

/* Equal boards that start without entropy still differ in name, labels or timing. */
static u64 new_origin(const struct given_labels *labels)
{
	CLEANUP(close_variable) int fd = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
	struct {
		u64 random[2], times[2], pid;
		struct utsname host;
	} seed;

	memset(&seed, 0, sizeof(seed));
	seed.times[0] = clock_now(CLOCK_REALTIME);
	seed.times[1] = monotonic_now();
	seed.pid = (u64)getpid() + (u64)read(fd, seed.random, sizeof(seed.random));
	uname(&seed.host);

	u64 origin = lasting_hash((struct bytes){ (const u8 *)&seed, sizeof(seed) });

	array_for_each(label, labels->items, labels->count)
		origin = lasting_hash_of_pair(origin, lasting_hash(bytes_of(*label)));
	return origin;
}

/* Each store has its own, so that no batch goes to another than it was meant for. */
static char *default_spool(const struct store *store)
{
	const char *service = getenv("STATE_DIRECTORY"), *user = getenv("XDG_STATE_HOME");
	const char *home = getenv("HOME");
	AUTO_FREE char *whole = store->is_server ? NULL : realpath(store->name, NULL);
	AUTO_FREE char *root = is_known(service) ? xstrndup(service, strcspn(service, ":"))
			       : is_known(user)  ? xasprintf("%s/afar", user)
			       : is_known(home)  ? xasprintf("%s/.local/state/afar", home)
						 : xstrdup("/var/lib/afar");

	return xasprintf("%s/spool-%016" PRIx64, root,
			 lasting_hash(bytes_of(whole ?: store->name)));
}

static struct error *open_store(struct dispatch *dispatch)
{
	const struct dispatch_options *options = dispatch->options;
	struct store *store = &dispatch->store;

	TRY(store_parse(options->store, store));
	store->patience_seconds = AGENT_PATIENCE_SECONDS;
	if (options->is_outbox && (store->is_server || options->spool))
		return error_new("--outbox needs a folder as the store, and no --spool");
	if (!store->is_server)
		return folder_store_init(store->name);
	return BUILT_WITH(fleet) ? NULL : error_wrap(plain_check_address(store), "%s", store->name);
}

/* A folder needs its spool only once it fails. */
struct error *dispatch_open(struct dispatch *dispatch, const struct dispatch_options *options)
{
	struct spool *spool = &dispatch->spool;

	dispatch->options = options;
	dispatch->next.origin = new_origin(&options->labels);
	dispatch->courier = (struct courier){ &dispatch->store, spool, options->say };
	TRY(open_store(dispatch));
	dispatch->default_spool = default_spool(&dispatch->store);
	spool->folder = options->is_outbox ? options->store
					   : options->spool ?: dispatch->default_spool;
	spool->limit = options->spool_size ?: DEFAULT_SPOOL_SIZE;
	if (options->is_outbox)
		return spool_open(spool);
	if (is_same_file(spool->folder, options->store))
		return error_new("--spool: is the store; --outbox is for that");
	if (dispatch->store.is_server || options->spool)
		TRY(error_wrap(spool_open(spool), "the spool"));
	else if (is_store(spool->folder))
		error_free(spool_open(spool));
	return spool_count(spool) ? courier_wake(&dispatch->courier) : NULL;
}

struct batch_maker {
	struct dispatch *dispatch;
	struct fleet_sums *sums;
	u64 dropped;
	struct buffer bytes;
};

static struct bytes make_batch(void *context, u64 dropped)
{
	struct batch_maker *maker = context;
	const struct dispatch *dispatch = maker->dispatch;

	maker->dropped += dropped;
	sums_add_loss(maker->sums, DROPPED_EVENT, &dispatch->options->labels, 0, dropped);
	maker->bytes.size = 0;
	batch_write(maker->sums, dispatch->next, dispatch->last_time, &maker->bytes);
	return buffer_bytes(&maker->bytes);
}

static struct error *save(struct batch_maker *maker)
{
	struct dispatch *dispatch = maker->dispatch;
	const bool is_outbox = dispatch->options->is_outbox;

	if (!is_outbox && !dispatch->store.is_server && !spool_count(&dispatch->spool) &&
	    succeeded(folder_store_put(dispatch->store.name, dispatch->next, make_batch(maker, 0))))
		return NULL;

	struct error *error = spool_add(&dispatch->spool, make_batch, maker);

	if (!is_outbox && dispatch->spool.is_open)
		error_free(courier_wake(&dispatch->courier));
	return error;
}

/* The wall clock is read as late as can be, since it may have been set meanwhile. */
static void advance(struct dispatch *dispatch, u64 start)
{
	const u64 now = clock_now(CLOCK_REALTIME), age = monotonic_now() - start;
	const u32 time = (u32)MIN((now - MIN(now, age)) / NS_PER_SECOND, UINT32_MAX);

	/* Two rows of one origin, stack and time would be taken for one that came twice. */
	if (dispatch->next.sequence++ && time <= dispatch->last_time)
		dispatch->next.origin = new_origin(&dispatch->options->labels);
	dispatch->last_time = time;
}

void dispatch_batch(struct dispatch *dispatch, struct fleet_sums *sums, u64 start, u64 lost)
{
	const struct dispatch_options *options = dispatch->options;
	struct batch_maker maker = { dispatch, sums };

	sums_add_loss(sums, LOST_EVENT, &options->labels, 0, lost);
	sums_add_loss(sums, DROPPED_EVENT, &options->labels, 0,
		      dispatch->unsaved + atomic_exchange(&dispatch->courier.dropped, 0));
	if (!sums->weights.count) {
		if (dispatch->courier.has_thread)
			error_free(courier_wake(&dispatch->courier));
		return;
	}
	advance(dispatch, start);

	const u64 samples = samples_in(sums->weights.items, sums->weights.count);
	struct error *error = save(&maker);

	if (error && !dispatch->is_unable)
		options->say("%s; batches are dropped, and counted", error->message);
	if (!error && maker.dropped && !dispatch->is_dropping)
		options->say("%s: is full, so the oldest batches are dropped, and counted",
			     dispatch->spool.folder);
	dispatch->is_unable = error;
	dispatch->is_dropping =
		maker.dropped || (dispatch->is_dropping && spool_count(&dispatch->spool) > 1);
	dispatch->unsaved = error ? samples : 0;
	error_free(error);
	buffer_free(&maker.bytes);
	sums_free(sums);
}

struct error *dispatch_close(struct dispatch *dispatch)
{
	courier_end(&dispatch->courier);
	/* No later batch would count them. */
	if (dispatch->courier.dropped) {
		dispatch_batch(dispatch, &(struct fleet_sums){ 0 }, monotonic_now(), 0);
		courier_end(&dispatch->courier);
		dispatch->unsaved += dispatch->courier.dropped;
	}

	size_t waiting = spool_count(&dispatch->spool);

	if (waiting && !dispatch->options->is_outbox)
		dispatch->options->say("%zu batches wait in %s for the next agent, or for 'afar "
				       "fleet push'",
				       waiting, dispatch->spool.folder);
	spool_close(&dispatch->spool);
	store_free(&dispatch->store);
	free(dispatch->default_spool);
	return dispatch->unsaved ? error_new("%" PRIu64 " samples could not be saved anywhere",
					     dispatch->unsaved)
				 : NULL;
}
