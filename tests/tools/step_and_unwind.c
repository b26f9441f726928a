/*
 * step_and_unwind PROGRAM
 *
 * Single-steps an x86 program from its breakpoint to its exit, and unwinds at every instruction.
 * The true stack is kept by watching calls and returns. The first two calls are interrupted at the
 * callee's first instruction, by SIGUSR1 and by SIGUSR2. Prints a line for each stack that is not
 * the true one, and then the counts.
 */
#include <stdio.h>

#ifdef __x86_64__
#include <fcntl.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include "arch/x86.h"
#include "base/cursor.h"
#include "base/file.h"
#include "base/text.h"
#include "support/unwinding.h"
#include "unwind/tables.h"

#define COPY_SIZE (32 * KIB)
#define LONGEST_CALL 8
#define CODE_SEGMENT_32 0x23
#define MAX_OBJECTS 32

struct object {
	struct code_range range;
	struct binary binary;
	char name[256];
	u8 *vdso;
};

struct true_frame {
	struct unwound_frame frame;
	u64 slot; /* it is gone once the stack pointer is above this */
};

struct tracee {
	pid_t pid;
	int memory;
	struct user_regs_struct registers;
	unsigned word_size;
	u8 copy[COPY_SIZE];
	size_t copy_size;
	struct object objects[MAX_OBJECTS];
	size_t object_count;
	struct unwinder *unwinder;
	VEC(struct true_frame) callers; /* the outermost first */
	bool is_rooted;                 /* else what lies beyond the outermost is not known */
	unsigned whole, cut, wrong, in_stub, in_vdso, in_handler;
};

static void add_object(struct tracee *tracee, const char *line)
{
	struct object *object = &tracee->objects[tracee->object_count];
	struct code_range *range = &object->range;
	struct elf_file *elf = NULL;
	char rights[5];

	if (sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %255s", &range->start,
		   &range->end, rights, &range->file_offset, object->name) != 5 ||
	    rights[2] != 'x')
		return;
	if (object->name[0] == '/') {
		elf = open_elf_or_exit(object->name);
	} else if (!strcmp(object->name, "[vdso]")) {
		size_t size = range->end - range->start;

		object->vdso = xmalloc(size);
		if (pread(tracee->memory, object->vdso, size, (off_t)range->start) > 0)
			error_free(elf_open_bytes("[vdso]", (struct bytes){ object->vdso, size },
						  &elf));
	}
	object->binary = (struct binary){ .image = elf, .debug = elf };
	range->name = object->name;
	range->tables = unwind_tables_new(&object->binary, NULL);
	tracee->object_count++;
}

static void read_objects(struct tracee *tracee)
{
	AUTO_FREE char *memory = xasprintf("/proc/%d/mem", tracee->pid);
	AUTO_FREE char *path = xasprintf("/proc/%d/maps", tracee->pid);
	FILE *maps = fopen(path, "r");
	char line[512];

	tracee->memory = open(memory, O_RDONLY);
	while (tracee->object_count < MAX_OBJECTS && fgets(line, sizeof(line), maps))
		add_object(tracee, line);
	fclose(maps);
}

static bool find_code(void *context, u64 address, struct code_range *range)
{
	const struct tracee *tracee = context;

	for (size_t i = 0; i < tracee->object_count; i++) {
		*range = tracee->objects[i].range;
		if (address >= range->start && address < range->end)
			return true;
	}
	return false;
}

static void look(struct tracee *tracee)
{
	ptrace(PTRACE_GETREGS, tracee->pid, NULL, &tracee->registers);

	ssize_t size = pread(tracee->memory, tracee->copy, COPY_SIZE, (off_t)tracee->registers.rsp);

	tracee->copy_size = size > 0 ? (size_t)size : 0;
	tracee->word_size = tracee->registers.cs == CODE_SEGMENT_32 ? 4 : 8;
}

static void unwind(struct tracee *tracee, struct unwound_stack *stack)
{
	const struct user_regs_struct *now = &tracee->registers;
	u64 values[] = { now->rax, now->rbx, now->rcx, now->rdx, now->rsi, now->rdi,
			 now->rbp, now->rsp, now->rip, now->r8,  now->r9,  now->r10,
			 now->r11, now->r12, now->r13, now->r14, now->r15 };
	struct unwind_request request = {
		.arch = &arch_x86_64,
		.task_is_32_bit = tracee->word_size == 4,
		.register_mask = (BIT(X86_IP + 1) - 1) | UINT64_C(0xff) << X86_R8,
		.registers = (const u8 *)values,
		.stack = { tracee->copy, tracee->copy_size },
		.address_space_version = 1,
		.find_code = find_code,
		.context = tracee,
	};

	unwind_both_ways(tracee->unwinder, &request, stack);
}

static void count_place(struct tracee *tracee, const struct code_range *range, u64 offset)
{
	u64 address;

	tracee->in_vdso += !strcmp(range->name, "[vdso]");
	tracee->in_stub += binary_address(range->tables->binary, offset, &address) &&
			   tables_stub_section(range->tables, address);
	vec_for_each(caller, &tracee->callers)
		tracee->in_handler += !caller->frame.is_return;
}

