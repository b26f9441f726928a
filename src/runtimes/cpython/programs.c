#include "runtimes/cpython/programs.h"

/* The kernel allows 32 tail calls in all, of which the longest walk takes 16. */
#define THREADS_AT_ONCE 128
#define FRAMES_AT_ONCE 64
#define KEEP_SAMPLE 1
#define LARGEST_THREAD_STATE 512 /* in 3.10 and 3.11 */
#define REFERENCE_TAGS 3 /* in the low bits of a frame's pointer to its code, from 3.14 on */

#define CONTEXT R6
#define SCRATCH R7
#define TURN R8

/* All that lasts across tail calls and turns. The verifier does not follow its values. */
struct scratch {
	u64 interpreter, thread; /* the next to look at; then the thread that was found */
	u64 frame, cframe;
	u64 word, other_word;
	u64 content[1 + BYTES_SIZE_TO_DATA / sizeof(u64)];
	u64 file, file_fingerprint; /* of the last frame */
	u64 misses;                 /* not 0 if some content could not be read in this walk */
	u32 inner_tid, inner_pid;   /* in the process's own namespace */
	u32 tid_in_descriptor;
	u32 has_tried_cache;
	u64 inherited_tid; /* what this thread's state may have in place of `inner_tid` */
	u8 window[LARGEST_WINDOW];
	u8 tail[2 * LONGEST_TAIL]; /* the verifier knows only a mask of the size that is read */
	struct walk_heading heading;
	struct walked_frame frames[MOST_WALKED_FRAMES];
};

/* A member's offset and size, as two arguments. */
#define MEMBER(type, member) offsetof(struct type, member), sizeof(((struct type *)0)->member)
#define OF_SCRATCH(member) MEMBER(scratch, member)

struct writing {
	struct assembler *to;
	const struct walker_maps *maps;
	const struct python_layout *layout;
	struct bpf_label leave;
};

size_t scratch_size(void)
{
	return sizeof(struct scratch);
}

static s32 at(const struct writing *program, enum python_field field)
{
	return (s32)program->layout->at[field];
}

static void load_from(const struct writing *program, u8 target, u8 base, size_t offset, size_t size)
{
	emit_load(program->to, target, size, base, (s32)offset);
}

static void load(const struct writing *program, u8 target, size_t offset, size_t size)
{
	load_from(program, target, SCRATCH, offset, size);
}

static void store(const struct writing *program, size_t offset, size_t size, u8 source)
{
	emit_store(program->to, SCRATCH, (s32)offset, size, source);
}

static void set(const struct writing *program, size_t offset, size_t size, s32 number)
{
	emit_store_number(program->to, SCRATCH, (s32)offset, size, number);
}

/* From the process's memory to the scratch. A failure leaves zeros there, and R0 is not 0. */
static void fetch(const struct writing *program, size_t offset, size_t size, u8 base, s32 distance)
{
	emit_address(program->to, R3, base, distance);
	emit_address(program->to, R1, SCRATCH, (s32)offset);
	emit_with_number(program->to, BPF_MOV, R2, (s32)size);
	emit_call(program->to, BPF_FUNC_probe_read_user);
}

/* Takes the key from `key`, and leaves the value's address in R0. */
static void look_up(const struct writing *program, int map, u8 key)
{
	emit_store(program->to, STACK, -(s32)sizeof(u32), sizeof(u32), key);
	emit_map(program->to, R1, map);
	emit_address(program->to, R2, STACK, -(s32)sizeof(u32));
	emit_call(program->to, BPF_FUNC_map_lookup_elem);
	emit_branch(program->to, BPF_JEQ, R0, 0, program->leave);
}

static void find_scratch(const struct writing *program)
{
	emit_with_number(program->to, BPF_MOV, R0, 0);
	look_up(program, program->maps->scratch, R0);
	emit_with_register(program->to, BPF_MOV, SCRATCH, R0);
}

