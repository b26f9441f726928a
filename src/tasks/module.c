#include "tasks/module.h"

#include "base/buffer.h"
#include "base/text.h"

/* "/lib/modules/6.1/kernel/snd-pcm.ko.xz" is known to the kernel as snd_pcm. */
static const char *kernel_module_name(struct arena *arena, const char *path)
{
	const char *base = path_base_name(path), *extension = strstr(base, ".ko");

	if (!extension)
		return base;

	char *name = arena_printf(arena, "[%.*s]", (int)(extension - base), base);

	for (char *dash = name; (dash = strchr(dash, '-'));)
		*dash = '_';
	return name;
}

static const char *short_name_of(struct arena *arena, const struct module *module)
{
	switch (module->kind) {
	case MODULE_JIT:
		return arena_printf(arena, "[JIT] tid %d", module->pid);
	case MODULE_KERNEL_MODULE:
		return kernel_module_name(arena, module->path);
	default:
		return path_base_name(module->path);
	}
}

static void describe_identity(struct buffer *key, const struct module *module)
{
	u64 numbers[] = { module->kind, (u64)module->pid,          module->start,
			  module->size, module->reference_address, module->is_below_4_gib,
			  module->born };

	buffer_add(key, numbers, sizeof(numbers));
	buffer_add(key, module->build_id.bytes, sizeof(module->build_id.bytes));
	buffer_add(key, &module->code_id, sizeof(module->code_id));
	buffer_string(key, module->path);
}

int module_compare(const struct module *left, const struct module *right)
{
	const struct build_id left_code = code_id_encode(&left->code_id),
			      right_code = code_id_encode(&right->code_id);
	int order =
		strcmp(left->path, right->path)
			?: memcmp(left->build_id.bytes, right->build_id.bytes, BUILD_ID_MAX_SIZE);

	order = order ?: memcmp(left_code.bytes, right_code.bytes, BUILD_ID_MAX_SIZE);
	order = order ?: COMPARE(left->kind, right->kind) ?: COMPARE(left->pid, right->pid);
	order = order ?: COMPARE(left->born, right->born) ?: COMPARE(left->start, right->start);
	return order ?: COMPARE(left->is_below_4_gib, right->is_below_4_gib);
}

struct module *modules_intern(struct modules *modules, const struct module *wanted)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	describe_identity(&key, wanted);
	pthread_mutex_lock(&modules->lock);

	u32 id = interner_add(&modules->identities, key.data, key.size);

	if (id == modules->all.count) {
		struct module *made = arena_copy(&modules->arena, wanted, sizeof(*wanted));

		made->id = id;
		made->path = arena_strdup(&modules->arena, wanted->path);
		made->short_name = short_name_of(&modules->arena, made);
		if (wanted->reference_symbol)
			made->reference_symbol =
				arena_strdup(&modules->arena, wanted->reference_symbol);
		atomic_init(&made->state, NULL);
		vec_push(&modules->all, made);
	}

	struct module *module = modules->all.items[id];

	pthread_mutex_unlock(&modules->lock);
	return module;
}

void modules_add_build_id(struct modules *modules, const char *path, const struct build_id *id)
{
	pthread_mutex_lock(&modules->lock);
	*vec_slot(&modules->build_ids, interner_add(&modules->paths, path, strlen(path))) = *id;
	pthread_mutex_unlock(&modules->lock);
}

struct build_id modules_build_id(struct modules *modules, const struct module *module)
{
	struct build_id id = module->build_id;

	/* With a code id, the one that is listed belongs to another file that had the path. */
	if (id.size || module->code_id.basis)
		return id;
	pthread_mutex_lock(&modules->lock);

	u32 listed = interner_find(&modules->paths, module->path, strlen(module->path));

	if (listed != INTERNER_ABSENT)
		id = modules->build_ids.items[listed];
	pthread_mutex_unlock(&modules->lock);
	return id;
}

void modules_free(struct modules *modules)
{
	interner_free(&modules->identities);
	interner_free(&modules->paths);
	vec_free(&modules->all);
	vec_free(&modules->build_ids);
	arena_free(&modules->arena);
}
