/* The handle of live counters. */
#include <errno.h>
#include <unistd.h>

#include "api/boundary.h"
#include "events/counting.h"

struct afar_counters {
	pid_t owner;
	struct event_list event_list;
	struct target target;
	struct counting counting;
	VEC(struct afar_count) totals;
	VEC(const struct afar_count *) list;
};

static struct error *open_counters(struct afar_counters *handle, const char *events,
				   const struct afar_target *target)
{
	struct event_list *event_list = &handle->event_list;

	TRY(choose_measurement(events, target, event_list, &handle->target));
	/* Before opening can add ":u", so that a count has the name by which it was asked for. */
	vec_for_each(event, &event_list->events)
		vec_push(&handle->totals,
			 (struct afar_count){ .event = event->merged_name ?: event->name,
					      .scale = event->scale ?: 1,
					      .unit = event->unit });
	TRY(counting_open(&handle->counting, event_list, &handle->target,
			  &(struct counting_options){ 0 }));
	vec_for_each(total, &handle->totals) {
		const struct selected_event *event =
			&event_list->events.items[total - handle->totals.items];

		errno = EOPNOTSUPP;
		if (event->is_unsupported)
			return error_system("this machine cannot count %s", event->name);
		total->is_user_only = event->attr.flags & ATTR_EXCLUDE_KERNEL;
		if (event->merge_role != MERGED_AWAY)
			vec_push(&handle->list, total);
	}
	return NULL;
}

struct afar_error *afar_counters_open(const char *events, const struct afar_target *target,
				      struct afar_counters **result)
{
	struct afar_counters *handle = NEW(struct afar_counters);

	handle->owner = getpid();

	struct error *error = open_counters(handle, events, target);

	if (error)
		afar_counters_close(handle);
	*result = error ? NULL : handle;
	return public_error(error);
}

struct afar_error *afar_counters_enable(struct afar_counters *handle, bool enabled)
{
	struct error *error = check_owner(handle->owner);

	if (!error)
		(enabled ? counting_start : counting_stop)(&handle->counting);
	return public_error(error);
}

struct afar_error *afar_counters_read(struct afar_counters *handle,
				      const struct afar_count *const **counts, size_t *count)
{
	struct error *error = check_owner(handle->owner) ?: counting_take(&handle->counting);

	*counts = error ? NULL : handle->list.items;
	*count = error ? 0 : handle->list.count;
	for (size_t i = 0; !error && i < handle->totals.count; i++) {
		const struct count *more = &handle->counting.counts[i];
		struct afar_count *total = &handle->totals.items[i];

		if (more->is_snapshot)
			total->value = total->estimate = 0;
		total->value += more->value;
		total->estimate += more->estimate;
		total->enabled += more->enabled;
		total->running += more->running;
	}
	return public_error(error);
}

void afar_counters_close(struct afar_counters *handle)
{
	if (!handle)
		return;
	counting_close(&handle->counting);
	target_free(&handle->target);
	event_list_free(&handle->event_list);
	vec_free(&handle->totals);
	vec_free(&handle->list);
	free(handle);
}
