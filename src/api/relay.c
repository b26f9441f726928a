#include "api/relay.h"

#include <errno.h>

#include "sys/clock.h"
#include "sys/signals.h"

struct relay {
	pass_runner *run;
	void *context;
	unsigned needs;
	pthread_t thread;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	const struct batch *offered;
	bool is_taken, is_abandoned, has_ended;
	struct error *error;
};

static struct error *lend_batch(void *context, struct batch *batch)
{
	struct relay *relay = context;

	GUARD(&relay->lock);
	relay->offered = batch;
	pthread_cond_signal(&relay->changed);
	while (relay->offered && !relay->is_abandoned)
		pthread_cond_wait(&relay->changed, &relay->lock);
	return relay->is_abandoned ? error_new("nobody reads the samples") : NULL;
}

static void *run_pass(void *context)
{
	struct relay *relay = context;
	const struct pass pass = { .needs = relay->needs, .finish = lend_batch, .context = relay };
	struct error *error = relay->run(relay->context, &pass);

	GUARD(&relay->lock);
	relay->error = error;
	relay->has_ended = true;
	pthread_cond_signal(&relay->changed);
	return NULL;
}

struct error *relay_start(pass_runner *run, void *context, unsigned needs, struct relay **result)
{
	BLOCK_SIGNALS;
	struct relay *relay = NEW(struct relay);
	pthread_condattr_t timing;

	*relay = (struct relay){ run, context, needs, .lock = PTHREAD_MUTEX_INITIALIZER };
	pthread_condattr_init(&timing);
	pthread_condattr_setclock(&timing, CLOCK_MONOTONIC);
	pthread_cond_init(&relay->changed, &timing);

	int code = pthread_create(&relay->thread, NULL, run_pass, relay);

	*result = code ? NULL : relay;
	if (!code)
		return NULL;
	free(relay);
	errno = code;
	return error_system("cannot start a thread");
}

static void give_back(struct relay *relay)
{
	if (!relay->is_taken)
		return;
	relay->is_taken = false;
	relay->offered = NULL;
	pthread_cond_signal(&relay->changed);
}

bool relay_wait(struct relay *relay, unsigned milliseconds)
{
	u64 due = monotonic_now() + milliseconds * (NS_PER_SECOND / 1000);
	const struct timespec deadline = { (time_t)(due / NS_PER_SECOND),
					   (long)(due % NS_PER_SECOND) };
	bool is_ready;

	GUARD(&relay->lock);
	give_back(relay);
	while (!(is_ready = relay->offered || relay->has_ended) &&
	       !pthread_cond_timedwait(&relay->changed, &relay->lock, &deadline))
		;
	return is_ready;
}

struct error *relay_next(struct relay *relay, const struct batch **batch)
{
	GUARD(&relay->lock);
	give_back(relay);
	while (!relay->offered && !relay->has_ended)
		pthread_cond_wait(&relay->changed, &relay->lock);

	struct error *error = relay->error;

	relay->error = NULL;
	relay->is_taken = relay->offered;
	*batch = relay->offered;
	return error;
}

void relay_free(struct relay *relay)
{
	if (!relay)
		return;
	pthread_mutex_lock(&relay->lock);
	relay->is_abandoned = true;
	pthread_cond_signal(&relay->changed);
	pthread_mutex_unlock(&relay->lock);
	pthread_join(relay->thread, NULL);
	error_free(relay->error);
	free(relay);
}