/* To the slot in R3. It comes back only if it fails. */
static void hand_on(const struct writing *program)
{
	emit_with_register(program->to, BPF_MOV, R1, CONTEXT);
	emit_map(program->to, R2, program->maps->programs);
	emit_call(program->to, BPF_FUNC_tail_call);
}

static void hand_on_to(const struct writing *program, u32 slot)
{
	emit_with_number(program->to, BPF_MOV, R3, (s32)slot);
	hand_on(program);
}

static struct writing begin(struct assembler *assembler, const struct walker_maps *maps,
			    const struct python_layout *layout)
{
	emit_with_register(assembler, BPF_MOV, CONTEXT, R1);
	return (struct writing){ assembler, maps, layout, new_label(assembler) };
}

static void end(const struct writing *program)
{
	place_label(program->to, program->leave);
	emit_return(program->to, KEEP_SAMPLE);
}

static void end_with_output(const struct writing *program, struct bpf_label output)
{
	struct assembler *to = program->to;

	place_label(to, output);
	emit_call(to, BPF_FUNC_ktime_get_ns);
	store(program, OF_SCRATCH(heading.end), R0);
	load(program, R3, OF_SCRATCH(heading.count));
	emit_branch(to, BPF_JGT, R3, MOST_WALKED_FRAMES, program->leave);
	emit_with_number(to, BPF_MUL, R3, sizeof(struct walked_frame));
	emit_with_number(to, BPF_ADD, R3, sizeof(struct walk_heading));
	emit_map(to, R1, program->maps->ring);
	emit_address(to, R2, SCRATCH, offsetof(struct scratch, heading));
	emit_with_number(to, BPF_MOV, R4, BPF_RB_NO_WAKEUP);
	emit_call(to, BPF_FUNC_ringbuf_output);
	emit_with_number(to, BPF_RSH, R0, 63);
	store(program, OF_SCRATCH(heading.follows_loss), R0);
	end(program);
}

static void finish_as(const struct writing *program, enum walk_result result,
		      struct bpf_label output)
{
	set(program, OF_SCRATCH(heading.result), result);
	emit_jump(program->to, output);
}

void write_entry_program(struct assembler *assembler, int programs)
{
	const struct walker_maps maps = { programs };
	const struct writing program = begin(assembler, &maps, NULL);

	hand_on_to(&program, START_SLOT);
	end(&program);
}

/* With the namespace in R1 and R2. A task of another namespace gets zeros. */
static void ask_inner_ids(const struct writing *program, u8 base, s32 offset)
{
	emit_address(program->to, R3, base, offset);
	emit_with_number(program->to, BPF_MOV, R4, sizeof(struct bpf_pidns_info));
	emit_call(program->to, BPF_FUNC_get_ns_current_pid_tgid);
}

/* Leaves the tid in R8 and the pid in R0. */
static void find_ids(const struct writing *program, struct pid_namespace own)
{
	const s32 ids = -2 * (s32)sizeof(u64);
	struct assembler *to = program->to;

	if (!own.inode) {
		emit_call(to, BPF_FUNC_get_current_pid_tgid);
		emit_with_register(to, BPF_MOV, R8, R0);
		emit_with_number(to, BPF_RSH, R0, 32);
		return;
	}
	emit_wide_number(to, R1, own.device);
	emit_wide_number(to, R2, own.inode);
	ask_inner_ids(program, STACK, ids);
	emit_load(to, R8, sizeof(u32), STACK, ids + (s32)offsetof(struct bpf_pidns_info, pid));
	emit_load(to, R0, sizeof(u32), STACK, ids + (s32)offsetof(struct bpf_pidns_info, tgid));
}

