#include "views/script/fields.h"

#include "base/built_with.h"
#include "views/dump/memory_access.h"
#include "views/script/private.h"

#define SOFTWARE_PAGE_FAULTS 2
#define SOFTWARE_MINOR_FAULTS 5
#define SOFTWARE_MAJOR_FAULTS 6

#define NUMBER_WIDTH 16
#define PERIOD_WIDTH 10

const struct sample_fields *decoded_fields(struct printer *printer, const struct sample *sample)
{
	if (printer->decoded != sample)
		sample_all_fields(sample, printer->script->profile->recording, &printer->values);
	printer->decoded = sample;
	return &printer->values;
}

static struct error *prepare_time_of_day(struct script *script,
					 struct event_columns *columns UNUSED)
{
	const struct profile *profile = script->profile;

	TRY(error_wrap(
		wall_clock_of(profile->recording, profile->options.filter.utc, &script->clock),
		"cannot print 'tod'"));
	wall_clock_warn_of_zone(&script->clock, profile->recording);
	return NULL;
}

static void print_period(struct printer *printer, const struct sample *sample)
{
	buffer_unsigned(printer->out.buffer, sample->period, PERIOD_WIDTH);
	buffer_char(printer->out.buffer, ' ');
}

static struct error *prepare_event(struct script *script, struct event_columns *columns)
{
	buffer_name(&columns->name_column, columns->event->name, script->name_width);
	buffer_string(&columns->name_column, ": ");
	return NULL;
}

static void print_event(struct printer *printer, const struct sample *sample UNUSED)
{
	const struct buffer *name = &printer->columns->name_column;

	buffer_add(printer->out.buffer, name->data, name->size);
}

static struct error *prepare_trace(struct script *script, struct event_columns *columns)
{
	columns->trace = profile_trace_format(script->profile, columns->event);
	if (!columns->trace)
		warnings_add(
			script->profile->warnings,
			"%s: holds no format for the tracepoint '%s', so its fields are not shown",
			script->profile->recording->path, columns->event->name);
	return NULL;
}

static void print_trace(struct printer *printer, const struct sample *sample)
{
	const struct trace_format *format = printer->columns->trace;
	struct buffer *out = printer->out.buffer;

	if (!format)
		return;
	if (BUILT_WITH(desk_flags)) {
		trace_cache_print(&printer->traces, format, printer->batch, sample, out);
		return;
	}

	struct kernel_address_symbolizer symbolizer =
		batch_kernel_symbolizer(printer->batch, sample);

	trace_format_print(format, sample->raw, &symbolizer, out);
}

static bool is_page_fault(const struct event_attr *attr)
{
	return attr->type == EVENT_SOFTWARE &&
	       (attr->config == SOFTWARE_PAGE_FAULTS || attr->config == SOFTWARE_MINOR_FAULTS ||
		attr->config == SOFTWARE_MAJOR_FAULTS);
}

static struct error *prepare_data_address(struct script *script, struct event_columns *columns)
{
	if (columns->shows & SHOW_SYMBOL)
		script->pass.needs |= NEED_SYMBOLS;
	return NULL;
}

static void print_data_address(struct printer *printer, const struct sample *sample)
{
	struct buffer *out = printer->out.buffer;
	u64 address = decoded_fields(printer, sample)->address;
	unsigned shows = printer->columns->shows;

	buffer_hex(out, address, ADDRESS_WIDTH);
	if (!is_page_fault(&sample->event->attr) || !(shows & (SHOW_SYMBOL | SHOW_DSO)))
		return;

	const struct location *location = batch_locate(printer->batch, sample, address).location;

	if (shows & SHOW_SYMBOL) {
		buffer_char(out, ' ');
		print_symbol(location, shows & SHOW_SYMBOL_OFFSET, out);
	}
	print_dso(location, shows, out);
}

/* The column is as wide as its widest text so far. */
static void print_source(struct printer *printer, const struct sample *sample)
{
	struct buffer *out = printer->out.buffer;
	u64 source = decoded_fields(printer, sample)->data_source;
	size_t start = out->size, *width = &printer->script->history.data_source_width;

	buffer_hex(out, source, NUMBER_WIDTH);
	buffer_char(out, ' ');
	print_data_source(source, out);
	*width = MAX(*width, out->size - start);
	buffer_pad(out, start, -(int)*width);
}

static void print_cgroup(struct printer *printer, const struct sample *sample)
{
	const char *path = map_get(&printer->script->history.cgroup_paths,
				   decoded_fields(printer, sample)->cgroup);

	buffer_char(printer->out.buffer, ' ');
	buffer_name(printer->out.buffer, path ?: "unknown", 0);
}

/* Events that print frames alike share a style, so that each text is made once. */
static struct error *prepare_ip(struct script *script, struct event_columns *columns)
{
	columns->as_chain = columns->has_stacks;
	vec_for_each(style, &script->styles)
		if (frame_style_suits(*style, columns->shows, columns->as_chain))
			columns->frames = *style;
	if (!columns->frames) {
		columns->frames = frame_style_new(script->profile, script->options, columns->shows,
						  columns->as_chain);
		vec_push(&script->styles, columns->frames);
	}
	script->pass.needs |= frame_style_needs(columns->frames);
	return NULL;
}

static void print_ip(struct printer *printer, const struct sample *sample)
{
	const struct event_columns *columns = printer->columns;
	const struct frame *frames = &sample->ip;
	size_t count = 1;

	if (columns->as_chain) {
		buffer_char(printer->out.buffer, '\n');
		frames = sample->frames;
		count = printer->script->options->max_stack ? sample->frame_count : 0;
	}
	print_frames(columns->frames, printer->batch->worker, frames, count, &printer->out);
}

