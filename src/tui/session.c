#include "tui/session.h"

#include "sys/clock.h"

#define LONGEST_WAIT_FOR_LOCK (20 * NS_PER_MILLISECOND)
/* In milliseconds. The screen is empty until then. */
#define LATEST_FIRST_REFRESH 500

static void schedule_refresh(struct session *session, unsigned milliseconds)
{
	session->next_refresh = monotonic_now() + milliseconds * NS_PER_MILLISECOND;
}

static void make_annotator(struct session *session)
{
	const struct browser_source *source = session->source;

	session->annotator = annotator_new(source->functions->profile, source->annotation_options);
	session->generation = source->generation;
}

void session_init(struct session *session, struct browser_source *source)
{
	*session = (struct session){ .window.warnings = source->functions->profile->warnings,
				     .source = source };
	make_annotator(session);
	source->annotation_style.offsets = true;
	if (source->live)
		schedule_refresh(session, MIN(source->live->period, LATEST_FIRST_REFRESH));
}

struct error *session_finish(struct session *session)
{
	if (session->window.screen)
		screen_close(session->window.screen);
	buffer_free(&session->window.message);
	annotator_free(session->annotator);
	return session->error;
}

void session_lock(struct session *session)
{
	if (session->source->live)
		pthread_mutex_lock(session->source->live->lock);
}

void session_unlock(struct session *session)
{
	if (session->source->live)
		pthread_mutex_unlock(session->source->live->lock);
}

/* Gives up soon if samples are being taken, so that keys are read meanwhile. */
static void try_to_refresh(struct session *session)
{
	struct browser_source *source = session->source;
	const struct live_updates *live = source->live;
	u64 deadline = clock_now(CLOCK_REALTIME) + LONGEST_WAIT_FOR_LOCK;

	if (pthread_mutex_timedlock(live->lock,
				    &(struct timespec){ (time_t)(deadline / NS_PER_SECOND),
							(long)(deadline % NS_PER_SECOND) }))
		return;
	session->error =
		live->refresh(live->context, session->shows_code, &session->updates_have_ended);
	pthread_mutex_unlock(live->lock);
	session->window.is_closing |= !!session->error;
	session->refreshes++;
	schedule_refresh(session, live->period);
	if (!session->error && session->generation != source->generation) {
		annotator_free(session->annotator);
		make_annotator(session);
	}
}

/* The names on the screen lie in mapped files, which may change during a long wait. */
static int wait_for_key(struct session *session, const char *hints)
{
	int key = window_next_key(&session->window, hints, -1);

	session_lock(session);
	if (!session->error && session->source->functions)
		session->error = profile_poll_unchanged(session->source->functions->profile);
	session_unlock(session);
	session->window.is_closing |= !!session->error;
	return session->error ? PRESS_NOTHING : key;
}

int session_next_key(struct session *session, const char *hints)
{
	if (!session->source->live || session->is_paused || session->updates_have_ended)
		return wait_for_key(session, hints);

	u64 now = monotonic_now(), left = session->next_refresh - MIN(now, session->next_refresh);
	int key = window_next_key(&session->window, hints, (int)(left / NS_PER_MILLISECOND) + 1);

	if (key == PRESS_NOTHING && monotonic_now() >= session->next_refresh)
		try_to_refresh(session);
	return key;
}