static void note_inherited_tid(const struct writing *program, u8 process)
{
	const struct bpf_label done = new_label(program->to);

	load(program, R1, OF_SCRATCH(inner_tid));
	store(program, OF_SCRATCH(inherited_tid), R1);
	load_from(program, R2, process, MEMBER(walked_process, first_tid));
	emit_branch_on_registers(program->to, BPF_JNE, R1, R2, done);
	load_from(program, R1, process, MEMBER(walked_process, inherited_tid));
	emit_branch(program->to, BPF_JEQ, R1, 0, done);
	store(program, OF_SCRATCH(inherited_tid), R1);
	place_label(program->to, done);
}

void write_start_program(struct assembler *assembler, const struct walker_maps *maps,
			 struct pid_namespace own)
{
	const struct writing *program = (struct writing[]){ begin(assembler, maps, NULL) };
	const struct bpf_label has_tid = new_label(assembler);
	const u8 process = R9;

	find_ids(program, own);
	look_up(program, maps->processes, R0);
	emit_with_register(assembler, BPF_MOV, process, R0);
	find_scratch(program);
	emit_call(assembler, BPF_FUNC_ktime_get_ns);
	store(program, OF_SCRATCH(heading.start), R0);
	store(program, OF_SCRATCH(heading.tid), R8);
	set(program, OF_SCRATCH(heading.count), 0);
	set(program, OF_SCRATCH(heading.outer_anchor), 0);
	set(program, OF_SCRATCH(thread), 0);
	set(program, OF_SCRATCH(file), 0);
	set(program, OF_SCRATCH(misses), 0);
	set(program, OF_SCRATCH(has_tried_cache), false);

	store(program, OF_SCRATCH(inner_tid), R8);
	load_from(program, R1, process, MEMBER(walked_process, namespace.device));
	load_from(program, R2, process, MEMBER(walked_process, namespace.inode));
	emit_branch(assembler, BPF_JEQ, R2, 0, has_tid);
	ask_inner_ids(program, SCRATCH, offsetof(struct scratch, inner_tid));
	place_label(assembler, has_tid);
	note_inherited_tid(program, process);

	load_from(program, R1, process, MEMBER(walked_process, tid_in_descriptor));
	store(program, OF_SCRATCH(tid_in_descriptor), R1);
	load_from(program, R3, process, MEMBER(walked_process, interpreters));
	fetch(program, OF_SCRATCH(interpreter), R3, 0);
	load_from(program, R3, process, MEMBER(walked_process, search_slot));
	hand_on(program);
	end(program);
}

static bool has_frame_in_cframe(const struct writing *program)
{
	return program->layout->minor == 11 || program->layout->minor == 12;
}

/* Later versions mark each run of the interpreter with a frame on the C stack. */
static bool has_cframe_anchors(const struct writing *program)
{
	return program->layout->minor < 12;
}

/* Goes to `found` if the state in R9 is this thread's, and has a frame. */
static void try_thread(const struct writing *program, struct bpf_label found)
{
	struct assembler *to = program->to;
	const struct bpf_label other = new_label(to);
	const size_t word = offsetof(struct scratch, word);

	if (program->layout->minor == 10) {
		fetch(program, OF_SCRATCH(word), R9, at(program, THREAD_DESCRIPTOR));
		load(program, R3, OF_SCRATCH(word));
		load(program, R1, OF_SCRATCH(tid_in_descriptor));
		emit_with_register(to, BPF_ADD, R3, R1);
		fetch(program, word, sizeof(u32), R3, 0);
		load(program, R1, word, sizeof(u32));
	} else {
		fetch(program, OF_SCRATCH(word), R9, at(program, THREAD_TID));
		load(program, R1, OF_SCRATCH(word));
	}
	/* The product is 0 if it is either tid. Two branches would cost the verifier more. */
	load(program, R2, OF_SCRATCH(inner_tid));
	emit_with_register(to, BPF_XOR, R2, R1);
	load(program, R3, OF_SCRATCH(inherited_tid));
	emit_with_register(to, BPF_XOR, R3, R1);
	emit_with_register(to, BPF_MUL, R2, R3);
	emit_branch(to, BPF_JNE, R2, 0, other);
	if (program->layout->minor < 13)
		fetch(program, OF_SCRATCH(cframe), R9, at(program, THREAD_CFRAME));
	if (has_frame_in_cframe(program)) {
		load(program, R3, OF_SCRATCH(cframe));
		fetch(program, OF_SCRATCH(frame), R3, at(program, CFRAME_FRAME));
	} else {
		fetch(program, OF_SCRATCH(frame), R9, at(program, THREAD_FRAME));
	}
	load(program, R1, OF_SCRATCH(frame));
	emit_branch(to, BPF_JNE, R1, 0, found);
	place_label(to, other);
}

