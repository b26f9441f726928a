/* The fields that few recordings have: data addresses, weights, registers and branches. */
#include "views/dump/memory_access.h"
#include "views/script/private.h"

#define SOFTWARE_PAGE_FAULTS 2
#define SOFTWARE_MINOR_FAULTS 5
#define SOFTWARE_MAJOR_FAULTS 6

#define NUMBER_WIDTH 16
#define REGISTER_NAME_WIDTH 5
#define BRANCH_TYPE_EXTENDED 15
#define BPF_BYTES_PER_LINE 8

static bool is_page_fault(const struct event_attr *attr)
{
	return attr->type == EVENT_SOFTWARE &&
	       (attr->config == SOFTWARE_PAGE_FAULTS || attr->config == SOFTWARE_MINOR_FAULTS ||
		attr->config == SOFTWARE_MAJOR_FAULTS);
}

static void print_data_address(struct printer *printer, u32 fields, const struct sample *sample,
			       u64 address)
{
	struct buffer *out = printer->out.buffer;

	buffer_hex(out, address, ADDRESS_WIDTH);
	if (!is_page_fault(&sample->event->attr) || !(fields & (FIELD_SYMBOL | FIELD_DSO)))
		return;

	const struct location *location = batch_locate(printer->batch, sample, address).location;

	if (fields & FIELD_SYMBOL) {
		buffer_char(out, ' ');
		print_symbol(location, fields & FIELD_SYMBOL_OFFSET, out);
	}
	print_dso(location, fields, out);
}

/* The column is as wide as its widest text so far. */
static void print_data_source_column(struct previous_times *history, u64 source, struct buffer *out)
{
	size_t start = out->size;

	buffer_hex(out, source, NUMBER_WIDTH);
	buffer_char(out, ' ');
	print_data_source(source, out);
	history->data_source_width = MAX(history->data_source_width, out->size - start);
	buffer_pad(out, start, -(int)history->data_source_width);
}

static void print_weights(u32 fields, const struct event *event, u64 weight, struct buffer *out)
{
	bool has_parts = event->attr.sample_type & SAMPLE_WEIGHT_STRUCT;

	if (fields & FIELD_WEIGHT)
		buffer_unsigned(out, has_parts ? (u32)weight : weight, NUMBER_WIDTH);
	if (fields & FIELD_INSTRUCTION_LATENCY)
		buffer_unsigned(out, (u16)(weight >> 32), NUMBER_WIDTH);
	if (fields & FIELD_RETIRE_LATENCY)
		buffer_unsigned(out, weight >> 48, NUMBER_WIDTH);
}

/* The event whose attr gives the layout of the sample's record. */
static const struct event *record_event(const struct script *script, const struct sample *sample)
{
	return script->profile->recording->events.items[sample->record.event];
}

void remember_cgroup(struct script *script, const struct sample *sample)
{
	struct cursor body = record_body(&sample->record, record_event(script, sample));
	u64 id = cursor_u64(&body);
	const char *path = cursor_string(&body);

	if (!body.failed)
		map_put(&script->history.cgroup_paths, id,
			arena_strdup(&script->history.arena, path));
}

void print_early_details(struct printer *printer, u32 fields, const struct sample *sample)
{
	struct script *script = printer->script;
	struct buffer *out = printer->out.buffer;
	struct sample_fields values;

	sample_all_fields(sample, script->profile->recording, &values);
	if (fields & FIELD_ADDRESS)
		print_data_address(printer, fields, sample, values.address);
	if (fields & FIELD_DATA_SOURCE)
		print_data_source_column(&script->history, values.data_source, out);
	print_weights(fields, record_event(script, sample), values.weight, out);
	if (fields & FIELD_CGROUP) {
		const char *path = map_get(&script->history.cgroup_paths, values.cgroup);

		buffer_char(out, ' ');
		buffer_name(out, path ? path : "unknown", 0);
	}
}

static void print_registers(const struct profile *profile, const struct registers *registers,
			    struct buffer *out)
{
	const struct arch *arch = profile->origin.arch;

	if (registers->abi == REGISTERS_NONE)
		return;
	buffer_string(out, " ABI:");
	buffer_unsigned(out, registers->abi, 0);
	buffer_char(out, ' ');
	for (u64 mask = registers->mask; mask; mask &= mask - 1) {
		unsigned index = (unsigned)__builtin_ctzll(mask);
		bool is_named = arch && index < arch->register_count && arch->register_names[index];
		u64 value = 0;

		registers_get(registers, index, profile->recording->big_endian, &value);
		buffer_name(out, is_named ? arch->register_names[index] : "unknown",
			    REGISTER_NAME_WIDTH);
		buffer_string(out, ":0x");
		buffer_hex(out, value, 0);
		buffer_char(out, ' ');
	}
}

static const char *branch_type_name(const struct branch *branch)
{
	static const char *const types[BRANCH_TYPE_EXTENDED] = {
		"",       "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",   "SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const extended_types[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",     "ARCH_4",     "ARCH_5",
	};

	if (branch->type < BRANCH_TYPE_EXTENDED)
		return types[branch->type];
	return branch->new_type < ARRAY_SIZE(extended_types) ? extended_types[branch->new_type]
							     : "";
}

