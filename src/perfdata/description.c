#include "perfdata/description.h"

#define EVENT_UPDATE_NAME 2
#define BUILD_ID_PID_SIZE 4
#define LARGEST_PIECED_FEATURE (256 * MIB)

static bool decode_build_id(struct cursor *cursor, bool has_pid, struct build_id_entry *entry)
{
	cursor_skip(cursor, 4);

	u16 misc = cursor_u16(cursor), size = cursor_u16(cursor);
	struct cursor in = cursor_part(cursor, (u64)size - RECORD_HEADER_SIZE);

	entry->mode = misc & MISC_CPU_MODE;
	entry->pid = has_pid ? (s32)cursor_u32(&in) : -1;

	struct bytes id = cursor_bytes(&in, BUILD_ID_MAX_SIZE);
	u8 id_size = cursor_u8(&in);

	if (misc & MISC_BUILD_ID_SIZE)
		id.size = MIN(id.size, id_size);
	entry->id = build_id_from(id);
	cursor_skip(&in, 3);
	entry->path = cursor_string(&in);
	return !in.failed;
}

bool build_id_entry_decode(struct cursor *cursor, struct build_id_entry *entry)
{
	return decode_build_id(cursor, true, entry);
}

static void parse_build_ids(struct recording *recording, struct cursor *in, bool has_pid)
{
	const struct cursor start = *in;
	const size_t count_before = recording->build_ids.count;

	while (cursor_left(in)) {
		struct build_id_entry entry;

		if (!decode_build_id(in, has_pid, &entry)) {
			cursor_fail(in);
			return;
		}
		/* The oldest entries have no pid, which shows in the kernel's name. */
		if (has_pid && !strcmp(entry.path, &"[kernel.kallsyms]"[BUILD_ID_PID_SIZE])) {
			recording->build_ids.count = count_before;
			*in = start;
			parse_build_ids(recording, in, false);
			return;
		}
		entry.path = arena_strdup(&recording->arena, entry.path);
		vec_push(&recording->build_ids, entry);
	}
}

static void name_event(struct recording *recording, struct event *event, const char *name)
{
	if (event && *name) {
		event->name = arena_strdup(&recording->arena, name);
		event->named_by_recording = true;
	}
}

static void parse_event_names(struct recording *recording, struct cursor *in)
{
	u32 count = cursor_u32(in), attr_size = cursor_u32(in);

	for (u32 i = 0; i < count && !in->failed; i++) {
		cursor_skip(in, attr_size);

		u32 id_count = cursor_u32(in);
		const char *name = feature_string(in);

		cursor_take_array(in, id_count, 8);
		if (i < recording->events.count)
			name_event(recording, recording->events.items[i], name);
	}
}

static void parse_groups(struct recording *recording, struct cursor *in)
{
	u64 next_free = 0;

	for (u32 count = cursor_u32(in); count && !in->failed; count--) {
		const char *name = feature_string(in);
		u64 first = cursor_u32(in), size = cursor_u32(in);

		if (!size || first < next_free || first + size > recording->events.count) {
			cursor_fail(in);
			return;
		}

		struct event **members = recording->events.items + first;

		members[0]->group_size = (u32)size;
		members[0]->group_name = strcmp(name, "{anon_group}") ? name : NULL;
		for (u32 i = 1; i < size; i++)
			members[i]->leader = members[0];
		next_free = first + size;
	}
}

static void take_clock_steps(struct recording *recording, const struct attachments *attachments)
{
	vec_for_each(step, &attachments->all)
		if (step->kind == ATTACHMENT_CLOCK_STEP && step->content.size >= sizeof(u64))
			clock_steps_add(
				&recording->clock_steps,
				(struct clock_step){ step->key, load_u64(step->content.data,
									 recording->big_endian) });
}

static void parse_attachments(struct recording *recording, struct cursor *in)
{
	attachments_parse(in, &recording->attachments);
	take_clock_steps(recording, &recording->attachments);
	if (!in->failed && recording->attachments.version != ATTACHMENTS_VERSION)
		warnings_add(
			recording->warnings,
			"%s: carries its kernel symbols and other files in a layout of version "
			"%u; read it with a newer afar",
			recording->path, recording->attachments.version);
}

