/* Names, lines and code from a jitdump file. */
#include "base/file.h"
#include "symbols/kind.h"
#include "symbols/symbolizer.h"

#define LARGEST_JITDUMP (SIZE_MAX > UINT32_MAX ? 4095 * MIB : 1024 * MIB)

struct jitdump_symbolizer {
	struct symbolizer symbolizer;
	const char *recorded_path;
	u64 pid;
	struct file_content content;
	struct jitdump dump;
	struct symbol_table table;
	struct shown_symbols shown;
};

static struct error *read_dump(struct jitdump_symbolizer *jit)
{
	struct finder *finder = jit->symbolizer.pool->finder;
	const struct arch *arch = finder_origin(finder)->arch;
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

	u16 machine = jit->dump.elf_machine;

	if (!jit->dump.functions.count || !machine || !arch || machine == arch->elf_machine ||
	    (arch->compat && machine == arch->compat->elf_machine))
		return error;
	error_free(error);
	jitdump_free(&jit->dump);
	return error_new("%s: holds code for another machine than %s; give --symfs a copy of the "
			 "recorded file",
			 path, arch->name);
}

static void load(struct symbolizer *symbolizer)
{
	struct jitdump_symbolizer *jit = (struct jitdump_symbolizer *)symbolizer;

	warnings_add_error(symbolizer->pool->warnings, read_dump(jit));
	vec_for_each(function, &jit->dump.functions)
		vec_push(&jit->table.entries,
			 (struct symbol_entry){ function->offset, function->offset + function->size,
						function->name, .traits = SYMBOL_SIZED });
	symbol_table_finish(&jit->table);
	shown_symbols_init(&jit->shown, &jit->table);
}

static const struct symbol *find_symbol(struct symbolizer *symbolizer, u64 offset)
{
	return shown_symbol_at(symbolizer, &((struct jitdump_symbolizer *)symbolizer)->shown,
			       offset, offset);
}

static void release(struct symbolizer *symbolizer)
{
	struct jitdump_symbolizer *jit = (struct jitdump_symbolizer *)symbolizer;

	shown_symbols_free(&jit->shown);
	symbol_table_free(&jit->table);
	jitdump_free(&jit->dump);
	file_release(&jit->content);
}

static const struct symbolizer_kind kind = { .load = load,
					     .symbol = find_symbol,
					     .release = release };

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
