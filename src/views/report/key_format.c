#include "views/report/key_format.h"

#include "text/quantity.h"
#include "text/time_text.h"

#define SHARE_WIDTH 8
#define NUMBER_WIDTH 12
#define ADDRESS_WIDTH 18
#define TIME_WIDTH 12
#define PID_WIDTH 7

/* "%#.*x": zero has no prefix. */
static void print_hex(u64 address, int digits, struct buffer *out)
{
	if (address)
		buffer_string(out, "0x");

	size_t start = out->size;

	buffer_hex(out, address, digits);
	for (size_t i = start; out->data[i] == ' '; i++)
		out->data[i] = '0';
}

/* For -v: where the function starts, and a letter for the kind of its DSO. */
static void print_origin(const struct frame_key *frame, struct buffer *out)
{
	static const char letters[] = {
		[DSO_FILE] = 'd',          [DSO_VDSO] = 'd',   [DSO_ANONYMOUS] = '!',
		[DSO_JIT] = 'j',           [DSO_KERNEL] = 'k', [DSO_KERNEL_MODULE] = 'K',
		[DSO_KERNEL_SYMBOL] = 'k',
	};
	size_t start = out->size;

	print_hex(frame->function ? frame->start : frame->offset, 0, out);
	buffer_pad(out, start, -ADDRESS_WIDTH);
	buffer_char(out, ' ');
	buffer_char(out, frame->function ? letters[frame->dso_kind] : (char)'!');
	buffer_char(out, ' ');
}

static void print_function(const struct row_cell *cell, struct buffer *out)
{
	static const char *const modes[MISC_CPU_MODE + 1] = {
		[CPU_MODE_KERNEL] = "[k] ",
		[CPU_MODE_USER] = "[.] ",
		[CPU_MODE_GUEST_KERNEL] = "[g] ",
		[CPU_MODE_GUEST_USER] = "[u] ",
	};
	const struct frame_key *frame = cell->frame;

	if (cell->verbose)
		print_origin(frame, out);
	buffer_string(out, modes[frame->mode & MISC_CPU_MODE] ?: "[H] ");
	if (frame->function)
		buffer_name(out, frame->function, 0);
	else
		print_hex(frame->offset, 16, out);
}

static void print_offset(const struct row_cell *cell, struct buffer *out)
{
	print_function(cell, out);
	if (cell->frame->function) {
		buffer_string(out, "+0x");
		buffer_hex(out, cell->frame->offset - cell->frame->start, 0);
	}
}

static void print_dso(const struct row_cell *cell, struct buffer *out)
{
	buffer_name(out, cell->frame->dso ?: "[unknown]", 0);
}

static void print_size(const struct row_cell *cell, struct buffer *out)
{
	if (cell->frame->size)
		buffer_unsigned(out, cell->frame->size, 0);
	else
		buffer_string(out, "unknown");
}

static void print_line(const struct row_cell *cell, struct buffer *out)
{
	const struct frame_key *frame = cell->frame;

	if (frame->file) {
		buffer_name(out, frame->file, 0);
		buffer_char(out, ':');
		buffer_unsigned(out, frame->line, 0);
	} else if (frame->function) {
		buffer_name(out, frame->function, 0);
		buffer_char(out, '+');
		buffer_unsigned(out, frame->offset - frame->start, 0);
	} else if (frame->dso) {
		buffer_name(out, frame->dso, 0);
		buffer_char(out, '[');
		buffer_hex(out, frame->offset, 0);
		buffer_char(out, ']');
	} else {
		buffer_string(out, "??:0");
	}
}

static void print_file(const struct row_cell *cell, struct buffer *out)
{
	buffer_name(out, cell->frame->file ?: "", 0);
}

static void print_name(const struct row_cell *cell, struct buffer *out)
{
	buffer_name(out, cell->value.name, 0);
}

static void print_id_and_name(s32 id, const char *name, struct buffer *out)
{
	buffer_signed(out, id, PID_WIDTH);
	buffer_char(out, ':');
	buffer_name(out, name, 0);
}

static void print_task(const struct row_cell *cell, struct buffer *out)
{
	print_id_and_name(cell->value.task->tid, cell->value.task->name, out);
}

static void print_process(const struct row_cell *cell, struct buffer *out)
{
	u64 pid = cell->value.number;

	print_id_and_name((s32)pid, map_get(cell->process_names, pid), out);
}

static void print_cpu(const struct row_cell *cell, struct buffer *out)
{
	if (cell->value.number == NO_CPU)
		buffer_string(out, "-001");
	else
		buffer_zero_padded(out, cell->value.number, 3);
}

static void print_time(const struct row_cell *cell, struct buffer *out)
{
	buffer_seconds(out, cell->value.number, 0);
	if (cell->nanoseconds)
		buffer_zero_padded(out, cell->value.number % NS_PER_MICROSECOND, 3);
}