static void parse_feature(struct recording *recording, enum feature feature, struct cursor *in)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		parse_build_ids(recording, in, true);
		break;
	case FEATURE_HOSTNAME:
		recording->host_name = feature_string(in);
		break;
	case FEATURE_OSRELEASE:
		recording->release = feature_string(in);
		break;
	case FEATURE_VERSION:
		recording->version = feature_string(in);
		break;
	case FEATURE_ARCH:
		recording->arch = feature_string(in);
		break;
	case FEATURE_NRCPUS:
		recording->cpus_available = cursor_u32(in);
		recording->cpus_online = cursor_u32(in);
		break;
	case FEATURE_CMDLINE:
		for (u32 count = cursor_u32(in); count && !in->failed; count--)
			vec_push(&recording->command_line, feature_string(in));
		break;
	case FEATURE_EVENT_DESC:
		parse_event_names(recording, in);
		break;
	case FEATURE_GROUP_DESC:
		parse_groups(recording, in);
		break;
	case FEATURE_SAMPLE_TIME:
		recording->first_sample_time = cursor_u64(in);
		recording->last_sample_time = cursor_u64(in);
		break;
	case FEATURE_CLOCK_DATA:
		recording->clock.present = cursor_u32(in) == 1;
		recording->clock.clock_id = cursor_u32(in);
		recording->clock.wall_ns = cursor_u64(in);
		recording->clock.clock_ns = cursor_u64(in);
		break;
	case FEATURE_AFAR:
		parse_attachments(recording, in);
		break;
	default:
		break;
	}
}

struct error *description_add_feature(struct recording *recording, u64 feature,
				      struct bytes content, u64 offset)
{
	if (feature >= FEATURE_LIMIT || recording->features[feature].data)
		return NULL;
	content.data = arena_copy(&recording->arena, content.data, content.size);
	recording->features[feature] = content;

	struct cursor in = cursor_over(content, recording->big_endian);

	/* Old recorders leave a section empty where they had nothing to say. */
	if (content.size)
		parse_feature(recording, (enum feature)feature, &in);
	if (in.failed)
		return error_at(recording->path, offset, "feature section %" PRIu64 " is malformed",
				feature);
	return NULL;
}

struct error *description_add_event(struct recording *recording, struct bytes attr,
				    struct bytes ids, u64 offset)
{
	struct event *event = ARENA_NEW(&recording->arena, struct event);

	if (recording->events.count == MAX_EVENTS)
		return error_at(recording->path, offset, "more events than the limit of %d",
				MAX_EVENTS);
	event->attr = attr_decode(attr, recording->big_endian);
	if (event->attr.sample_type & ~(u64)SAMPLE_KNOWN_BITS)
		return error_at(recording->path, offset,
				"an event has sample fields that this afar does not know (%#" PRIx64
				")",
				event->attr.sample_type & ~(u64)SAMPLE_KNOWN_BITS);

	AUTO_FREE char *name = attr_name(&event->attr);

	event->index = (u32)recording->events.count;
	event->name = arena_strdup(&recording->arena, name);
	event->layout = attr_layout(&event->attr);
	event->big_endian = recording->big_endian;
	event->leader = event;
	event->group_size = 1;
	for (size_t at = 0; at + 8 <= ids.size; at += 8) {
		vec_push(&event->ids, load_u64(ids.data + at, recording->big_endian));
		map_put(&recording->events_by_id, vec_last(&event->ids), event);
	}
	vec_push(&recording->events, event);
	return NULL;
}

static struct error *add_attr_record(struct recording *recording, struct cursor *in, u64 offset)
{
	struct cursor head = *in;

	cursor_skip(&head, 4);

	u32 size = cursor_u32(&head) ?: ATTR_SMALLEST_SIZE;
	struct bytes attr = cursor_bytes(in, size);

	if (attr.size < ATTR_SMALLEST_SIZE)
		return error_at(recording->path, offset, "an event's attr has the bad size %u",
				size);
	return description_add_event(recording, attr, cursor_bytes(in, cursor_left(in)), offset);
}

/* Without `supplements` other threads may be at work, and only a pipe's reader needs them all. */
static void add_supplement(struct recording *recording, struct bytes content,
			   struct supplements *supplements, u64 offset)
{
	struct cursor in = cursor_over(content, recording->big_endian);
	struct attachments attachments = { 0 };

	if (supplements)
		supplements_add(supplements, &in);
	else
		attachments_parse(&in, &attachments);
	take_clock_steps(recording, &attachments);
	vec_for_each(part, &attachments.all)
		if (recording->attachments.is_live && part->kind != ATTACHMENT_CLOCK_STEP)
			attachments_add_late(&recording->attachments, part);
	vec_free(&attachments.all);
	if (in.failed)
		warnings_add(recording->warnings,
			     "%s: the attachments at offset %#" PRIx64
			     " are malformed, so some names may be missing",
			     recording->path, offset);
}