static void find_cached_thread(const struct writing *program)
{
	load(program, R0, OF_SCRATCH(heading.tid));
	emit_with_number(program->to, BPF_AND, R0, CACHED_THREADS - 1);
	look_up(program, program->maps->threads, R0);
}

/* Tries the next thread, or else moves on to the next interpreter. */
static void search_one(const struct writing *program, struct bpf_label found, struct bpf_label none)
{
	struct assembler *to = program->to;
	const struct bpf_label has_thread = new_label(to), done = new_label(to);

	load(program, R9, OF_SCRATCH(thread));
	emit_branch(to, BPF_JNE, R9, 0, has_thread);
	load(program, R9, OF_SCRATCH(interpreter));
	emit_branch(to, BPF_JEQ, R9, 0, none);
	fetch(program, OF_SCRATCH(thread), R9, at(program, INTERPRETER_THREADS));
	fetch(program, OF_SCRATCH(interpreter), R9, at(program, INTERPRETER_NEXT));
	emit_jump(to, done);
	place_label(to, has_thread);
	fetch(program, OF_SCRATCH(thread), R9, at(program, THREAD_NEXT));
	try_thread(program, found);
	place_label(to, done);
}

/* A new cframe is linked before it is filled in, so it can point at a frame that has returned. */
static void refuse_dead_frame(const struct writing *program, struct bpf_label failed)
{
	const struct bpf_label lives = new_label(program->to);

	fetch(program, OF_SCRATCH(word), R9, at(program, THREAD_STACK_TOP));
	fetch(program, OF_SCRATCH(other_word), R9, at(program, THREAD_STACK_LIMIT));
	load(program, R1, OF_SCRATCH(frame));
	load(program, R2, OF_SCRATCH(word));
	emit_branch_on_registers(program->to, BPF_JLT, R1, R2, lives);
	load(program, R2, OF_SCRATCH(other_word));
	emit_branch_on_registers(program->to, BPF_JLT, R1, R2, failed);
	place_label(program->to, lives);
}

static void repeat(const struct writing *program, struct bpf_label loop, s32 turns)
{
	emit_with_number(program->to, BPF_ADD, TURN, 1);
	emit_branch(program->to, BPF_JLT, TURN, turns, loop);
}

void write_search_program(struct assembler *assembler, const struct walker_maps *maps,
			  const struct python_layout *layout, u32 slot)
{
	const struct writing *program = (struct writing[]){ begin(assembler, maps, layout) };
	const struct bpf_label loop = new_label(assembler), found = new_label(assembler),
			       none = new_label(assembler), failed = new_label(assembler),
			       output = new_label(assembler);

	find_scratch(program);
	emit_with_number(assembler, BPF_MOV, TURN, 0);
	load(program, R1, OF_SCRATCH(has_tried_cache));
	emit_branch(assembler, BPF_JNE, R1, false, loop);
	set(program, OF_SCRATCH(has_tried_cache), true);
	find_cached_thread(program);
	load_from(program, R9, R0, 0, sizeof(u64));
	try_thread(program, found);

	place_label(assembler, loop);
	search_one(program, found, none);
	repeat(program, loop, THREADS_AT_ONCE);
	hand_on_to(program, slot);
	emit_jump(assembler, failed);

	place_label(assembler, found);
	store(program, OF_SCRATCH(thread), R9);
	find_cached_thread(program);
	emit_store(assembler, R0, 0, sizeof(u64), R9);
	if (has_frame_in_cframe(program))
		refuse_dead_frame(program, failed);
	hand_on_to(program, slot + 1);
	place_label(assembler, failed);
	finish_as(program, WALK_FAILED, output);
	place_label(assembler, none);
	set(program, OF_SCRATCH(heading.result), WALK_WHOLE);
	end_with_output(program, output);
}

