#include "tasks/dso.h"

#include "base/buffer.h"
#include "base/text.h"

#define USUAL_IDENTITY_SIZE 256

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

static const char *short_name_of(struct arena *arena, const struct dso *dso)
{
	if (dso->has_given_names)
		return path_base_name(dso->path);
	switch (dso->kind) {
	case DSO_JIT:
		return dso->is_runtime ? dso->path : arena_printf(arena, "[JIT] tid %d", dso->pid);
	case DSO_KERNEL_MODULE:
		return kernel_module_name(arena, dso->path);
	default:
		return path_base_name(dso->path);
	}
}

static void describe_identity(struct buffer *key, const struct dso *dso)
{
	u64 numbers[] = { dso->kind, (u64)dso->pid,          dso->start,
			  dso->size, dso->reference_address, dso->is_below_4_gib,
			  dso->born, dso->is_runtime };

	buffer_room(key, USUAL_IDENTITY_SIZE);
	buffer_add(key, numbers, sizeof(numbers));
	buffer_add(key, dso->build_id.bytes, sizeof(dso->build_id.bytes));
	buffer_add(key, &dso->code_id, sizeof(dso->code_id));
	buffer_string(key, dso->path);
}

int dso_compare(const struct dso *left, const struct dso *right)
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

struct dso *dsos_intern(struct dsos *dsos, const struct dso *wanted)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	describe_identity(&key, wanted);
	GUARD(&dsos->lock);

	u32 id = interner_add(&dsos->identities, key.data, key.size);

	if (id == dsos->all.count) {
		struct dso *made = arena_copy(&dsos->arena, wanted, sizeof(*wanted));

		made->id = id;
		made->path = arena_strdup(&dsos->arena, wanted->path);
		made->short_name = short_name_of(&dsos->arena, made);
		if (wanted->reference_symbol)
			made->reference_symbol =
				arena_strdup(&dsos->arena, wanted->reference_symbol);
		atomic_init(&made->state, NULL);
		vec_push(&dsos->all, made);
	}
	return dsos->all.items[id];
}

void dsos_add_build_id(struct dsos *dsos, const char *path, const struct build_id *id)
{
	GUARD(&dsos->lock);
	*vec_slot(&dsos->build_ids, interner_add(&dsos->paths, path, strlen(path))) = *id;
}

struct build_id dsos_build_id(struct dsos *dsos, const struct dso *dso)
{
	struct build_id id = dso->build_id;

	/* With a code id or in a guest, the one listed belongs to another file of that path. */
	if (id.size || dso->code_id.basis || dso_is_in_guest(dso))
		return id;
	GUARD(&dsos->lock);

	u32 listed = interner_find(&dsos->paths, dso->path, strlen(dso->path));

	if (listed != INTERNER_ABSENT)
		id = dsos->build_ids.items[listed];
	return id;
}

struct build_id dsos_lasting_id(struct dsos *dsos, const struct dso *dso)
{
	if (dso->kind != DSO_FILE)
		return (struct build_id){ 0 };
	return code_id_has_hashes(&dso->code_id)
		       ? code_id_encode(&dso->code_id)
		       : build_id_without_padding(dsos_build_id(dsos, dso));
}

void dsos_free(struct dsos *dsos)
{
	interner_free(&dsos->identities);
	interner_free(&dsos->paths);
	vec_free(&dsos->all);
	vec_free(&dsos->build_ids);
	arena_free(&dsos->arena);
}
