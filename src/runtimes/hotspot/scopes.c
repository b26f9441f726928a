#include "runtimes/hotspot/scopes.h"

void scope_chain_of_method(struct scope_chain *chain, const struct code_blob *blob)
{
	chain->scopes[0] = (struct java_scope){ blob->identity.method, ANY_BYTECODE };
	chain->count = 1;
}

bool scope_chain_at(struct scope_chain *chain, const struct code_blob *blob, const struct jvm *jvm,
		    const struct debug_point *point)
{
	struct cursor stream = cursor_over(buffer_bytes(&blob->scopes), false);
	struct cursor metadata = cursor_over(buffer_bytes(&blob->metadata), HOST_BIG_ENDIAN);
	struct java_scope *const end = chain->scopes + MOST_SITE_CALLS, *first = end;

	/* Each scope has its caller's offset, and then two numbers that count from 1. */
	for (u32 offset = point->scope; offset;) {
		if (first-- == chain->scopes)
			return false;
		cursor_seek(&stream, offset);
		offset = jvm_next_number(jvm, &stream);
		cursor_seek(&metadata, ((u64)jvm_next_number(jvm, &stream) - 1) * sizeof(u64));
		first->method = cursor_u64(&metadata);
		/* 0 is the method's entry, which thus becomes ANY_BYTECODE. */
		first->bytecode_index = jvm_next_number(jvm, &stream) - 1;
	}
	chain->count = (u32)(end - first);
	memmove(chain->scopes, first, chain->count * sizeof(*first));
	return chain->count && !stream.failed && !metadata.failed &&
	       chain->scopes[0].method == blob->identity.method;
}

void scope_chain_keep_common(struct scope_chain *chain, const struct scope_chain *other)
{
	for (u32 i = 0; i < chain->count; i++) {
		struct java_scope *scope = &chain->scopes[i];

		if (scope->bytecode_index != other->scopes[i].bytecode_index) {
			scope->bytecode_index = ANY_BYTECODE;
			chain->count = i + 1;
		} else if (i + 1 == other->count || i + 1 == chain->count ||
			   scope[1].method != other->scopes[i + 1].method) {
			chain->count = i + 1;
		}
	}
}