static void load_field(const struct writing *program, u8 target, struct field_window window,
		       enum python_field field, size_t size)
{
	load(program, target,
	     offsetof(struct scratch, window) + program->layout->at[field] - window.start, size);
}

/* As fingerprint_add(), to R9. */
static void add_to_fingerprint(const struct writing *program, size_t offset)
{
	struct assembler *to = program->to;

	load(program, R1, offset, sizeof(u64));
	emit_with_register(to, BPF_XOR, R9, R1);
	emit_wide_number(to, R1, FINGERPRINT_FACTOR);
	emit_with_register(to, BPF_MUL, R9, R1);
	emit_with_register(to, BPF_MOV, R1, R9);
	emit_with_number(to, BPF_RSH, R1, 32);
	emit_with_register(to, BPF_XOR, R9, R1);
}

/* After a read. A page that the process has not touched cannot be read from here. */
static void note_miss(const struct writing *program)
{
	load(program, R1, OF_SCRATCH(misses));
	emit_with_register(program->to, BPF_OR, R1, R0);
	store(program, OF_SCRATCH(misses), R1);
}

/* From the object that the code's `field` points at. Adds the first word. */
static void fetch_content(const struct writing *program, enum python_field field, size_t size,
			  s32 distance)
{
	load_field(program, R3, python_code_window(program->layout), field, sizeof(u64));
	fetch(program, offsetof(struct scratch, content), size, R3, distance);
	note_miss(program);
	add_to_fingerprint(program, offsetof(struct scratch, content));
}

/* Adds the last `covered` of the R2 bytes at R3. A branch would double the verifier's work. */
static void add_tail_to_fingerprint(const struct writing *program, s32 covered)
{
	const size_t tail = offsetof(struct scratch, tail);
	struct assembler *to = program->to;

	/* R1 gets the number of bytes to skip, or 0 if that is negative. */
	emit_address(to, R1, R2, -covered);
	emit_with_register(to, BPF_MOV, R4, R1);
	emit_with_number(to, BPF_RSH, R4, 63);
	emit_with_number(to, BPF_XOR, R4, 1);
	emit_with_register(to, BPF_MUL, R1, R4);
	emit_with_register(to, BPF_ADD, R3, R1);
	emit_with_register(to, BPF_SUB, R2, R1);
	emit_with_number(to, BPF_AND, R2, 2 * covered - 1);

	for (size_t word = 0; word < (size_t)covered; word += sizeof(u64))
		set(program, tail + word, sizeof(u64), 0);
	emit_address(to, R1, SCRATCH, (s32)tail);
	emit_call(to, BPF_FUNC_probe_read_user);
	note_miss(program);
	for (size_t word = 0; word < (size_t)covered; word += sizeof(u64))
		add_to_fingerprint(program, tail + word);
}

