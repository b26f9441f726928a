/* Names, lines and code from a jitdump file. */
#include <unistd.h>

#include "base/file.h"
#include "symbols/followed_file.h"
#include "symbols/late_symbols.h"
#include "symbols/symbolizer.h"
#include "sys/clock.h"

#define LARGEST_JITDUMP (SIZE_MAX > UINT32_MAX ? 4095 * MIB : 1024 * MIB)

struct jitdump_symbolizer {
	struct symbolizer symbolizer;
	const char *recorded_path;
	u64 pid;
	struct file_content content;
	struct jitdump dump;
	struct late_symbols names; /* its lock also guards the dump while that grows */
	size_t named_count;
	bool is_growing;
	struct followed_file followed; /* has no path if the dump comes with the recording */
	u64 last_look;
};

/* Takes over `error`, which is that of reading the dump. */
static struct error *check_machine(struct jitdump_symbolizer *jit, const char *path,
				   struct error *error)
{
	const struct arch *arch = finder_origin(jit->symbolizer.pool->finder)->arch;
	u16 machine = jit->dump.elf_machine;

	if (!jit->dump.functions.count || !machine || !arch || machine == arch->elf_machine ||
	    (arch->compat && machine == arch->compat->elf_machine))
		return error;
	error_free(error);
	jit->dump.functions.count = jit->dump.placements.count = 0;
	return error_new("%s: holds code for another machine than %s; give --symfs a copy of the "
			 "recorded file",
			 path, arch->name);
}

static struct error *read_dump(struct jitdump_symbolizer *jit)
{
	struct finder *finder = jit->symbolizer.pool->finder;
	const struct attachment *attached = attachments_find(finder_origin(finder)->attachments,
							     ATTACHMENT_JIT_DUMP, &jit->pid);
	AUTO_FREE char *path = attached ? xstrdup(attached->name)
					: finder_find_written_file(finder, jit->recorded_path);
	struct error *error = attached ? NULL
			      : path   ? file_read_regular(path, LARGEST_JITDUMP, &jit->content)
				       : error_new("%s: not found", jit->recorded_path);

	if (error) {
		warnings_add(jit->symbolizer.pool->warnings,
			     "%s; keep it with the recording, as 'afar archive --all' does",
			     error->message);
		error_free(error);
		return NULL;
	}
	error = jitdump_parse(path, attached ? attached->content : jit->content.bytes, &jit->dump);
	return check_machine(jit, path, error);
}

static void name_new_functions(struct jitdump_symbolizer *jit)
{
	struct symbol_table table = { 0 };

	while (jit->named_count < jit->dump.functions.count) {
		const struct jit_function *function =
			&jit->dump.functions.items[jit->named_count++];

		vec_push(&table.entries,
			 (struct symbol_entry){ function->offset, function->offset + function->size,
						function->name, .traits = SYMBOL_SIZED });
	}
	symbol_table_finish(&table);
	late_symbols_add(&jit->names, &table);
}

/* A file that starts afresh is a later program's. Its times keep its code from earlier samples. */
static void take_part(struct jitdump_symbolizer *jit, const char *path, struct bytes part,
		      bool starts_afresh)
{
	pthread_mutex_lock(&jit->names.lock);
	if (starts_afresh)
		jitdump_expect_header(&jit->dump);

	struct error *error =
		part.size ? check_machine(jit, path, jitdump_parse_part(path, part, &jit->dump))
			  : NULL;

	name_new_functions(jit);
	pthread_mutex_unlock(&jit->names.lock);
	jit->is_growing = !error;
	warnings_add_error(jit->symbolizer.pool->warnings, error);
}

static void look_at_file(struct jitdump_symbolizer *jit)
{
	CLEANUP(buffer_free) struct buffer added = { 0 };
	bool restarted;

	jit->last_look = monotonic_now();

	struct error *error =
		followed_file_read(&jit->followed, LARGEST_JITDUMP, &added, &restarted);

	take_part(jit, jit->followed.path, buffer_bytes(&added), restarted);
	jit->is_growing &= !error;
	warnings_add_error(jit->symbolizer.pool->warnings, error);
}

