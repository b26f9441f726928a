#include "views/script/private.h"

#define COMM_WIDTH 16
#define NARROW_COMM_WIDTH 8
#define ID_WIDTH 7
#define CPU_WIDTH 3
#define MISC_WIDTH 6
#define SECONDS_WIDTH 5

#define TASK_FIELDS (FIELD_COMM | FIELD_PID | FIELD_TID)

static void print_comm(const char *comm, bool narrow, bool as_chain, struct buffer *out)
{
	size_t start = out->size;

	buffer_untrusted(out, comm, narrow ? strnlen(comm, NARROW_COMM_WIDTH) : strlen(comm));
	if (narrow)
		buffer_pad(out, start, NARROW_COMM_WIDTH);
	else if (!as_chain)
		buffer_pad(out, start, COMM_WIDTH);
	buffer_char(out, ' ');
}

static void print_ids(u32 fields, const struct sample *sample, struct buffer *out)
{
	buffer_signed(out, fields & FIELD_PID ? sample->pid : sample->tid, ID_WIDTH);
	if (fields & FIELD_PID && fields & FIELD_TID) {
		buffer_char(out, '/');
		buffer_signed(out, sample->tid, -ID_WIDTH);
	}
	buffer_char(out, ' ');
}

static void print_task(struct printer *printer, const struct event_columns *format,
		       const struct sample *sample)
{
	struct task_column *column = &printer->task_columns[(u32)sample->tid % TASK_COLUMN_COUNT];
	u32 layout = (format->fields & TASK_FIELDS) | (format->as_chain ? FIELD_IP : 0);

	if (column->comm != sample->comm || column->pid != sample->pid ||
	    column->tid != sample->tid || column->layout != layout) {
		column->comm = sample->comm;
		column->pid = sample->pid;
		column->tid = sample->tid;
		column->layout = layout;
		column->text.size = 0;
		if (layout & FIELD_COMM)
			print_comm(sample->comm, printer->script->options->narrow, format->as_chain,
				   &column->text);
		if (layout & (FIELD_PID | FIELD_TID))
			print_ids(layout, sample, &column->text);
	}
	buffer_add(printer->out.buffer, column->text.data, column->text.size);
}

static void print_cpu(u32 cpu, bool narrow, struct buffer *out)
{
	if (narrow) {
		buffer_signed(out, (s32)cpu, CPU_WIDTH);
		buffer_char(out, ' ');
	} else if (cpu == NO_CPU) {
		buffer_string(out, "[-01] ");
	} else {
		buffer_char(out, '[');
		buffer_zero_padded(out, cpu, CPU_WIDTH);
		buffer_string(out, "] ");
	}
}

static const char *misc_flags(enum record_type type, u16 misc)
{
	switch (type) {
	case RECORD_MMAP:
	case RECORD_MMAP2:
		return misc & MISC_MMAP_DATA ? "M" : "";
	case RECORD_COMM:
		return misc & MISC_COMM_EXEC ? "E" : "";
	case RECORD_SWITCH:
	case RECORD_SWITCH_CPU_WIDE:
		if (!(misc & MISC_SWITCH_OUT))
			return "";
		return misc & MISC_SWITCH_OUT_PREEMPT ? "Sp" : "S";
	default:
		return "";
	}
}

static void print_misc(const struct sample *sample, struct buffer *out)
{
	static const char mode_letters[MISC_CPU_MODE + 1] = {
		[CPU_MODE_KERNEL] = 'K',     [CPU_MODE_USER] = 'U',
		[CPU_MODE_HYPERVISOR] = 'H', [CPU_MODE_GUEST_KERNEL] = 'G',
		[CPU_MODE_GUEST_USER] = 'g',
	};
	u16 misc = record_misc(&sample->record, sample->event->big_endian);
	size_t start = out->size;

	if (mode_letters[misc & MISC_CPU_MODE])
		buffer_char(out, mode_letters[misc & MISC_CPU_MODE]);
	buffer_string(out, misc_flags(sample->record.type, misc));
	buffer_pad(out, start, -MISC_WIDTH);
}

static void print_fraction(u64 time, bool nanoseconds, struct buffer *out)
{
	u32 fraction = (u32)(time % NS_PER_SECOND);

	buffer_char(out, '.');
	if (nanoseconds)
		buffer_zero_padded(out, fraction, 9);
	else
		buffer_zero_padded(out, fraction / NS_PER_MICROSECOND, 6);
}

static void print_time_of_day(struct printer *printer, u64 time)
{
	buffer_time_of_day(printer->out.buffer, &printer->script->clock, time,
			   printer->script->options->nanoseconds, &printer->calendar);
	buffer_char(printer->out.buffer, ' ');
}

/* Records that the recorder made up have no time, so nothing counts from them. */
static s64 time_since_reference(struct script *script, u64 time)
{
	struct previous_times *history = &script->history;

	if (!time)
		return 0;

	u64 elapsed = history->has_reference_time ? time - history->reference_time : 0;

	if (!history->has_reference_time || script->options->delta_time)
		history->reference_time = time;
	history->has_reference_time = true;
	return (s64)elapsed;
}

static void print_time(struct script *script, u64 time, struct buffer *out)
{
	const struct script_options *options = script->options;
	size_t start = out->size;
	s64 elapsed = 0;

	if (options->relative_time || options->delta_time) {
		elapsed = time_since_reference(script, time);
		time = elapsed < 0 ? -(u64)elapsed : (u64)elapsed;
	}
	/* A record that reached the recorder late is older than the one before it. */
	if (unlikely(elapsed < 0)) {
		buffer_char(out, '-');
		buffer_unsigned(out, time / NS_PER_SECOND, 0);
		buffer_pad(out, start, SECONDS_WIDTH);
	} else {
		buffer_unsigned(out, time / NS_PER_SECOND, SECONDS_WIDTH);
	}
	print_fraction(time, options->nanoseconds, out);
	buffer_string(out, ": ");
}

void print_heading(struct printer *printer, const struct event_columns *format,
		   const struct sample *sample)
{
	struct buffer *out = printer->out.buffer;

	if (format->fields & TASK_FIELDS)
		print_task(printer, format, sample);
	if (format->fields & FIELD_CPU)
		print_cpu(sample->cpu, printer->script->options->narrow, out);
	if (format->fields & FIELD_MISC)
		print_misc(sample, out);
	if (format->fields & FIELD_TIME_OF_DAY)
		print_time_of_day(printer, sample->time);
	if (format->fields & FIELD_TIME)
		print_time(printer->script, sample->time, out);
}