static void add_string_to_fingerprint(const struct writing *program, enum python_field field,
				      s32 covered)
{
	const size_t state = offsetof(struct scratch, content) + STRING_LENGTH_TO_STATE;
	struct assembler *to = program->to;

	fetch_content(program, field, STRING_LENGTH_TO_STATE + sizeof(u32),
		      at(program, STRING_LENGTH));
	load(program, R2, state, sizeof(u32));
	emit_with_number(to, BPF_RSH, R2, STATE_WIDTH_SHIFT);
	emit_with_number(to, BPF_AND, R2, STATE_WIDTH_MASK);
	load(program, R1, OF_SCRATCH(content[0]));
	emit_with_register(to, BPF_MUL, R2, R1);

	load(program, R1, state, sizeof(u32));
	emit_with_number(to, BPF_RSH, R1, __builtin_ctz(STATE_ASCII));
	emit_with_number(to, BPF_AND, R1, 1);
	emit_with_number(to, BPF_XOR, R1, 1);
	emit_with_number(to, BPF_MUL, R1, at(program, STRING_ASCII_TO_OTHER));
	load_field(program, R3, python_code_window(program->layout), field, sizeof(u64));
	emit_with_register(to, BPF_ADD, R3, R1);
	emit_with_number(to, BPF_ADD, R3, at(program, STRING_ASCII));
	add_tail_to_fingerprint(program, covered);
}

static void add_window_to_fingerprint(const struct writing *program)
{
	for (size_t word = 0; word < python_code_window(program->layout).size; word += sizeof(u64))
		add_to_fingerprint(program, offsetof(struct scratch, window) + word);
}

/* Neighbouring frames are mostly of one file, and reading is what takes the time. */
static void start_fingerprint_with_file(const struct writing *program)
{
	const struct field_window code = python_code_window(program->layout);
	const struct bpf_label is_known = new_label(program->to);

	load(program, R9, OF_SCRATCH(file_fingerprint));
	load(program, R1, OF_SCRATCH(file));
	load_field(program, R3, code, CODE_FILE, sizeof(u64));
	emit_branch_on_registers(program->to, BPF_JEQ, R1, R3, is_known);
	store(program, OF_SCRATCH(file), R3);
	emit_with_number(program->to, BPF_MOV, R9, 0);
	add_string_to_fingerprint(program, CODE_FILE, PATH_TAIL);
	store(program, OF_SCRATCH(file_fingerprint), R9);
	place_label(program->to, is_known);
}

/* Unlike the short name, it is not interned, so its hash may never be set. */
static void add_full_name_to_fingerprint(const struct writing *program)
{
	const struct field_window code = python_code_window(program->layout);
	const struct bpf_label is_short_name = new_label(program->to);

	load_field(program, R1, code, CODE_NAME, sizeof(u64));
	load_field(program, R2, code, CODE_FULL_NAME, sizeof(u64));
	emit_branch_on_registers(program->to, BPF_JEQ, R1, R2, is_short_name);
	add_string_to_fingerprint(program, CODE_FULL_NAME, FULL_NAME_TAIL);
	place_label(program->to, is_short_name);
}

/* To R9. It is the same as fingerprint_of() in code_object.c. */
static void work_out_fingerprint(const struct writing *program)
{
	start_fingerprint_with_file(program);
	add_window_to_fingerprint(program);
	fetch_content(program, CODE_NAME, sizeof(u64),
		      at(program, STRING_LENGTH) + at(program, STRING_LENGTH_TO_HASH));
	fetch_content(program, CODE_LINES, BYTES_SIZE_TO_DATA + sizeof(u64),
		      at(program, BYTES_SIZE));
	add_to_fingerprint(program, offsetof(struct scratch, content) + BYTES_SIZE_TO_DATA);
	if (python_has_serial_numbers(program->layout))
		return;
	load(program, R2, OF_SCRATCH(content[0]));
	load_field(program, R3, python_code_window(program->layout), CODE_LINES, sizeof(u64));
	emit_with_number(program->to, BPF_ADD, R3, at(program, BYTES_DATA));
	add_tail_to_fingerprint(program, LINE_TABLE_TAIL);
	if (at(program, CODE_FULL_NAME) != at(program, CODE_NAME))
		add_full_name_to_fingerprint(program);
}

