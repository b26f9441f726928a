#include "views/trace/listing.h"

#include "perfdata/record.h"

#define CALL_WIDTH 70
#define NO_DURATION "(         ): "

static ALWAYS_INLINE void print_milliseconds(u64 nanoseconds, int whole_width, struct buffer *out)
{
	u64 microseconds = nanoseconds / 1000 + (nanoseconds % 1000 >= 500);
	unsigned fraction = (unsigned)(microseconds % 1000);

	/* Most calls are this short. */
	if (microseconds < 1000 && whole_width == 2)
		buffer_add(out, " 0", 2);
	else
		buffer_unsigned(out, microseconds / 1000, whole_width);

	char *digits = buffer_room(out, 4);

	out->size += 4;
	digits[0] = '.';
	digits[1] = (char)('0' + fraction / 100);
	digits[2] = (char)('0' + fraction / 10 % 10);
	digits[3] = (char)('0' + fraction % 10);
}

/* The text of the last line's thread, which the next one often has too. */
struct thread_text {
	const char *name;
	s32 tid;
	struct buffer text;
};

/* Likewise of the last failure. */
struct failure_text {
	const constant_list *errors;
	s64 result;
	struct buffer text;
};

struct line_printer {
	const struct trace_options *options;
	u64 origin;
	struct thread_text thread;
	struct failure_text failure;
	struct buffer *out;
};

static void print_thread(struct line_printer *printer, const struct trace_line *line)
{
	struct thread_text *thread = &printer->thread;

	if (!thread->text.size || thread->tid != line->tid || thread->name != line->thread_name) {
		thread->text.size = 0;
		thread->tid = line->tid;
		thread->name = line->thread_name;
		if (!printer->options->no_names && line->thread_name)
			buffer_name(&thread->text, line->thread_name, 0);
		else if (!printer->options->no_names)
			buffer_printf(&thread->text, ":%d", line->tid);
		if (!printer->options->no_names)
			buffer_char(&thread->text, '/');
		buffer_signed(&thread->text, line->tid, 0);
		buffer_char(&thread->text, ' ');
	}
	buffer_add(printer->out, thread->text.data, thread->text.size);
}

static void print_heading(struct line_printer *printer, const struct trace_line *line,
			  enum trace_line_kind kind)
{
	const struct trace_options *options = printer->options;
	struct buffer *out = printer->out;

	if (kind == LINE_CONTINUED || kind == LINE_INHERITED)
		buffer_string(out, "         ?");
	else
		print_milliseconds(line->time - MIN(line->time, printer->origin), 6, out);
	if (options->shows_cpu && line->cpu != NO_CPU)
		buffer_printf(out, " [%03" PRIu32 "]", line->cpu);
	if (line->is_timed) {
		buffer_string(out, " (");
		print_milliseconds(line->end - line->time, 2, out);
		buffer_string(out, " ms): ");
	} else {
		buffer_string(out, options->no_calls && kind == LINE_EVENT ? " " : " " NO_DURATION);
	}
	if (!options->no_threads)
		print_thread(printer, line);
}

static void print_result(struct line_printer *printer, const struct syscall *call)
{
	struct failure_text *last = &printer->failure;

	if (!syscall_has_failed(call)) {
		syscall_print_result(call, printer->out);
		return;
	}
	if (last->errors != call->type->errors || last->result != call->result) {
		last->errors = call->type->errors;
		last->result = call->result;
		last->text.size = 0;
		syscall_print_result(call, &last->text);
	}
	buffer_add(printer->out, last->text.data, last->text.size);
}

static void print_call(struct line_printer *printer, const struct trace_line *line,
		       enum trace_line_kind kind)
{
	struct syscall call = { line->type, .result = line->result,
				.texts = { (const u8 *)(line + 1), line->texts_size } };
	struct buffer *out = printer->out;

	memcpy(call.registers, line->registers, sizeof(call.registers));
	print_heading(printer, line, kind);

	size_t start = out->size;

	if (kind == LINE_CALL || kind == LINE_ENTRY)
		syscall_print(&call, out);
	else
		buffer_printf(out, " ... [continued]: %s())", line->type->name);
	/* A store of fixed size needs no call. */
	memset(buffer_room(out, CALL_WIDTH), ' ', CALL_WIDTH);
	out->size = MAX(out->size, start + CALL_WIDTH - 1);
	if (kind == LINE_ENTRY) {
		buffer_string(out, line->type->role == ROLE_NEVER_RETURNS ? " = ?" : " ...");
	} else {
		buffer_string(out, " = ");
		print_result(printer, &call);
	}
	buffer_char(out, '\n');
}

static void print_line(struct line_printer *printer, const struct trace_line *line)
{
	if (!line->type) {
		print_heading(printer, line, line->kind);
	} else if (line->is_timed || (line->kind != LINE_CALL && line->kind != LINE_RETURN)) {
		print_call(printer, line, line->kind);
	} else {
		/* The return may be that of a later call, whose entry was lost. */
		if (line->kind == LINE_CALL)
			print_call(printer, line, LINE_ENTRY);
		print_call(printer, line, LINE_CONTINUED);
	}
	buffer_add(printer->out, (const char *)(line + 1) + line->texts_size, line->tail_size);
}

void listing_print(const struct trace_options *options, u64 origin, struct bytes lines,
		   struct buffer *out)
{
	struct line_printer printer = { options, options->full_time ? 0 : origin, .out = out };

	for (size_t at = 0; at < lines.size;) {
		const struct trace_line *line = (const void *)(lines.data + at);

		print_line(&printer, line);
		at += line->size;
	}
	buffer_free(&printer.thread.text);
	buffer_free(&printer.failure.text);
}