struct error *description_add_piece(struct recording *recording, const struct record *record,
				    struct supplements *supplements)
{
	struct cursor in =
		cursor_over((struct bytes){ record->bytes, record->size }, recording->big_endian);
	struct buffer *pieces = &recording->feature_pieces;

	cursor_skip(&in, RECORD_HEADER_SIZE);
	if (cursor_u64(&in) != FEATURE_PIECE_MAGIC)
		return NULL;
	cursor_skip(&in, 2);

	u16 feature = cursor_u16(&in), more_follow = cursor_u16(&in);
	struct bytes piece = cursor_bytes(&in, cursor_u16(&in));

	if (in.failed || pieces->size > LARGEST_PIECED_FEATURE)
		return error_at(recording->path, record->offset, "a piece of feature section %u %s",
				feature,
				in.failed ? "is malformed" : "makes it larger than 256 MiB");
	buffer_add(pieces, piece.data, piece.size);
	if (more_follow)
		return NULL;

	struct bytes content = { (const u8 *)buffer_text(pieces), pieces->size };
	struct error *error = NULL;

	if (feature == FEATURE_AFAR && recording->features[feature].data)
		add_supplement(recording, content, supplements, record->offset);
	else if (!recording->is_described)
		error = description_add_feature(recording, feature, content, record->offset);
	buffer_free(pieces);
	return error;
}

struct error *description_replace_attachments(struct recording *recording,
					      const struct supplements *supplements)
{
	CLEANUP(encoder_free) struct encoder section = { .big_endian = recording->big_endian };

	supplements_encode(supplements, &section);
	if (!section.out.size)
		return NULL;
	recording->features[FEATURE_AFAR].data = NULL;
	recording->attachments.all.count = 0;
	return description_add_feature(recording, FEATURE_AFAR, encoder_bytes(&section),
				       recording->data_offset);
}

struct error *description_add_record(struct recording *recording, const struct record *record)
{
	struct cursor whole =
		cursor_over((struct bytes){ record->bytes, record->size }, recording->big_endian);
	struct cursor in = whole;

	cursor_skip(&in, RECORD_HEADER_SIZE);
	switch (record->type) {
	case RECORD_HEADER_ATTR:
		return add_attr_record(recording, &in, record->offset);
	case RECORD_HEADER_TRACING_DATA:
		cursor_seek(&in, load_u16(record->bytes + 6, recording->big_endian));
		return description_add_feature(recording, FEATURE_TRACING_DATA,
					       cursor_bytes(&in, cursor_left(&in)), record->offset);
	case RECORD_HEADER_FEATURE: {
		u64 feature = cursor_u64(&in);

		/* An empty one ends the features, whatever its number. */
		if (!cursor_left(&in))
			return NULL;
		return description_add_feature(recording, feature,
					       cursor_bytes(&in, cursor_left(&in)), record->offset);
	}
	case RECORD_HEADER_EVENT_TYPE:
		return description_add_piece(recording, record, NULL);
	case RECORD_HEADER_BUILD_ID:
		parse_build_ids(recording, &whole, true);
		return NULL;
	case RECORD_EVENT_UPDATE:
		if (cursor_u64(&in) == EVENT_UPDATE_NAME) {
			struct event *event = map_get(&recording->events_by_id, cursor_u64(&in));

			name_event(recording, event, cursor_string(&in));
		}
		return NULL;
	default:
		return NULL;
	}
}

struct error *description_finish(struct recording *recording)
{
	if (!recording->events.count)
		return error_at(recording->path, recording->data_offset, "no event is described");

	struct event **events = recording->events.items;

	recording->is_described = true;
	for (size_t i = 1; i < recording->events.count; i++) {
		if (!events[i]->layout.sample_id ||
		    events[i]->layout.sample_id != events[0]->layout.sample_id ||
		    events[i]->layout.trailer_id != events[0]->layout.trailer_id)
			return error_at(recording->path, recording->data_offset,
					"the records of %s and %s have no id in a common place, so "
					"they cannot be told apart",
					events[0]->name, events[i]->name);
	}
	vec_for_each(event, &recording->events) {
		if ((*event)->attr.branch_sample_type & BRANCH_COUNTERS)
			events[(*event)->leader->index]->has_branch_counters = true;
	}
	vec_for_each(event, &recording->events)
		(*event)->has_branch_counters = (*event)->leader->has_branch_counters;
	return NULL;
}
