/* The fields that are lists: registers, branches and the bytes from a BPF program. */
#include "views/dump/dump_sample.h"
#include "views/script/private.h"

#define REGISTER_NAME_WIDTH 5
#define BPF_BYTES_PER_LINE 8

static void print_registers(struct printer *printer, const struct registers *registers)
{
	const struct profile *profile = printer->script->profile;
	struct buffer *out = printer->out.buffer;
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

void print_interrupt_registers(struct printer *printer, const struct sample *sample)
{
	print_registers(printer, &decoded_fields(printer, sample)->interrupt_registers);
}

void print_user_registers(struct printer *printer, const struct sample *sample)
{
	print_registers(printer, &decoded_fields(printer, sample)->user_registers);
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

/* Of several fields for branches, perf prints the first: addresses, symbols, offsets. */
static bool names_branches(const struct printer *printer)
{
	return (printer->columns->shows & (SHOW_BRANCH_ADDRESSES | SHOW_BRANCH_SYMBOLS)) ==
	       SHOW_BRANCH_SYMBOLS;
}

static void print_branch_end(struct printer *printer, const struct sample *sample, u64 address)
{
	struct buffer *out = printer->out.buffer;
	unsigned shows = printer->columns->shows;

	if (shows & SHOW_BRANCH_ADDRESSES && !(shows & SHOW_DSO)) {
		buffer_string(out, "0x");
		buffer_hex(out, address, 0);
		return;
	}

	const struct location *location = batch_locate(printer->batch, sample, address).location;

	if (names_branches(printer)) {
		print_symbol(location, true, out);
	} else {
		bool as_offset = !(shows & SHOW_BRANCH_ADDRESSES) && location->dso;

		buffer_string(out, "0x");
		buffer_hex(out, as_offset ? offset_in_dso(location) : address, 0);
	}
	print_dso(location, shows, out);
}

void print_branches(struct printer *printer, const struct sample *sample)
{
	const struct sample_fields *values = decoded_fields(printer, sample);
	struct buffer *out = printer->out.buffer;

	for (u64 i = 0; i < values->branch_count; i++) {
		struct branch branch = sample_branch(values, sample->event, i);

		if (!names_branches(printer))
			buffer_char(out, ' ');
		print_branch_end(printer, sample, branch.from);
		buffer_char(out, '/');
		print_branch_end(printer, sample, branch.to);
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

void print_bpf_output(struct printer *printer, const struct sample *sample)
{
	struct buffer *out = printer->out.buffer;
	struct bytes raw = sample->raw;

	buffer_char(out, '\n');
	for (size_t at = 0; at < raw.size; at += BPF_BYTES_PER_LINE) {
		buffer_printf(out, "%17s %04zx:", at ? "" : "BPF output:", at);
		print_bpf_line(raw.data + at, MIN(raw.size - at, BPF_BYTES_PER_LINE), out);
	}
	if (is_padded_text(raw))
		buffer_printf(out, "%17s \"%s\"\n", "BPF string:", (const char *)raw.data);
}
