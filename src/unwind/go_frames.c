#include "unwind/go_frames.h"

#include "base/text.h"

/* The frame pointer is set within so many bytes of a frame's start, and restored near its end. */
#define RECORD_SETUP_SIZE 16
#define RECORD_RELEASE_SIZE 8
#define LARGEST_FRAME (1 << 30)

static enum go_role role_by_name(const struct function_bounds *function)
{
	static const char *const switchers[] = {
		"runtime.systemstack", "runtime.mcall",
		"runtime.morestack",   "runtime.asmcgocall",
		"runtime.cgocallback", "runtime.cgocallback_gofunc",
		"runtime.gogo",        "gogo",
		"runtime.clone",       "runtime.nanotime",
		"runtime.nanotime1",   "runtime.walltime",
		"runtime.walltime1",   "time.now",
	};

	for (size_t i = 0; function && i < ARRAY_SIZE(switchers); i++) {
		if (!starts_with(function->name, switchers[i]))
			continue;

		const char *suffix = function->name + strlen(switchers[i]);

		if (!*suffix || !strcmp(suffix, ".abi0"))
			return GO_SWITCHES_STACK;
	}
	return GO_ORDINARY;
}

const struct go_table *go_frames_table(struct go_frames *go, const struct binary *binary)
{
	const struct elf_file *any = binary->image ?: binary->debug;

	if (once_begin(&go->sought)) {
		go_table_open(&go->table, binary->image);
		go->goes_by_names =
			!go->table.count && any && elf_find_section(any, ".note.go.buildid");
		once_end(&go->sought);
	}
	return &go->table;
}

enum go_role go_role_at(struct go_frames *go, struct bounds_table *bounds,
			const struct binary *binary, u64 address, bool is_return)
{
	const struct go_table *table = go_frames_table(go, binary);
	struct go_function function;

	if (go->goes_by_names)
		return role_by_name(bounds_at(bounds, binary, address));
	if (!go_function_find(table, address, &function))
		return GO_ORDINARY;
	/* Go's own tracebacks end at its signal handler, but the interrupted code lies beyond. */
	if (function.flags & GO_TOP_FRAME && strcmp(function.name, "runtime.sigtramp") != 0)
		return GO_ROOT;
	/* The kernel starts a program here, but the loader calls a library's start. */
	if (starts_with(function.name, "_rt0_") && !strstr(function.name, "_lib"))
		return GO_ROOT;
	/* What it calls never returns, and by then another thread may run the goroutine. */
	if (is_return && !strcmp(function.name, "runtime.mcall"))
		return GO_ROOT;
	return function.flags & GO_WRITES_STACK_POINTER ? GO_SWITCHES_STACK : GO_ORDINARY;
}

/* A signal handler makes the interrupted code seem to have called these. */
static bool is_injected(const struct go_function *function)
{
	return !strcmp(function->name, "runtime.asyncPreempt") ||
	       !strcmp(function->name, "runtime.sigpanic");
}

static struct register_rule saved_at(s32 offset_from_cfa)
{
	return (struct register_rule){ .kind = RULE_AT_CFA, .offset = offset_from_cfa };
}

static void describe_pushed_return(const struct arch *arch, s32 size, bool has_saved_pointer,
				   struct cfi_row *row)
{
	row->cfa.offset = size + arch->word_size;
	row->return_register = arch->abi->program_counter;
	cfi_row_set(row, row->return_register, saved_at(-arch->word_size));
	if (has_saved_pointer)
		cfi_row_set(row, arch->abi->frame_pointer, saved_at(-2 * arch->word_size));
}

/* The return address is at the stack pointer, and the caller's frame pointer just below. */
static void describe_link_register(const struct arch *arch, s32 size, bool has_saved_pointer,
				   struct cfi_row *row)
{
	const struct unwind_abi *abi = arch->abi;
	/* The handler has made room for the interrupted code's link register. */
	s32 room = row->is_signal_frame ? abi->go_smallest_frame ?: arch->word_size : 0;

	row->cfa.offset = size + room + abi->cfa_bias;
	row->return_register = room ? abi->program_counter : abi->link_register;
	if (size)
		cfi_row_set(row, row->return_register, saved_at(-row->cfa.offset));
	else if (room)
		cfi_row_set(row, row->return_register,
			    (struct register_rule){ .kind = RULE_REGISTER,
						    .base = abi->link_register });
	if (room)
		cfi_row_set(row, abi->link_register, saved_at(-room - abi->cfa_bias));
	if (has_saved_pointer)
		cfi_row_set(row, abi->frame_pointer, saved_at(-row->cfa.offset - arch->word_size));
}

static bool has_frame_at(const struct go_table *table, const struct go_function *function,
			 u64 address)
{
	return go_value_at(table, function, function->frame_sizes, address) > 0;
}

enum go_frame go_frame_at(const struct go_table *table, const struct arch *arch, u64 address,
			  bool is_return, struct cfi_row *row)
{
	struct go_function function;

	if (!go_function_find(table, address, &function) || !function.frame_sizes)
		return GO_FRAME_ABSENT;

	s32 size = go_value_at(table, &function, function.frame_sizes, address);
	u64 frame_start = go_frame_start(table, &function);
	bool has_saved_pointer = arch->has_go_frame_pointers && size && address != frame_start;

	if (size < 0 || size > LARGEST_FRAME)
		return GO_FRAME_UNKNOWN;
	row->cfa =
		(struct register_rule){ .kind = RULE_REGISTER, .base = arch->abi->stack_pointer };
	row->described = 0;
	row->is_signal_frame = is_injected(&function);
	if (arch->abi->link_register == NO_REGISTER)
		describe_pushed_return(arch, size, has_saved_pointer, row);
	else
		describe_link_register(arch, size, has_saved_pointer, row);
	if (has_saved_pointer &&
	    (is_return || (address - frame_start >= RECORD_SETUP_SIZE &&
			   has_frame_at(table, &function, address + RECORD_RELEASE_SIZE))))
		return GO_FRAME_WITH_RECORD;
	return GO_FRAME_PLAIN;
}
