/* The task, CPU and time with which each line of `afar script` starts. */
#include "views/script/private.h"

#define COMM_WIDTH 16
#define NARROW_COMM_WIDTH 8
#define ID_WIDTH 7
#define CPU_WIDTH 3
#define MISC_WIDTH 6
#define TIME_WIDTH 12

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

static void print_ids(unsigned shows, const struct sample *sample, struct buffer *out)
{
	buffer_signed(out, shows & SHOW_PID ? sample->pid : sample->tid, ID_WIDTH);
	if (shows & SHOW_PID && shows & SHOW_TID) {
		buffer_char(out, '/');
		buffer_signed(out, sample->tid, -ID_WIDTH);
	}
	buffer_char(out, ' ');
}

void print_task(struct printer *printer, const struct sample *sample)
{
	const struct event_columns *columns = printer->columns;
	struct task_column *column = &printer->task_columns[(u32)sample->tid % TASK_COLUMN_COUNT];
	unsigned layout = columns->shows << 1 | columns->as_chain;

	if (column->comm != sample->comm || column->pid != sample->pid ||
	    column->tid != sample->tid || column->layout != layout) {
		column->comm = sample->comm;
		column->pid = sample->pid;
		column->tid = sample->tid;
		column->layout = layout;
		column->text.size = 0;
		if (columns->shows & SHOW_COMM)
			print_comm(sample->comm, printer->script->options->narrow,
				   columns->as_chain, &column->text);
		if (columns->shows & (SHOW_PID | SHOW_TID))
			print_ids(columns->shows, sample, &column->text);
	}
	buffer_add(printer->out.buffer, column->text.data, column->text.size);
}

void print_cpu(struct printer *printer, const struct sample *sample)
{
	struct buffer *out = printer->out.buffer;
	u32 cpu = sample->cpu;

	if (printer->script->options->narrow) {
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

void print_misc(struct printer *printer, const struct sample *sample)
{
	static const char mode_letters[MISC_CPU_MODE + 1] = {
		[CPU_MODE_KERNEL] = 'K',     [CPU_MODE_USER] = 'U',
		[CPU_MODE_HYPERVISOR] = 'H', [CPU_MODE_GUEST_KERNEL] = 'G',
		[CPU_MODE_GUEST_USER] = 'g',
	};
	struct buffer *out = printer->out.buffer;
	u16 misc = record_misc(&sample->record, sample->event->big_endian);
	size_t start = out->size;

	if (mode_letters[misc & MISC_CPU_MODE])
		buffer_char(out, mode_letters[misc & MISC_CPU_MODE]);
	buffer_string(out, misc_flags(sample->record.type, misc));
	buffer_pad(out, start, -MISC_WIDTH);
}

void print_time_of_day(struct printer *printer, const struct sample *sample)
{
	buffer_time_of_day(printer->out.buffer, &printer->script->clock, sample->time,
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

void print_time(struct printer *printer, const struct sample *sample)
{
	const struct script_options *options = printer->script->options;
	struct buffer *out = printer->out.buffer;
	u64 time = sample->time;
	size_t start = out->size;
	s64 elapsed = 0;

	if (options->relative_time || options->delta_time) {
		elapsed = time_since_reference(printer->script, time);
		time = elapsed < 0 ? -(u64)elapsed : (u64)elapsed;
	}
	/* A record that reached the recorder late is older than the one before it. */
	if (unlikely(elapsed < 0)) {
		buffer_char(out, '-');
		buffer_seconds(out, time, 0);
		buffer_pad(out, start, TIME_WIDTH);
	} else {
		buffer_seconds(out, time, TIME_WIDTH);
	}
	if (options->nanoseconds)
		buffer_zero_padded(out, time % NS_PER_MICROSECOND, 3);
	buffer_string(out, ": ");
}
