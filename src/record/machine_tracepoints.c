/* The TRACING_DATA section, which tracepoint/container.c reads. */
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "record/machine.h"

#define LARGEST_TRACEFS_FILE (16 * MIB)
#define FTRACE_SYSTEM "ftrace"

static struct error *encode_file(struct encoder *out, const char *tracefs, const char *path)
{
	AUTO_FREE char *whole = xasprintf("%s/events/%s", tracefs, path);
	CLEANUP(file_release) struct file_content content;

	TRY(file_read(whole, LARGEST_TRACEFS_FILE, &content));
	encode_u64(out, content.bytes.size);
	encode_bytes(out, content.bytes);
	return NULL;
}

/* Each path is "SYSTEM/NAME/format". */
static struct error *encode_system(struct encoder *out, const char *tracefs, const char *system,
				   const struct interner *paths)
{
	AUTO_FREE char *prefix = xasprintf("%s/", system);
	u32 count = 0;

	vec_for_each(path, &paths->keys)
		count += starts_with((const char *)path->data, prefix);
	encode_u32(out, count);
	vec_for_each(path, &paths->keys)
		if (starts_with((const char *)path->data, prefix))
			TRY(encode_file(out, tracefs, (const char *)path->data));
	return NULL;
}

/* The constant strings that events point to. Only root may read them. */
static void encode_kernel_strings(struct encoder *out, const char *tracefs)
{
	AUTO_FREE char *path = xasprintf("%s/printk_formats", tracefs);
	CLEANUP(file_release) struct file_content content;

	error_free(file_read(path, LARGEST_TRACEFS_FILE, &content));
	encode_u32(out, (u32)content.bytes.size);
	encode_bytes(out, content.bytes);
}

static struct error *encode_header(struct encoder *out, const char *tracefs)
{
	static const char *const names[] = { "header_page", "header_event" };

	buffer_string(&out->out, "\x17\x08\x44tracing");
	encode_text(out, "0.6", 1);
	buffer_char(&out->out, out->big_endian);
	buffer_char(&out->out, sizeof(long));
	encode_u32(out, (u32)sysconf(_SC_PAGESIZE));
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		encode_text(out, names[i], 1);
		TRY(encode_file(out, tracefs, names[i]));
	}
	return NULL;
}

struct error *machine_encode_tracepoints(const struct event_list *event_list, struct encoder *out)
{
	CLEANUP(interner_free) struct interner systems = { 0 }, paths = { 0 };
	const char *tracefs = event_list->tracefs;

	vec_for_each(event, &event_list->events) {
		const struct tracepoint_name *name = &event->tracepoint;
		AUTO_FREE char *path =
			name->system ? xasprintf("%s/%s/format", name->system, name->name) : NULL;

		if (path)
			interner_string(&paths, path);
		if (path && strcmp(name->system, FTRACE_SYSTEM))
			interner_string(&systems, name->system);
	}
	if (!paths.keys.count)
		return NULL;
	TRY(encode_header(out, tracefs));
	TRY(encode_system(out, tracefs, FTRACE_SYSTEM, &paths));
	encode_u32(out, (u32)systems.keys.count);
	vec_for_each(system, &systems.keys) {
		encode_text(out, (const char *)system->data, 1);
		TRY(encode_system(out, tracefs, (const char *)system->data, &paths));
	}
	encode_u32(out, 0); /* no kallsyms */
	encode_kernel_strings(out, tracefs);
	encode_u64(out, 0); /* no names of tasks, which the records have */
	return NULL;
}
