#include "record/thrift/pace.h"

#include "sys/clock.h"

/* This is what a SIGKILL can cost. */
#define CALM_INTERVAL (900 * NS_PER_MILLISECOND)
/* Code that has just been mapped is likely to be sampled soon, and is then to be cached. */
#define LIVELY_SPELL (400 * NS_PER_MILLISECOND)

void pace_free(struct pace *pace)
{
	doorbell_close(pace->bell);
	vec_free(&pace->fds);
	*pace = (struct pace){ 0 };
}

void pace_quicken(struct pace *pace)
{
	pace->lively_until = monotonic_now() + LIVELY_SPELL;
}

struct next_round pace_next_round(struct pace *pace, int ready_fd)
{
	u64 now = monotonic_now();

	pace->fds.count = 0;
	vec_push(&pace->fds, ready_fd);
	if (pace->bell && now >= pace->lively_until)
		doorbell_listen(pace->bell, &pace->fds);
	/* Only after listening, so that no ringing falls between the two. */
	if (!pace->bell || doorbell_has_rung(pace->bell))
		pace_quicken(pace);
	if (now < pace->lively_until)
		return (struct next_round){ pace->fds.items, 1, now + LIVELY_INTERVAL };
	return (struct next_round){ pace->fds.items, pace->fds.count, now + CALM_INTERVAL };
}
