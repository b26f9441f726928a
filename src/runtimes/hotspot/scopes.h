/* The calls that a compiled method's debug information gives for one of its points. */
#pragma once

#include "runtimes/hotspot/blob.h"
#include "runtimes/hotspot/methods.h"

/* The compiled method itself comes first, and then each call that was inlined in the one before. */
struct scope_chain {
	struct java_scope {
		u64 method;
		u32 bytecode_index; /* may be ANY_BYTECODE in the last */
	} scopes[MOST_SITE_CALLS];
	u32 count;
};

/* The compiled method alone, at no particular bytecode. */
void scope_chain_of_method(struct scope_chain *chain, const struct code_blob *blob);
/* False if the information is malformed. */
bool scope_chain_at(struct scope_chain *chain, const struct code_blob *blob, const struct jvm *jvm,
		    const struct debug_point *point);
/* Leaves in `chain` only what `other`, of the same blob, says too. */
void scope_chain_keep_common(struct scope_chain *chain, const struct scope_chain *other);
