#include "perfdata/joining.h"

#include "base/file.h"
#include "perfdata/description.h"
#include "perfdata/opening.h"

typedef VEC(struct recording *) part_list;

static void close_parts(part_list *parts)
{
	vec_for_each(part, parts)
		recording_close(*part);
	vec_free(parts);
}

static struct error *open_part(const char *path, struct warnings *warnings, part_list *parts)
{
	struct recording *part;
	struct stat status;

	if (!strcmp(path, "-") || (!stat(path, &status) && !S_ISREG(status.st_mode)))
		return error_new("%s: only plain files can be read together", path);
	vec_for_each(earlier, parts)
		if (is_same_file((*earlier)->path, path))
			return error_new("%s: is given twice", path);
	TRY(recording_open(path, warnings, &part));
	vec_push(parts, part);
	return NULL;
}

/* 0 if the file does not tell. */
static u64 start_of(const struct recording *part)
{
	return part->attachments.version && part->clock.present ? part->clock.clock_ns
								: part->first_sample_time;
}

static int compare_starts(const void *left, const void *right)
{
	u64 first = start_of(*(struct recording *const *)left);
	u64 second = start_of(*(struct recording *const *)right);

	return (first > second) - (first < second);
}

static void put_in_order(part_list *parts)
{
	vec_for_each(part, parts)
		if (!start_of(*part))
			return;
	vec_sort(parts, compare_starts);
}

static bool are_alike(const struct event *left, const struct event *right)
{
	const struct event_attr *one = &left->attr, *other = &right->attr;
	const u64 flags = ATTR_FREQ | ATTR_SAMPLE_ID_ALL | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER |
			  ATTR_EXCLUDE_CALLCHAIN_USER | ATTR_DEFER_CALLCHAIN | ATTR_CONTEXT_SWITCH;

	return one->type == other->type && one->config == other->config &&
	       one->config1 == other->config1 && one->config2 == other->config2 &&
	       one->sample_type == other->sample_type && one->read_format == other->read_format &&
	       one->sample_regs_user == other->sample_regs_user &&
	       one->sample_regs_intr == other->sample_regs_intr &&
	       one->branch_sample_type == other->branch_sample_type &&
	       one->clockid == other->clockid && !((one->flags ^ other->flags) & flags) &&
	       left->group_size == right->group_size &&
	       (one->sample_period == other->sample_period || one->sample_type & SAMPLE_PERIOD);
}

static bool differ(const char *left, const char *right)
{
	return left && right && strcmp(left, right);
}

/* The kernel gives no id twice while it runs. */
static bool are_of_one_run(const struct recording *whole, const struct recording *part)
{
	const struct event *event = part->events.items[0];

	return event->ids.count && recording_event_by_id(whole, event->ids.items[0]);
}

/* The list goes by path, and perf's mappings may have no build ids of their own. */
static const char *rebuilt_file(const struct recording *whole, const struct recording *part)
{
	vec_for_each(later, &part->build_ids)
		vec_for_each(earlier, &whole->build_ids)
			if (!strcmp(earlier->path, later->path) &&
			    !build_id_equal(&earlier->id, &later->id))
				return later->path;
	return NULL;
}

static struct error *check_fit(const struct recording *whole, const struct recording *before,
			       const struct recording *part)
{
	bool has_same_events = whole->events.count == part->events.count;

	if (whole->big_endian != part->big_endian || differ(whole->arch, part->arch) ||
	    differ(whole->host_name, part->host_name) || differ(whole->release, part->release))
		return error_new("they are of different machines or kernels");
	for (size_t i = 0; has_same_events && i < whole->events.count; i++)
		has_same_events = are_alike(whole->events.items[i], part->events.items[i]);
	if (!has_same_events)
		return error_new("their events differ, as 'afar evlist -v' shows");
	vec_for_each(event, &part->events)
		vec_for_each(id, &(*event)->ids) {
			const struct event *owner = recording_event_by_id(whole, *id);

			if (owner && owner->index != (*event)->index)
				return error_new("the machine was restarted between them");
		}
	if (part->attachments.version && part->first_sample_time &&
	    part->first_sample_time < before->last_sample_time)
		return error_new("their times overlap");

	const char *rebuilt = part->attachments.version && are_of_one_run(whole, part)
				      ? NULL
				      : rebuilt_file(whole, part);

	return rebuilt ? error_new("they have different builds of %s", rebuilt) : NULL;
}

static void join_build_ids(struct recording *whole, const struct recording *part)
{
	vec_for_each(entry, &part->build_ids) {
		bool is_new = true;

		vec_for_each(known, &whole->build_ids)
			is_new &= strcmp(known->path, entry->path) ||
				  !build_id_equal(&known->id, &entry->id);
		if (!is_new)
			continue;
		vec_push(&whole->build_ids, *entry);
		vec_last(&whole->build_ids).path = arena_strdup(&whole->arena, entry->path);
	}
}

