#include "arch/instruction.h"

struct instruction measure_instruction(const struct arch *arch, const struct code_position *at)
{
	struct instruction instruction = { 0 };

	if (!arch->shortest_instruction)
		instruction.size = 4;
	else if (arch->instruction_size)
		instruction.size = (u8)arch->instruction_size(*at->code.data);
	else
		arch->abi->decode(at, &instruction);
	return instruction;
}