static void print_address(const struct row_cell *cell, struct buffer *out)
{
	print_hex(cell->value.number, 0, out);
}

static void print_number(const struct row_cell *cell, struct buffer *out)
{
	buffer_unsigned(out, cell->value.number, 0);
}

static void print_summed(const struct row_cell *cell, struct buffer *out)
{
	buffer_unsigned(out, cell->value.number * cell->samples, 0);
}

static void print_page_size(const struct row_cell *cell, struct buffer *out)
{
	if (cell->value.number)
		buffer_byte_size(out, cell->value.number, KIB);
	else
		buffer_string(out, "N/A");
}

static void print_cycles(const struct row_cell *cell, struct buffer *out)
{
	if (cell->value.number)
		print_number(cell, out);
	else
		buffer_char(out, '-');
}

static int compare_dsos(const struct frame_key *left, const struct frame_key *right)
{
	return compare_names(left->dso, right->dso);
}

/* perf lists the files of branches from Z to A, and their functions by address. */
static int compare_branch_dsos(const struct frame_key *left, const struct frame_key *right)
{
	return compare_names(right->dso, left->dso);
}

static int compare_branch_functions(const struct frame_key *left, const struct frame_key *right)
{
	if (left->function && right->function && left->start != right->start)
		return COMPARE(left->start, right->start);
	return frame_key_compare_functions(left, right);
}

static int compare_sizes(const struct frame_key *left, const struct frame_key *right)
{
	return COMPARE(right->size, left->size);
}

static int compare_files(const struct frame_key *left, const struct frame_key *right)
{
	return compare_names(left->file, right->file);
}

static int compare_texts(union stack_label left, union stack_label right)
{
	return strcmp(left.name, right.name);
}

static int compare_versions(union stack_label left, union stack_label right)
{
	return strverscmp(left.name, right.name);
}

static int compare_tasks(union stack_label left, union stack_label right)
{
	return COMPARE(left.task->tid, right.task->tid)
		       ?: COMPARE(left.task->index, right.task->index);
}

static int compare_signed(union stack_label left, union stack_label right)
{
	return COMPARE((s64)left.number, (s64)right.number);
}

const struct key_format as_share = { .least_width = SHARE_WIDTH };
const struct key_format as_total = { .least_width = NUMBER_WIDTH };

const struct key_format as_dso = { print_dso, .facets = FACET_DSO, .compare_frames = compare_dsos };
const struct key_format as_branch_dso = { print_dso, .facets = FACET_DSO,
					  .compare_frames = compare_branch_dsos };
const struct key_format as_function = { print_function, CELL_RAGGED, .facets = FACET_FUNCTION,
					.compare_frames = frame_key_compare_functions };
const struct key_format as_branch_function = { print_function, CELL_RAGGED,
					       .facets = FACET_FUNCTION,
					       .compare_frames = compare_branch_functions };
const struct key_format as_offset = { print_offset, CELL_RAGGED, .facets = FACET_OFFSET,
				      .compare_frames = frame_key_compare_offsets };
const struct key_format as_size = { print_size, CELL_RIGHT, .facets = FACET_SIZE,
				    .compare_frames = compare_sizes };
const struct key_format as_line = { print_line, CELL_RAGGED, .facets = FACET_LINE_OR_OFFSET,
				    .compare_frames = frame_key_compare_lines };
const struct key_format as_file = { print_file, CELL_RAGGED, .facets = FACET_FILE,
				    .compare_frames = compare_files };

const struct key_format as_name = { print_name, CELL_LEFT, LABEL_NAME, .compare = compare_texts };
const struct key_format as_comm = { print_name, CELL_LEFT, LABEL_COMM, .compare = compare_texts };
const struct key_format as_trace = { print_name, CELL_RAGGED, LABEL_NAME,
				     .compare = compare_texts };
const struct key_format as_trace_field = { print_name, CELL_RIGHT, LABEL_NAME,
					   .compare = compare_versions };
const struct key_format as_task = { print_task, CELL_LEFT, LABEL_TASK, .compare = compare_tasks };

const struct key_format as_process = { print_process };
const struct key_format as_cpu = { print_cpu };
const struct key_format as_time = { print_time, CELL_RAGGED, .least_width = TIME_WIDTH };
const struct key_format as_address = { print_address, .compare = compare_signed,
				       .least_width = ADDRESS_WIDTH };
const struct key_format as_number = { print_number, .least_width = NUMBER_WIDTH };
const struct key_format as_summed = { print_summed, .least_width = NUMBER_WIDTH };
const struct key_format as_page_size = { print_page_size };
const struct key_format as_cycles = { print_cycles };