static void find_cached_fingerprint(const struct writing *program)
{
	load(program, R0, OF_SCRATCH(word));
	emit_with_number(program->to, BPF_AND, R0, CACHED_FINGERPRINTS - 1);
	look_up(program, program->maps->fingerprints, R0);
}

/*
 * Where code objects have serial numbers, a hash of the window tells them apart. An entry has the
 * upper half of that hash and the fingerprint in one word, which other CPUs see whole.
 */
static void recall_fingerprint(const struct writing *program)
{
	struct assembler *to = program->to;
	const struct bpf_label done = new_label(to);

	load(program, R9, OF_SCRATCH(heading.tid));
	add_window_to_fingerprint(program);
	store(program, OF_SCRATCH(word), R9);
	find_cached_fingerprint(program);
	emit_with_register(to, BPF_MOV, R1, R9);
	load_from(program, R9, R0, 0, sizeof(u64));
	emit_with_register(to, BPF_XOR, R1, R9);
	emit_with_number(to, BPF_RSH, R1, 32);
	emit_branch(to, BPF_JEQ, R1, 0, done);

	work_out_fingerprint(program);
	load(program, R1, OF_SCRATCH(misses));
	emit_branch(to, BPF_JNE, R1, 0, done);
	find_cached_fingerprint(program);
	store(program, offsetof(struct scratch, word), sizeof(u32), R9);
	load(program, R1, OF_SCRATCH(word));
	emit_store(to, R0, 0, sizeof(u64), R1);
	place_label(to, done);
}

/* Of the code object in R3, to the lower half of R9. */
static void take_fingerprint(const struct writing *program)
{
	const struct field_window code = python_code_window(program->layout);

	fetch(program, offsetof(struct scratch, window), code.size, R3, (s32)code.start);
	(python_has_serial_numbers(program->layout) ? recall_fingerprint
						    : work_out_fingerprint)(program);
}

/* Points `entry` at the walk's next frame. */
static void find_entry(const struct writing *program, u8 entry, struct bpf_label full)
{
	load(program, R1, OF_SCRATCH(heading.count));
	emit_branch(program->to, BPF_JGE, R1, MOST_WALKED_FRAMES, full);
	emit_with_number(program->to, BPF_MUL, R1, sizeof(struct walked_frame));
	emit_address(program->to, entry, SCRATCH, offsetof(struct scratch, frames));
	emit_with_register(program->to, BPF_ADD, entry, R1);
}

/* For the entry in R9. Goes to `done` if the frame is an anchor and nothing else. */
static void note_anchor(const struct writing *program, struct bpf_label done)
{
	const struct field_window frame = python_frame_window(program->layout);
	struct assembler *to = program->to;
	const struct bpf_label has_none = new_label(to);

	emit_store_number(to, R9, MEMBER(walked_frame, anchor), 0);
	if (program->layout->minor > 10) {
		load_field(program, R1, frame, FRAME_OWNER, 1);
		emit_branch(to, BPF_JLT, R1,
			    has_cframe_anchors(program) ? true : at(program, FIRST_NATIVE_OWNER),
			    has_none);
	}
	if (has_cframe_anchors(program)) {
		load(program, R3, OF_SCRATCH(cframe));
		emit_store(to, R9, MEMBER(walked_frame, anchor), R3);
		fetch(program, OF_SCRATCH(cframe), R3, at(program, CFRAME_PREVIOUS));
	} else {
		load(program, R3, OF_SCRATCH(other_word));
		emit_store(to, R9, MEMBER(walked_frame, anchor), R3);
		emit_store_number(to, R9, MEMBER(walked_frame, code), 0);
		emit_jump(to, done);
	}
	place_label(to, has_none);
}