static void print_branch_flags(const struct branch *branch, struct buffer *out)
{
	static const char *const speculations[] = { "-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						    "SPEC_CORRECT_PATH" };

	if (branch->predicted)
		buffer_string(out, "/P");
	else
		buffer_string(out, branch->mispredicted ? "/M" : "/-");
	buffer_string(out, branch->in_transaction ? "/X" : "/-");
	buffer_string(out, branch->aborted ? "/A/" : "/-/");
	buffer_unsigned(out, branch->cycles, 0);
	buffer_char(out, '/');
	buffer_string(out, branch_type_name(branch));
	buffer_char(out, '/');
	buffer_string(out, speculations[branch->speculation % ARRAY_SIZE(speculations)]);
	buffer_char(out, ' ');
}

/* `form` is one of BRANCH_DETAILS. */
static void print_branch_end(struct printer *printer, u32 fields, u32 form,
			     const struct sample *sample, u64 address)
{
	struct buffer *out = printer->out.buffer;

	if (form == FIELD_BRANCHES && !(fields & FIELD_DSO)) {
		buffer_string(out, "0x");
		buffer_hex(out, address, 0);
		return;
	}

	const struct location *location = batch_locate(printer->batch, sample, address).location;

	if (form == FIELD_BRANCH_SYMBOLS) {
		print_symbol(location, true, out);
	} else {
		bool as_offset = form == FIELD_BRANCH_OFFSETS && location->dso;

		buffer_string(out, "0x");
		buffer_hex(out, as_offset ? offset_in_dso(location) : address, 0);
	}
	print_dso(location, fields, out);
}

static void print_branches(struct printer *printer, u32 fields, const struct sample *sample,
			   const struct sample_fields *values)
{
	const struct event *event = record_event(printer->script, sample);
	struct buffer *out = printer->out.buffer;
	u32 forms = fields & BRANCH_DETAILS;
	u32 form = forms & -forms; /* of several, perf prints the first */

	for (u64 i = 0; i < values->branch_count; i++) {
		struct branch branch = sample_branch(values, event, i);

		if (form != FIELD_BRANCH_SYMBOLS)
			buffer_char(out, ' ');
		print_branch_end(printer, fields, form, sample, branch.from);
		buffer_char(out, '/');
		print_branch_end(printer, fields, form, sample, branch.to);
		print_branch_flags(&branch, out);
	}
}

static bool is_printable(u8 byte)
{
	return byte >= ' ' && byte <= '~';
}

/* Whether the bytes are printable text, then one or more NULs. */
static bool is_padded_text(struct bytes bytes)
{
	size_t end = 0;

	while (end < bytes.size && is_printable(bytes.data[end]))
		end++;
	for (size_t i = end; i < bytes.size; i++) {
		if (bytes.data[i])
			return false;
	}
	return end < bytes.size;
}

static void print_bpf_line(const u8 *bytes, size_t count, struct buffer *out)
{
	static const char digits[] = "0123456789abcdef";

	for (size_t i = 0; i < count; i++) {
		buffer_char(out, ' ');
		buffer_char(out, digits[bytes[i] >> 4]);
		buffer_char(out, digits[bytes[i] & 15]);
	}
	buffer_repeat(out, ' ', 3 * (BPF_BYTES_PER_LINE - count) + 2);
	for (size_t i = 0; i < count; i++)
		buffer_char(out, (char)(is_printable(bytes[i]) ? bytes[i] : '.'));
	buffer_repeat(out, ' ', BPF_BYTES_PER_LINE - count);
	buffer_char(out, '\n');
}

static void print_bpf_output(struct bytes raw, struct buffer *out)
{
	buffer_char(out, '\n');
	for (size_t at = 0; at < raw.size; at += BPF_BYTES_PER_LINE) {
		buffer_printf(out, "%17s %04zx:", at ? "" : "BPF output:", at);
		print_bpf_line(raw.data + at, MIN(raw.size - at, BPF_BYTES_PER_LINE), out);
	}
	if (is_padded_text(raw))
		buffer_printf(out, "%17s \"%s\"\n", "BPF string:", (const char *)raw.data);
}

void print_late_details(struct printer *printer, u32 fields, const struct sample *sample)
{
	const struct profile *profile = printer->script->profile;
	struct buffer *out = printer->out.buffer;
	struct sample_fields values;

	sample_all_fields(sample, profile->recording, &values);
	if (fields & FIELD_INTERRUPT_REGISTERS)
		print_registers(profile, &values.interrupt_registers, out);
	if (fields & FIELD_USER_REGISTERS)
		print_registers(profile, &values.user_registers, out);
	if (fields & BRANCH_DETAILS)
		print_branches(printer, fields, sample, &values);
	if (fields & FIELD_BPF_OUTPUT)
		print_bpf_output(values.raw, out);
	if (fields & FIELD_PHYSICAL_ADDRESS)
		buffer_hex(out, values.physical_address, ADDRESS_WIDTH);
	if (fields & FIELD_DATA_PAGE_SIZE) {
		buffer_char(out, ' ');
		print_page_size(values.data_page_size, out);
	}
	if (fields & FIELD_CODE_PAGE_SIZE) {
		buffer_char(out, ' ');
		print_page_size(values.code_page_size, out);
	}
}