static void check(struct tracee *tracee)
{
	const size_t depth = tracee->callers.count;
	struct unwound_stack stack;
	struct code_range range;

	unwind(tracee, &stack);

	if (!tracee->is_rooted)
		stack.count = MIN(stack.count, depth + 1);

	bool is_true = stack.count <= depth + 1;

	for (size_t i = 1; is_true && i < stack.count; i++) {
		struct unwound_frame truth = tracee->callers.items[depth - i].frame;

		is_true = truth.address == stack.frames[i].address &&
			  truth.is_return == stack.frames[i].is_return;
	}

	bool is_whole = is_true && stack.count == depth + 1;

	if (!find_code(tracee, tracee->registers.rip, &range))
		abort();

	u64 offset = tracee->registers.rip - range.start + range.file_offset;

	count_place(tracee, &range, offset);
	*(is_whole ? &tracee->whole : is_true ? &tracee->cut : &tracee->wrong) += 1;
	if (!is_whole)
		printf("%s at %s+%" PRIx64 ": %zu of %zu frames, %s\n", is_true ? "cut" : "wrong",
		       range.name, offset, stack.count, depth + 1, stack_end_name(stack.end));
}

static u64 top_of_stack(const struct tracee *tracee)
{
	return tracee->word_size == 8 ? load_u64(tracee->copy, false)
				      : load_u32(tracee->copy, false);
}

/* True if the last step entered a function. */
static bool follow_step(struct tracee *tracee, const struct user_regs_struct *before, int signal)
{
	const struct user_regs_struct *now = &tracee->registers;
	u64 top = top_of_stack(tracee);
	bool is_call = now->rsp == before->rsp - tracee->word_size && top > before->rip &&
		       top - before->rip <= LONGEST_CALL && top != now->rip;

	while (tracee->callers.count && vec_last(&tracee->callers).slot < now->rsp)
		tracee->callers.count--;
	if (signal)
		vec_push(&tracee->callers,
			 (struct true_frame){ { before->rip, false }, before->rsp - 1 });
	if (signal || is_call)
		vec_push(&tracee->callers, (struct true_frame){ { top, !signal }, now->rsp });
	return is_call;
}

/* The frames that were there before the breakpoint stay to the end. */
static void take_first_frames(struct tracee *tracee)
{
	struct unwound_stack stack;

	unwind(tracee, &stack);
	for (size_t i = stack.count; i > 1; i--)
		vec_push(&tracee->callers, (struct true_frame){ stack.frames[i - 1], UINT64_MAX });
	tracee->is_rooted = stack.end == STACK_ROOT_REACHED;
}

static int step_to_exit(struct tracee *tracee)
{
	int signals[] = { SIGUSR1, SIGUSR2, 0 }, *next = signals, signal = 0, status;
	const size_t first_depth = tracee->callers.count;

	for (;;) {
		struct user_regs_struct before = tracee->registers;

		ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, (void *)(intptr_t)signal);
		waitpid(tracee->pid, &status, 0);
		if (!WIFSTOPPED(status) || WSTOPSIG(status) != SIGTRAP)
			return status;
		look(tracee);

		bool entered = follow_step(tracee, &before, signal);

		signal = entered && *next && tracee->callers.count == first_depth + 1 ? *next++ : 0;
		check(tracee);
	}
}

static void free_tracee(struct tracee *tracee)
{
	unwinder_free(tracee->unwinder);
	for (size_t i = 0; i < tracee->object_count; i++) {
		unwind_tables_free(tracee->objects[i].range.tables);
		elf_close((struct elf_file *)tracee->objects[i].binary.image);
		free(tracee->objects[i].vdso);
	}
	vec_free(&tracee->callers);
	free(tracee);
}

int main(int count, char **arguments)
{
	pid_t pid = count == 2 ? fork() : -1;
	int status;

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, NULL, NULL);
		execv(arguments[1], arguments + 1);
		_exit(1);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 || !WIFSTOPPED(status) ||
	    ptrace(PTRACE_SETOPTIONS, pid, NULL, (void *)PTRACE_O_EXITKILL) ||
	    ptrace(PTRACE_CONT, pid, NULL, NULL) || waitpid(pid, &status, 0) < 0 ||
	    !WIFSTOPPED(status))
		return 2;

	struct tracee *tracee = NEW(struct tracee);

	tracee->pid = pid;
	tracee->unwinder = unwinder_new();
	read_objects(tracee);
	look(tracee);
	take_first_frames(tracee);
	status = step_to_exit(tracee);
	printf("rooted %d whole %u cut %u wrong %u in_stub %u in_vdso %u in_handler %u\n",
	       tracee->is_rooted, tracee->whole, tracee->cut, tracee->wrong, tracee->in_stub,
	       tracee->in_vdso, tracee->in_handler);
	free_tracee(tracee);
	return status != 0;
}
#else
int main(void)
{
	fputs("step_and_unwind needs an x86-64 machine\n", stderr);
	return 2;
}
#endif
