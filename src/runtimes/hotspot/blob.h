/* A copy of one piece of a JVM's code cache: a compiled method, the interpreter, or stubs. */
#pragma once

#include "arch/instruction.h"
#include "base/buffer.h"
#include "base/map.h"
#include "runtimes/hotspot/jvm.h"

#define LARGEST_FRAME MIB

/* A place for which the compiler has recorded the calls in progress: the JVM's PcDesc. */
struct debug_point {
	u32 offset; /* in the code; for a call, that of its return address */
	u32 scope;  /* where the innermost call is described, in `scopes` */
};

/* Equal for two looks at one blob, and never for two compilations. */
struct blob_identity {
	u64 start, end, name, method, compile_id;
};

struct code_blob {
	struct blob_identity identity;
	struct sighting sighting;
	char name[64];
	enum {
		BLOB_STUBS,
		BLOB_METHOD,
		BLOB_NATIVE_METHOD /* the wrapper that calls it */
	} kind;
	u64 code_start;
	struct buffer code;
	u32 frame_size;     /* in bytes, with the return address; 0 if it varies */
	u64 frame_complete; /* the address at which the prologue has ended */
	size_t kept_bytes;
	struct map sites; /* that have been worked out, by address */

	/* Of methods */
	u64 stubs_start; /* of code that serves its callees and the runtime */
	u64 deopt_handlers[2];
	u32 original_pc_offset; /* in a frame that returns to one of those */
	VEC(struct debug_point) points;
	struct buffer scopes, metadata;
	struct buffer flow; /* an array that is code_flow.c's */
};

/* Reads the header of the blob at `start` into a zeroed `blob`. False if it makes no sense. */
bool code_blob_read_header(struct code_blob *blob, const struct jvm *jvm, u64 start,
			   struct buffer *header);
/* Reads all the rest. */
bool code_blob_read_body(struct code_blob *blob, struct jvm *jvm, struct bytes header);
/* Stubs are added to some blobs as the JVM runs. */
void code_blob_reread_stubs(struct code_blob *blob, const struct jvm *jvm);
/* As jvm_may_keep(), for memory that is freed with the blob. */
bool code_blob_may_keep(struct code_blob *blob, struct jvm *jvm, u64 size);
void code_blob_free(struct code_blob *blob, struct jvm *jvm);

static inline bool code_blob_has_code_at(const struct code_blob *blob, u64 address)
{
	return address - blob->code_start < blob->code.size;
}

/* Its size is at least 1. Outside the blob's code, its flow is unknown. */
struct instruction code_blob_decode(const struct code_blob *blob, const struct jvm *jvm,
				    u64 address);
bool code_blob_has_call_before(const struct code_blob *blob, const struct jvm *jvm, u64 address);
/* The first at `address` or after it, or NULL. */
const struct debug_point *code_blob_next_point(const struct code_blob *blob, u64 address);
const struct debug_point *code_blob_point_at(const struct code_blob *blob, u64 address);
