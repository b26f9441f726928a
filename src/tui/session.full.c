#include "tui/session.h"

#include "sys/clock.h"

static void schedule_refresh(struct session *session)
{
	if (session->source->feed)
		session->next_refresh =
			monotonic_now() + (u64)session->source->feed->period * NS_PER_MILLISECOND;
}

void session_init(struct session *session, struct browser_source *source)
{
	struct profile *profile = source->functions->profile;

	*session = (struct session){
		.window.notes = profile->notes,
		.source = source,
		.annotator = annotator_new(profile, source->annotation_options),
	};
	source->annotation_style.offsets = true;
	schedule_refresh(session);
}

struct error *session_finish(struct session *session)
{
	if (session->window.screen)
		screen_close(session->window.screen);
	buffer_free(&session->window.message);
	annotator_free(session->annotator);
	return session->error;
}

static void refresh(struct session *session)
{
	const struct browser_feed *feed = session->source->feed;

	session->error = feed->refresh(feed->context, &session->feed_has_ended);
	session->window.is_closing |= !!session->error;
	session->refreshes++;
	schedule_refresh(session);
}

int session_next_key(struct session *session, const char *hints)
{
	if (!session->source->feed || session->is_paused || session->feed_has_ended)
		return window_next_key(&session->window, hints, -1);

	u64 now = monotonic_now(), left = session->next_refresh - MIN(now, session->next_refresh);
	int key = window_next_key(&session->window, hints, (int)(left / NS_PER_MILLISECOND) + 1);

	if (key == PRESS_NOTHING && monotonic_now() >= session->next_refresh)
		refresh(session);
	return key;
}
