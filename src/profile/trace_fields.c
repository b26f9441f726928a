#include "profile/trace_fields.h"

#include <ctype.h>

#define STATE_LABEL "prev_state="
/* The lowest bits have meant the same in every kernel. */
#define STATE_SLEEPING 1
#define STATE_BLOCKED 2
#define STATE_OTHERS 0xfc

struct number_field number_field_named(const struct trace_format *format, const char *name)
{
	const struct trace_field *field = trace_format_field(format, name);

	if (!field || !is_integer_size(field->size))
		return (struct number_field){ 0 };
	return (struct number_field){ field->offset,
				      { (u8)field->size, field->is_signed },
				      format->big_endian };
}

const struct trace_format *profile_tracepoint_named(const struct profile *profile,
						    const struct event *event, const char *system,
						    const char *name)
{
	const struct trace_format *format = profile_trace_format(profile, event);

	if (!format || !(event->attr.sample_type & SAMPLE_RAW))
		return NULL;
	return !strcmp(format->system, system) && !strcmp(format->name, name) ? format : NULL;
}

struct state_letters state_letters_of(const struct trace_format *sched_switch)
{
	return (struct state_letters){ sched_switch,
				       number_field_named(sched_switch, "prev_state") };
}

/* The print format knows the letters. It gets the state alone, so that no name can pose as one. */
static char printed_letter(const struct state_letters *letters, struct bytes raw)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	AUTO_FREE u8 *alone = xcalloc(raw.size + 1, 1);
	size_t offset = letters->field.offset, size = letters->field.type.size;

	if (offset + size <= raw.size && size)
		memcpy(alone + offset, raw.data + offset, size);
	trace_format_print(letters->format, (struct bytes){ alone, raw.size }, NULL, &text);

	const char *state = strstr(buffer_text(&text), STATE_LABEL);

	if (!state || !isalpha((u8) * (state += strlen(STATE_LABEL))))
		return 0;
	/* Before Linux 4.14, idle was "D" with the flag "N", and dead was "x". */
	if (*state == 'D' && memchr(state, 'N', strcspn(state, " ")))
		return 'I';
	return *state == 'x' ? 'X' : *state;
}

static char plain_letter(u64 value)
{
	if (value & STATE_BLOCKED)
		return 'D';
	return value & (STATE_SLEEPING | STATE_OTHERS) ? 'S' : 'R';
}

char state_letter_read(struct state_letters *letters, struct bytes raw)
{
	u64 value = number_field_read(&letters->field, raw);

	for (unsigned i = 0; i < letters->count; i++) {
		if (letters->known[i].value == value)
			return letters->known[i].letter;
	}

	char letter = printed_letter(letters, raw) ?: plain_letter(value);
	unsigned slot = MIN(letters->count, ARRAY_SIZE(letters->known) - 1);

	letters->known[slot].value = value;
	letters->known[slot].letter = letter;
	letters->count = slot + 1;
	return letter;
}

struct error *event_check_pairable(const struct event *event)
{
	const u64 needed = SAMPLE_TID | SAMPLE_TIME;

	if (event->attr.flags & ATTR_FREQ || event->attr.sample_period > 1)
		return error_new(
			"%s was sampled, so starts and ends cannot be paired; record it with -c 1",
			event->name);
	if ((event->attr.sample_type & needed) != needed)
		return error_new("%s was recorded without threads or times", event->name);
	return NULL;
}
