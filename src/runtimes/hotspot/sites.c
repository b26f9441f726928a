#include "runtimes/hotspot/sites.h"

#include "runtimes/hotspot/code_flow.h"

/* What is shown in place of a file's name. */
#define JAVA_RUNTIME "[java]"

static u64 site_of(const struct jvm *jvm, const struct runtime_call *calls, u32 count)
{
	return site_table_add(jvm->process->runtime->sites,
			      &(struct runtime_site){ JAVA_RUNTIME, { "" }, calls, count });
}

static struct runtime_call call_in(const struct java_method *method, const struct jvm *jvm,
				   u32 bytecode_index)
{
	return (struct runtime_call){ method->name, method->file,
				      java_method_line(method, jvm, bytecode_index) };
}

u64 interpreted_site(const struct jvm *jvm, const struct java_method *method, u32 bytecode_index)
{
	const struct runtime_call call = call_in(method, jvm, bytecode_index);

	return site_of(jvm, &call, 1);
}

u64 stub_site(const struct code_blob *blob, const struct jvm *jvm)
{
	return site_of(jvm, &(struct runtime_call){ blob->name, "" }, 1);
}

static bool find_scopes(struct scope_chain *chain, struct code_blob *blob, struct jvm *jvm,
			u64 address, bool is_return)
{
	const struct debug_point *point = is_return ? code_blob_point_at(blob, address) : NULL;
	const u64 instruction = address - is_return;

	/* Each point then describes the code that leads up to it. */
	if (!point && jvm->describes_all_code && instruction >= blob->frame_complete)
		point = code_blob_next_point(blob, instruction + 1);
	if (point)
		return scope_chain_at(chain, blob, jvm, point);
	if (jvm->describes_all_code)
		scope_chain_of_method(chain, blob);
	else
		code_flow_scopes(chain, blob, jvm, instruction);
	return true;
}

u64 compiled_site(struct code_blob *blob, struct java_methods *methods, struct jvm *jvm,
		  u64 address, bool is_return)
{
	const u64 key = address << 1 | is_return;
	u64 site = (uintptr_t)map_get(&blob->sites, key);
	struct runtime_call calls[MOST_SITE_CALLS];
	struct scope_chain chain;

	/* Once the JVM has ended, only that tells whether the code can have been replaced. */
	if (!java_methods_find(methods, jvm, blob->identity.method))
		return 0;
	if (site || !find_scopes(&chain, blob, jvm, address, is_return))
		return site;
	for (u32 i = 0; i < chain.count; i++) {
		const struct java_scope *scope = &chain.scopes[chain.count - 1 - i];
		const struct java_method *method = java_methods_find(methods, jvm, scope->method);

		if (!method)
			return 0;
		calls[i] = call_in(method, jvm, scope->bytecode_index);
	}
	site = site_of(jvm, calls, chain.count);
	if (code_blob_may_keep(blob, jvm, 2 * sizeof(struct map_slot)))
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		map_put(&blob->sites, key, (void *)(uintptr_t)site);
	return site;
}
