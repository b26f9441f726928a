/* The fields that show machine code: the sampled instruction, and those between the last branches.
 */
#include "arch/instruction.h"
#include "disasm/object_code.h"
#include "views/script/private.h"

#define BRANCH_ANY BIT(3)
#define FLAGS_WIDTH 24
#define BRANCH_BYTES_WIDTH 30
#define LONGEST_BLOCK (16 * KIB)

/* No bytes if the code cannot be had, or the instruction's length cannot be told. */
static struct bytes instruction_at(struct profile *profile, const struct location *location)
{
	struct object_code code;

	if (!location->dso)
		return (struct bytes){ 0 };

	struct error *error = object_code_read(profile, location->dso, location->offset, &code);

	if (error || code.bytes.size < MAX(code.arch->shortest_instruction, 1)) {
		warnings_add_error(profile->warnings, error);
		return (struct bytes){ 0 };
	}

	const struct unwind_abi *abi = code.arch->abi;
	struct code_position at = { code.bytes, .address = code.address,
				    .big_endian = code.big_endian_code };

	at.thumb = abi && abi->looks_like_thumb && (code.address % 4 || abi->looks_like_thumb(&at));

	struct instruction instruction = measure_instruction(code.arch, &at);
	bool is_guess = code.arch->shortest_instruction == 1 && instruction.flow == FLOW_UNKNOWN;

	return (struct bytes){ code.bytes.data, is_guess || instruction.size > code.bytes.size
							? 0
							: instruction.size };
}

static void print_bytes(struct bytes instruction, struct buffer *out)
{
	buffer_string(out, "insn:");
	array_for_each(byte, instruction.data, instruction.size)
		buffer_printf(out, " %02x", *byte);
}

/* Only the samples of a hardware trace have flags. For all others perf leaves the column blank. */
void print_flags(struct printer *printer, const struct sample *sample UNUSED)
{
	buffer_repeat(printer->out.buffer, ' ', FLAGS_WIDTH);
}

void print_instruction_length(struct printer *printer, const struct sample *sample)
{
	buffer_printf(printer->out.buffer, " ilen: %zu",
		      instruction_at(printer->script->profile, sample->ip.location).size);
}

void print_sampled_instruction(struct printer *printer, const struct sample *sample)
{
	struct bytes instruction = instruction_at(printer->script->profile, sample->ip.location);

	if (!instruction.size)
		return;
	buffer_char(printer->out.buffer, ' ');
	print_bytes(instruction, printer->out.buffer);
}

/* The instructions of one sample's branch stack, from the oldest on. */
struct executed_path {
	struct printer *printer;
	const struct sample *sample;
	const struct symbol *function; /* of the last heading */
	u64 cycles;
};

static void print_heading(struct executed_path *path, const struct location *location)
{
	struct buffer *out = path->printer->out.buffer;

	if (!location->symbol || location->symbol == path->function)
		return;
	path->function = location->symbol;
	buffer_char(out, '\t');
	buffer_name(out, location->symbol->name, 0);
	if (location->offset != location->symbol->start)
		buffer_printf(out, "+%" PRIu64, location->offset - location->symbol->start);
	buffer_string(out, ":\n");
}

/* `instructions` is the length of the block that the branch ends, or 0 if that is unknown. */
static void print_outcome(struct executed_path *path, const struct branch *branch, u64 instructions)
{
	struct buffer *out = path->printer->out.buffer;

	buffer_printf(out, "\t#%s%s%s%s", branch->predicted ? " PRED" : "",
		      branch->mispredicted ? " MISPRED" : "", branch->in_transaction ? " INTX" : "",
		      branch->aborted ? " ABORT" : "");
	path->cycles += branch->cycles;
	if (branch->cycles)
		buffer_printf(out, " %u cycles [%" PRIu64 "]", branch->cycles, path->cycles);
	if (branch->cycles && instructions)
		buffer_printf(out, " %.2f IPC", (double)instructions / branch->cycles);
}

/* Prints `first` to `last`, which `branch` leaves unless it is NULL. Gives why not, or NULL. */
static const char *print_block(struct executed_path *path, u64 first, u64 last,
			       const struct branch *branch, bool is_timed)
{
	struct printer *printer = path->printer;
	struct buffer *out = printer->out.buffer;

	if (last - first > LONGEST_BLOCK)
		return "a branch between them was not recorded";
	for (u64 address = first, count = 1; address <= last; count++) {
		const struct location *location =
			batch_locate(printer->batch, path->sample, address).location;
		struct bytes instruction = instruction_at(printer->script->profile, location);

		if (!instruction.size)
			return "the code is not known";
		print_heading(path, location);
		buffer_printf(out, "\t%016" PRIx64 "\t", address);

		size_t start = out->size;

		print_bytes(instruction, out);
		if (address == last && branch) {
			buffer_pad(out, start, -BRANCH_BYTES_WIDTH);
			print_outcome(path, branch, is_timed ? count : 0);
		}
		buffer_char(out, '\n');
		if (address == last)
			return NULL;
		address += instruction.size;
	}
	return "the code does not lead from one to the other";
}

/* A block is shown whole or not at all, since a part of one may never have run. */
static void add_block(struct executed_path *path, u64 first, u64 last, const struct branch *branch,
		      bool is_timed)
{
	struct buffer *out = path->printer->out.buffer;
	size_t start = out->size;
	const char *reason = print_block(path, first, last, branch, is_timed);

	if (!reason)
		return;
	out->size = start;
	path->function = NULL;
	path->cycles += branch ? branch->cycles : 0;
	buffer_printf(out, "\t%" PRIx64 "-%" PRIx64 " is left out: %s\n", first, last, reason);
}

void print_branch_instructions(struct printer *printer, const struct sample *sample)
{
	const struct sample_fields *values = decoded_fields(printer, sample);
	struct executed_path path = { printer, sample };
	const u64 most = printer->script->options->max_blocks;
	/* A block lies between two branches. */
	const u64 count = most ? MIN(values->branch_count, most + 1) : values->branch_count;
	u64 target = 0;

	for (u64 i = count; i--;) {
		struct branch branch = sample_branch(values, sample->event, i);
		bool is_oldest = i + 1 == count;

		buffer_string(printer->out.buffer, is_oldest ? "\n" : "");
		add_block(&path, is_oldest ? branch.from : target, branch.from, &branch,
			  !is_oldest);
		target = branch.to;
		/* A precise sample can be of the newest branch itself. */
		if (!i && sample->ip.address != branch.from)
			add_block(&path, target, sample->ip.address, NULL, false);
	}
}

struct error *prepare_branch_instructions(struct script *script UNUSED,
					  struct event_columns *columns)
{
	const struct event_attr *attr = &columns->event->attr;

	if (!(attr->sample_type & SAMPLE_BRANCH_STACK) || attr->branch_sample_type & BRANCH_ANY)
		return NULL;
	return error_new("brstackinsn needs every branch, and %s has only some; record with -b",
			 columns->event->name);
}
