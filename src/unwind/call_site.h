/* The function that a frame is in, and the call that it has made. */
#pragma once

#include "unwind/request.h"
#include "unwind/tables.h"

struct located_frame {
	struct code_site site;
	bool has_address;
	u64 address; /* in the ELF file, as are all addresses below */
};

struct located_frame frame_locate(const struct unwind_request *request, const struct arch *arch,
				  struct unwound_frame frame);
/* These two look in the file of `in`. The size of an instruction that cannot be read is 0. */
bool frame_find_function(const struct located_frame *in, u64 address,
			 struct function_range *function);
struct instruction frame_decode_at(const struct located_frame *in, u64 address);
/* Where the call before a return address goes; 0 if the code does not say. */
u64 frame_call_target(const struct located_frame *caller);

static inline bool function_holds(struct function_range function, u64 address)
{
	return address >= function.start && address < function.end;
}