static bool start_following(struct jitdump_symbolizer *jit)
{
	const struct attachments *attachments = symbolizer_attachments(&jit->symbolizer);

	if (!attachments->is_live || attachments_find(attachments, ATTACHMENT_JIT_DUMP, &jit->pid))
		return false;

	AUTO_FREE char *path =
		finder_find_written_file(jit->symbolizer.pool->finder, jit->recorded_path);

	if (!path || access(path, R_OK))
		return false;
	jit->followed.path = xstrdup(path);
	look_at_file(jit);
	return true;
}

static void load(struct symbolizer *symbolizer)
{
	struct jitdump_symbolizer *jit = (struct jitdump_symbolizer *)symbolizer;

	jit->is_growing =
		attachments_are_coming(symbolizer_attachments(symbolizer), ATTACHMENT_JIT_DUMP);
	if (jit->is_growing || start_following(jit))
		return;
	warnings_add_error(symbolizer->pool->warnings, read_dump(jit));
	name_new_functions(jit);
}

bool symbolizer_extend_jitdump(struct symbolizer *symbolizer, u64 time)
{
	struct jitdump_symbolizer *jit = (struct jitdump_symbolizer *)symbolizer;
	const struct attachments *attachments = symbolizer_attachments(symbolizer);

	symbolizer_prepare_symbols(symbolizer);
	if (jit->followed.path) {
		/* A time that is still to come is of another boot, whose programs have ended. */
		if (jit->is_growing && time > jit->last_look && time <= monotonic_now())
			look_at_file(jit);
		return jit->is_growing;
	}
	for (const struct attachment *part;
	     jit->is_growing && (part = attachments_next(attachments, &jit->names.walk));)
		if (part->kind == ATTACHMENT_JIT_DUMP && part->key == jit->pid)
			take_part(jit, part->name, part->content, !part->content.size);
	return jit->is_growing;
}

struct bytes symbolizer_jitdump_eh_frame(struct symbolizer *symbolizer, u64 offset, u64 *place)
{
	struct jitdump_symbolizer *jit = (struct jitdump_symbolizer *)symbolizer;

	GUARD(&jit->names.lock);

	const struct jit_function *function = jitdump_function_at(&jit->dump, offset);

	if (!function)
		return (struct bytes){ 0 };
	*place = jit_function_eh_frame_offset(function);
	return function->eh_frame;
}

static const struct symbol *find_symbol(struct symbolizer *symbolizer, u64 offset)
{
	struct jitdump_symbolizer *jit = (struct jitdump_symbolizer *)symbolizer;

	GUARD(&jit->names.lock);
	return late_symbol_at(symbolizer, &jit->names, offset);
}

static bool find_line(struct symbolizer *symbolizer, u64 offset, const char **file, u32 *line)
{
	struct jitdump_symbolizer *jit = (struct jitdump_symbolizer *)symbolizer;

	GUARD(&jit->names.lock);
	return jitdump_line_at(&jit->dump, offset, file, line);
}

static void release(struct symbolizer *symbolizer)
{
	struct jitdump_symbolizer *jit = (struct jitdump_symbolizer *)symbolizer;

	late_symbols_free(&jit->names);
	jitdump_free(&jit->dump);
	file_release(&jit->content);
	free(jit->followed.path);
}

static const struct symbolizer_kind kind = {
	.load = load, .symbol = find_symbol, .line = find_line, .release = release
};

struct symbolizer *symbolizer_for_jitdump(struct symbolizer_pool *pool, const char *recorded_path,
					  s32 pid)
{
	pthread_mutex_lock(&pool->lock);
	struct jitdump_symbolizer *jit = symbolizer_new(pool, &kind, sizeof(*jit));
	pthread_mutex_unlock(&pool->lock);

	jit->pid = (u32)pid;
	jit->recorded_path = arena_strdup(&jit->symbolizer.arena, recorded_path);
	return &jit->symbolizer;
}

const struct jitdump *symbolizer_jitdump(struct symbolizer *symbolizer)
{
	if (symbolizer->kind != &kind)
		return NULL;
	symbolizer_prepare_symbols(symbolizer);
	return &((struct jitdump_symbolizer *)symbolizer)->dump;
}
