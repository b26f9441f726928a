#include "runtimes/hotspot/interpreter.h"

#include "base/sort.h"
#include "base/text.h"
#include "runtimes/process_memory.h"

#define MOST_CODELETS 1024

/* A pass over the instructions of one codelet, as the JVM calls a part of its interpreter. */
struct codelet_sweep {
	const struct unwind_abi *abi;
	struct interpreter_map *map;
	enum interpreter_phase phase;
	u64 phase_start;
	bool has_frame_pointer;
	s32 frame_pointer_offset; /* from the stack pointer */
	unsigned inner_frames;
};

static void start_phase(struct codelet_sweep *sweep, enum interpreter_phase phase, u64 address)
{
	if (sweep->phase != PHASE_IN_FRAME)
		vec_push(&sweep->map->ranges,
			 (struct phase_range){ sweep->phase_start, address, sweep->phase });
	sweep->phase = phase;
	sweep->phase_start = address;
}

static bool stores_sender_stack(struct codelet_sweep *sweep, const struct effect *effect)
{
	if (effect->base != sweep->abi->stack_pointer)
		return false;
	if (effect->kind == EFFECT_SET && effect->index == sweep->abi->frame_pointer) {
		sweep->has_frame_pointer = true;
		sweep->frame_pointer_offset = effect->offset;
	}
	return sweep->has_frame_pointer && effect->kind == EFFECT_STORE &&
	       (s64)effect->offset - sweep->frame_pointer_offset ==
		       SENDER_STACK_SLOT * (s64)sizeof(u64);
}

static bool restores_callers_pointer(struct codelet_sweep *sweep, const struct effect *effect)
{
	if (effect->index != sweep->abi->frame_pointer)
		return false;
	sweep->inner_frames +=
		effect->kind == EFFECT_STORE && effect->base == sweep->abi->stack_pointer;
	if (effect->kind != EFFECT_LOAD || !sweep->inner_frames)
		return effect->kind == EFFECT_LOAD;
	sweep->inner_frames--;
	return false;
}

static void take_instruction(struct codelet_sweep *sweep, u64 address,
			     const struct instruction *instruction)
{
	const u64 next = address + instruction->size;

	array_for_each(effect, instruction->effects, instruction->effect_count) {
		if (sweep->phase == PHASE_ENTERING && stores_sender_stack(sweep, effect)) {
			sweep->map->sender_register = effect->index;
			start_phase(sweep, PHASE_IN_FRAME, next);
		} else if (sweep->phase == PHASE_IN_FRAME &&
			   restores_callers_pointer(sweep, effect)) {
			start_phase(sweep, PHASE_LEAVING, address);
		}
	}
	if (sweep->phase == PHASE_LEAVING &&
	    (instruction->flow == FLOW_RETURN || instruction->flow == FLOW_COMPUTED_JUMP ||
	     instruction->flow == FLOW_TAIL_CALL))
		start_phase(sweep, PHASE_IN_FRAME, next);
}

static void sweep_codelet(struct interpreter_map *map, const struct jvm *jvm,
			  const struct code_blob *blob, u64 start, u64 end)
{
	struct codelet_sweep sweep = { jvm->process->runtime->arch->abi, map };
	u64 address = start + vm_value(&jvm->layout, VM_CODELET_SIZE);
	char description[128];

	if (process_read_string(jvm->process, jvm_read(jvm, start, VM_CODELET_DESCRIPTION),
				description, sizeof(description)) &&
	    starts_with(description, "method entry point"))
		start_phase(&sweep, PHASE_ENTERING, start);
	while (address >= start && address < end) {
		const struct instruction instruction = code_blob_decode(blob, jvm, address);

		take_instruction(&sweep, address, &instruction);
		address += instruction.size;
	}
	start_phase(&sweep, PHASE_IN_FRAME, end);
}

bool interpreter_map_read(struct interpreter_map *map, const struct jvm *jvm,
			  const struct code_blob *blob)
{
	const u64 queue = jvm_read(jvm, 0, VM_INTERPRETER_CODE);
	u64 start = jvm_read(jvm, queue, VM_QUEUE_BUFFER);
	const u64 end = start + jvm_read(jvm, queue, VM_QUEUE_END);

	map->ranges.count = 0;
	map->sender_register = NO_REGISTER;
	if (!code_blob_has_code_at(blob, start) || !code_blob_has_code_at(blob, end - 1))
		return false;
	for (unsigned i = 0; i < MOST_CODELETS && start < end; i++) {
		u64 length = jvm_read(jvm, start, VM_CODELET_LENGTH);

		if (!length || length > end - start)
			return false;
		sweep_codelet(map, jvm, blob, start, start + length);
		start += length;
	}
	return map->is_read = start == end && map->sender_register != NO_REGISTER;
}

enum interpreter_phase interpreter_phase_at(const struct interpreter_map *map, u64 address)
{
	const size_t before = vec_count_keys_up_to(&map->ranges, address);

	return before && address < map->ranges.items[before - 1].end
		       ? map->ranges.items[before - 1].phase
		       : PHASE_IN_FRAME;
}
