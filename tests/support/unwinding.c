#include "support/unwinding.h"

#include <stdio.h>

#include "arch/abi.h"
#include "base/cursor.h"
#include "support/unit.h"
#include "unwind/tables.h"

#define CODE_START 0x10000000
#define STACK_START 0x70000000
#define STACK_SIZE 2048

struct elf_file *open_elf_or_exit(const char *path)
{
	struct elf_file *elf;
	struct error *error = elf_open(path, &elf);

	if (!error)
		return elf;
	fprintf(stderr, "%s\n", error->message);
	exit(1);
}

void unwind_both_ways(struct unwinder *unwinder, const struct unwind_request *request,
		      struct unwound_stack *stack)
{
	struct unwound_stack slow;

	stack->count =
		unwinder_run(unwinder, request, stack->frames, TEST_STACK_FRAMES, &stack->end);
	slow.count =
		unwinder_interpret(unwinder, request, slow.frames, TEST_STACK_FRAMES, &slow.end);

	bool same = stack->count == slow.count && stack->end == slow.end;

	for (size_t i = 0; same && i < slow.count; i++)
		same = stack->frames[i].address == slow.frames[i].address &&
		       stack->frames[i].is_return == slow.frames[i].is_return;
	if (same)
		return;
	fprintf(stderr, "at %" PRIx64 ": fast path %zu frames, %s; interpreter %zu frames, %s\n",
		slow.frames[0].address, stack->count, stack_end_name(stack->end), slow.count,
		stack_end_name(slow.end));
	abort();
}

/* A process that maps the whole of one file. */
struct made_up_process {
	const struct arch *arch;
	struct code_range code;
	VEC(u64) returns;
	u64 seed;
};

static bool find_code(void *context, u64 address, struct code_range *range)
{
	*range = ((const struct made_up_process *)context)->code;
	return address >= range->start && address < range->end;
}

static void find_returns(struct made_up_process *process, const struct elf_file *elf)
{
	const struct unwind_abi *abi = process->arch->abi;
	size_t step = abi->link_register == NO_REGISTER ? 1 : 2;

	for (size_t i = 0; i < elf->segment_count && !process->returns.count; i++) {
		const struct elf_segment *segment = &elf->segments[i];
		struct bytes code = elf_file_range(elf, segment->offset, segment->file_size);

		if (segment->type != PT_LOAD || !(segment->flags & PF_X))
			continue;
		for (size_t at = CALL_WINDOW; at <= code.size; at += step) {
			for (unsigned thumb = 0; thumb <= abi->has_thumb_bit; thumb++) {
				if (abi->calls_before(code.data + at - CALL_WINDOW, thumb,
						      elf->big_endian))
					vec_push(&process->returns,
						 CODE_START + segment->offset + at + thumb);
			}
		}
	}
}

static u64 random_return(struct made_up_process *process)
{
	return process->returns.items[random_next(&process->seed) % process->returns.count];
}

/* Mostly return addresses, with enough pointers up the stack for frame registers to work. */
static u64 random_word(struct made_up_process *process, size_t offset, unsigned pointers_in_8)
{
	u64 choice = random_next(&process->seed) >> 8;

	if (choice % 8 < pointers_in_8)
		return STACK_START + offset + choice / 8 % 16 * process->arch->word_size;
	return random_return(process);
}

static void make_up_sample(struct made_up_process *process, bool big_endian, u8 *registers,
			   u8 *stack)
{
	const struct unwind_abi *abi = process->arch->abi;
	unsigned word_size = process->arch->word_size;

	for (size_t at = 0; at < STACK_SIZE; at += word_size) {
		if (word_size == 8)
			store_u64(stack + at, random_word(process, at, 1), big_endian);
		else
			store_u32(stack + at, (u32)random_word(process, at, 1), big_endian);
	}
	for (size_t i = 0; i < MAX_REGISTERS; i++)
		store_u64(registers + 8 * i,
			  random_word(process, 0, i == abi->link_register ? 0 : 6), big_endian);
	store_u64(registers + 8 * abi->stack_pointer, STACK_START, big_endian);
	store_u64(registers + 8 * abi->program_counter,
		  random_return(process) + random_next(&process->seed) % 3 * 16, big_endian);
}

size_t unwind_random_stacks(const struct elf_file *elf, unsigned count)
{
	struct made_up_process process = { arch_by_elf_machine(elf->machine, elf->is_64_bit),
					   .seed = 1 };
	size_t frames = 0;

	if (!process.arch || !process.arch->abi)
		return frames;

	struct binary binary = { .image = elf, .debug = elf };
	struct unwinder *unwinder = unwinder_new();
	u8 registers[8 * MAX_REGISTERS], stack[STACK_SIZE];
	struct unwind_request request = {
		.arch = process.arch,
		.big_endian = elf->big_endian,
		.register_mask = BIT(MAX_REGISTERS) - 1,
		.registers = registers,
		.stack = { stack, sizeof(stack) },
		.address_space_version = 1,
		.find_code = find_code,
		.context = &process,
	};

	process.code = (struct code_range){ CODE_START, CODE_START + elf->bytes.size, 0, elf->path,
					    unwind_tables_new(&binary, NULL) };
	find_returns(&process, elf);
	for (unsigned i = 0; process.returns.count && i < count; i++) {
		struct unwound_stack unwound;

		make_up_sample(&process, elf->big_endian, registers, stack);
		unwind_both_ways(unwinder, &request, &unwound);
		frames += unwound.count;
	}
	unwinder_free(unwinder);
	unwind_tables_free(process.code.tables);
	vec_free(&process.returns);
	return frames;
}
