#include "runtimes/cpython/frame_names.h"

#include "runtimes/cpython/code_object.h"
#include "runtimes/cpython/line_table.h"

static u64 add_site(const struct frame_names *names, struct runtime_call call)
{
	return site_table_add(
		names->process->runtime->sites,
		&(struct runtime_site){ PYTHON_RUNTIME, names->interpreter, &call, 1 });
}

u64 frame_names_remark(const struct frame_names *names, const char *text)
{
	return add_site(names, (struct runtime_call){ text });
}

static struct code_object *find_code(struct frame_names *names, const struct walked_frame *frame,
				     u64 key)
{
	struct code_object *code = map_get(&names->codes, key);

	if (code)
		return code;
	code = NEW(struct code_object);
	if (!code_object_read(names->process, names->layout, frame, code)) {
		code_object_free(code);
		free(code);
		return NULL;
	}
	map_put(&names->codes, key, code);
	names->size += sizeof(*code) + code->function.capacity + code->file.capacity +
		       code->line_table.capacity;
	return code;
}

u64 frame_names_site(struct frame_names *names, const struct walked_frame *frame)
{
	const u64 code_key = hash_add(hash_u64(frame->code), frame->fingerprint);
	const u64 site_key = hash_add(code_key, (u32)frame->position);
	u64 site = (uintptr_t)map_get(&names->sites, site_key);

	if (site)
		return site;

	struct code_object *code = find_code(names, frame, code_key);

	if (!code)
		return frame_names_remark(names, NULL);
	if (code->is_shim)
		return 0;

	u32 line = python_line_at(names->layout->minor, buffer_bytes(&code->line_table),
				  code->first_line, frame->position);

	site = add_site(names, (struct runtime_call){ buffer_text(&code->function),
						      buffer_text(&code->file), line });
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	map_put(&names->sites, site_key, (void *)(uintptr_t)site);
	names->size += 2 * sizeof(struct map_slot);
	return site;
}

void frame_names_forget(struct frame_names *names)
{
	map_for_each(slot, &names->codes) {
		code_object_free(slot->value);
		free(slot->value);
	}
	map_free(&names->codes);
	map_free(&names->sites);
	names->size = 0;
}