static void join_description(struct recording *whole, const struct recording *part)
{
	vec_for_each(event, &part->events) {
		struct event *own = whole->events.items[(*event)->index];

		vec_for_each(id, &(*event)->ids) {
			if (!recording_event_by_id(whole, *id))
				vec_push(&own->ids, *id);
			map_put(&whole->events_by_id, *id, own);
		}
	}
	join_build_ids(whole, part);
	if (part->clock.present)
		clock_steps_add(&whole->clock_steps,
				(struct clock_step){ part->clock.clock_ns, part->clock.wall_ns });
	for (size_t i = 0; i < part->clock_steps.count; i++)
		clock_steps_add(&whole->clock_steps, part->clock_steps.items[i]);
	whole->first_sample_time = whole->first_sample_time ?: part->first_sample_time;
	whole->last_sample_time = MAX(whole->last_sample_time, part->last_sample_time);
	whole->is_public &= part->is_public;
	whole->is_incomplete |= part->is_incomplete;
}

static bool has_file(const struct supplements *joined, const struct attachment *file)
{
	vec_for_each(known, &joined->all)
		if (known->attachment.kind == ATTACHMENT_FILE &&
		    build_id_equal(&known->attachment.build_id, &file->build_id) &&
		    !strcmp(known->attachment.name, file->name))
			return true;
	return false;
}

/* Each file has a runtime's map from its start, so a later one replaces an earlier. */
static void join_attachment(struct supplements *joined, const struct attachment *part)
{
	struct attachment restart = *part;

	restart.content.size = 0;
	if (part->kind == ATTACHMENT_JIT_MAP || part->kind == ATTACHMENT_JIT_DUMP)
		supplements_join(joined, &restart);
	if (part->kind != ATTACHMENT_END_TIME && part->kind != ATTACHMENT_PRESSURE &&
	    !(part->kind == ATTACHMENT_FILE && has_file(joined, part)))
		supplements_join(joined, part);
}

static struct error *join_attachments(const part_list *parts)
{
	CLEANUP(supplements_free) struct supplements joined = { 0 };
	struct recording *whole = parts->items[0];
	CLEANUP(encoder_free) struct encoder sums = { .big_endian = whole->big_endian };
	u64 end = 0, bound = 0, shortened = 0, dropped = 0;

	vec_for_each(part, parts) {
		end = MAX(end, recording_end_time(*part));
		vec_for_each(attachment, &(*part)->attachments.all) {
			struct cursor counts = cursor_over(attachment->content, whole->big_endian);

			join_attachment(&joined, attachment);
			if (attachment->kind != ATTACHMENT_PRESSURE)
				continue;
			bound = attachment->key;
			shortened += cursor_u64(&counts);
			dropped += cursor_u64(&counts);
		}
	}
	if (!joined.all.count)
		return NULL;
	encode_u64(&sums, shortened);
	encode_u64(&sums, dropped);
	if (bound)
		supplements_join(&joined,
				 &(struct attachment){ ATTACHMENT_PRESSURE, bound, .name = "",
						       .content = encoder_bytes(&sums) });
	supplements_join(&joined, &(struct attachment){ ATTACHMENT_END_TIME, end, .name = "" });
	return description_replace_attachments(whole, &joined);
}

static struct error *join(const part_list *parts)
{
	struct recording *whole = parts->items[0];

	for (size_t i = 1; i < parts->count; i++) {
		struct recording *before = parts->items[i - 1], *part = parts->items[i];
		const u64 end = recording_end_time(before);

		TRY(error_wrap(check_fit(whole, before, part), "%s and %s cannot be read as one",
			       before->path, part->path));
		reader_append(whole, part, end,
			      !are_of_one_run(whole, part) || !start_of(part) ||
				      start_of(part) > end + 1);
		join_description(whole, part);
	}
	TRY(join_attachments(parts));
	whole->path = arena_printf(&whole->arena, "%s and %zu more", whole->path, parts->count - 1);
	return NULL;
}

struct error *recording_open_several(const char *const *paths, size_t count,
				     struct warnings *warnings, struct recording **recording)
{
	CLEANUP(close_parts) part_list parts = { 0 };

	if (count == 1)
		return recording_open(paths[0], warnings, recording);
	for (size_t i = 0; i < count; i++)
		TRY(open_part(paths[i], warnings, &parts));
	put_in_order(&parts);
	TRY(join(&parts));
	*recording = parts.items[0];
	parts.items[0] = NULL;
	return NULL;
}