static u64 member_value(struct printer *printer, const struct sample *sample)
{
	return sample_member(decoded_fields(printer, sample), printer->field->member);
}

static void print_decimal(struct printer *printer, const struct sample *sample)
{
	buffer_unsigned(printer->out.buffer, member_value(printer, sample), NUMBER_WIDTH);
}

static void print_hex(struct printer *printer, const struct sample *sample)
{
	buffer_hex(printer->out.buffer, member_value(printer, sample), NUMBER_WIDTH);
}

static void print_size(struct printer *printer, const struct sample *sample)
{
	buffer_char(printer->out.buffer, ' ');
	print_page_size(member_value(printer, sample), printer->out.buffer);
}

const struct script_field script_fields[] = {
	{ "comm", print_task, FOR_ALL, .shows = SHOW_COMM, .is_heading = true },
	{ "pid", print_task, 0, SAMPLE_TID, .shows = SHOW_PID, .is_heading = true },
	{ "tid", print_task, FOR_ALL, SAMPLE_TID, .shows = SHOW_TID, .is_heading = true },
	{ "cpu", print_cpu, FOR_ALL, SAMPLE_CPU, "--sample-cpu", .is_heading = true },
	{ "misc", print_misc, .is_heading = true },
	{ "tod", print_time_of_day, 0, SAMPLE_TIME, "-T", .is_heading = true,
	  .prepare = prepare_time_of_day },
	{ "time", print_time, FOR_ALL, SAMPLE_TIME, "-T", .is_heading = true },
	{ "period", print_period, FOR_COUNTERS },
	{ "event", print_event, FOR_ALL, .prepare = prepare_event },
	{ "flags", print_flags },
	{ "trace", print_trace, FOR_ALL, SAMPLE_RAW, "-R", .only_for = FOR_TRACEPOINTS,
	  .prepare = prepare_trace },
	{ "addr", print_data_address, FOR_RAW, SAMPLE_ADDR, "-d", .prepare = prepare_data_address },
	{ "data_src", print_source, FOR_RAW, SAMPLE_DATA_SRC, "-d", .is_sequential = true },
	{ "weight", print_decimal, FOR_RAW, SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT, "-W",
	  SAMPLE_MEMBER(weight) },
	{ "ins_lat", print_decimal, FOR_RAW, SAMPLE_WEIGHT_STRUCT, "-W",
	  SAMPLE_MEMBER(instruction_latency) },
	{ "retire_lat", print_decimal, FOR_RAW, SAMPLE_WEIGHT_STRUCT, "-W",
	  SAMPLE_MEMBER(retire_latency) },
	{ "cgroup", print_cgroup, 0, SAMPLE_CGROUP, "--all-cgroups", .needs = NEED_RECORDS,
	  .is_sequential = true },
	{ "ip", print_ip, FOR_COUNTERS | FOR_STACKS, SAMPLE_IP, .prepare = prepare_ip },
	{ "sym", NULL, FOR_COUNTERS | FOR_STACKS, .shows = SHOW_SYMBOL },
	{ "symoff", NULL, FOR_COUNTERS | FOR_STACKS, .shows = SHOW_SYMBOL_OFFSET,
	  .companion = "sym" },
	{ "dso", NULL, FOR_COUNTERS | FOR_STACKS, .shows = SHOW_DSO },
	{ "dsoff", .shows = SHOW_DSO | SHOW_DSO_OFFSET },
	{ "srcline", .shows = SHOW_SOURCE_LINE, .companion = "ip" },
	{ "iregs", print_interrupt_registers, 0, SAMPLE_REGS_INTR, "--intr-regs" },
	{ "uregs", print_user_registers, 0, SAMPLE_REGS_USER, "--user-regs" },
	{ "brstack", print_branches, .shows = SHOW_BRANCH_ADDRESSES },
	{ "brstacksym", print_branches, .shows = SHOW_BRANCH_SYMBOLS, .needs = NEED_SYMBOLS },
	{ "brstackoff", print_branches },
	{ "bpf-output", print_bpf_output, FOR_ALL, .only_for = FOR_SOFTWARE },
	{ "insnlen", print_instruction_length, 0, SAMPLE_IP },
	{ "insn", print_sampled_instruction, 0, SAMPLE_IP },
	{ "brstackinsn", print_branch_instructions, 0, SAMPLE_BRANCH_STACK, "-b",
	  .needs = NEED_SYMBOLS, .prepare = prepare_branch_instructions },
	{ "phys_addr", print_hex, FOR_RAW, SAMPLE_PHYS_ADDR, "--phys-data",
	  SAMPLE_MEMBER(physical_address) },
	{ "data_page_size", print_size, FOR_RAW, SAMPLE_DATA_PAGE_SIZE, "--data-page-size",
	  SAMPLE_MEMBER(data_page_size) },
	{ "code_page_size", print_size, FOR_RAW, SAMPLE_CODE_PAGE_SIZE, "--code-page-size",
	  SAMPLE_MEMBER(code_page_size) },
	/* Last, since a build without it has the table's end here. */
	{ BUILT_WITH(desk_flags) ? "srccode" : NULL,
	  BUILT_WITH(desk_flags) ? print_source_code : NULL, 0, SAMPLE_IP, .needs = NEED_LINES,
	  .is_sequential = true, .prepare = BUILT_WITH(desk_flags) ? prepare_source_code : NULL },
	{ 0 },
};