/* For the entry in R9. Leaves the code object in R3. */
static void note_code(const struct writing *program)
{
	const struct field_window frame = python_frame_window(program->layout);
	struct assembler *to = program->to;

	load_field(program, R3, frame, FRAME_CODE, sizeof(u64));
	emit_with_number(to, BPF_AND, R3, ~REFERENCE_TAGS);
	emit_store(to, R9, MEMBER(walked_frame, code), R3);
	if (program->layout->minor == 10) {
		load_field(program, R1, frame, FRAME_INSTRUCTION, sizeof(s32));
		emit_with_number(to, BPF_LSH, R1, 1);
	} else {
		load_field(program, R1, frame, FRAME_INSTRUCTION, sizeof(u64));
		emit_with_register(to, BPF_SUB, R1, R3);
		emit_with_number(to, BPF_SUB, R1, at(program, CODE_INSTRUCTIONS));
	}
	emit_store(to, R9, MEMBER(walked_frame, position), R1);
}

struct walk_exits {
	struct bpf_label whole, too_deep, failed;
};

static void walk_one(const struct writing *program, const struct walk_exits *exits)
{
	const struct field_window frame = python_frame_window(program->layout);
	struct assembler *to = program->to;
	const struct bpf_label done = new_label(to);

	load(program, R3, OF_SCRATCH(frame));
	emit_branch(to, BPF_JEQ, R3, 0, exits->whole);
	store(program, OF_SCRATCH(other_word), R3);
	fetch(program, offsetof(struct scratch, window), frame.size, R3, (s32)frame.start);
	emit_branch(to, BPF_JNE, R0, 0, exits->failed);
	load_field(program, R1, frame, FRAME_PREVIOUS, sizeof(u64));
	store(program, OF_SCRATCH(frame), R1);
	find_entry(program, R9, exits->too_deep);
	note_anchor(program, done);
	note_code(program);
	take_fingerprint(program);
	find_entry(program, R2, exits->too_deep);
	emit_store(to, R2, MEMBER(walked_frame, fingerprint), R9);
	place_label(to, done);
	load(program, R1, OF_SCRATCH(heading.count));
	emit_with_number(to, BPF_ADD, R1, 1);
	store(program, OF_SCRATCH(heading.count), R1);
}

/* Only the first cframe should be left, which is a member of the thread's state. */
static void note_last_cframe(const struct writing *program)
{
	const struct bpf_label is_first = new_label(program->to);

	load(program, R1, OF_SCRATCH(cframe));
	load(program, R2, OF_SCRATCH(thread));
	emit_with_register(program->to, BPF_SUB, R1, R2);
	emit_branch(program->to, BPF_JLT, R1, LARGEST_THREAD_STATE, is_first);
	load(program, R1, OF_SCRATCH(cframe));
	emit_with_number(program->to, BPF_OR, R1, 1); /* so that NULL is not taken for none */
	store(program, OF_SCRATCH(heading.outer_anchor), R1);
	place_label(program->to, is_first);
}

void write_walk_program(struct assembler *assembler, const struct walker_maps *maps,
			const struct python_layout *layout, u32 slot)
{
	const struct writing *program = (struct writing[]){ begin(assembler, maps, layout) };
	const struct walk_exits exits = { new_label(assembler), new_label(assembler),
					  new_label(assembler) };
	const struct bpf_label loop = new_label(assembler), output = new_label(assembler);

	find_scratch(program);
	emit_with_number(assembler, BPF_MOV, TURN, 0);
	place_label(assembler, loop);
	walk_one(program, &exits);
	repeat(program, loop, FRAMES_AT_ONCE);
	hand_on_to(program, slot);
	place_label(assembler, exits.too_deep);
	finish_as(program, WALK_TOO_DEEP, output);
	place_label(assembler, exits.failed);
	finish_as(program, WALK_FAILED, output);
	place_label(assembler, exits.whole);
	if (has_cframe_anchors(program))
		note_last_cframe(program);
	set(program, OF_SCRATCH(heading.result), WALK_WHOLE);
	end_with_output(program, output);
}
