/* Names, lines and code from a jitdump file. */
#include "base/file.h"
#include "symbols/private.h"

#define LARGEST_JITDUMP (SIZE_MAX > UINT32_MAX ? 4095 * MIB : 1024 * MIB)

struct jitdump_namer {
	struct namer namer;
	const char *recorded_path;
	u64 pid;
	struct file_content content;
	struct jitdump dump;
	struct symbol_table table;
	struct shown_symbols shown;
};

static struct error *read_dump(struct jitdump_namer *jit)
{
	struct finder *finder = jit->namer.naming->finder;
	const struct arch *arch = finder_origin(finder)->arch;
	const struct attachment *attached = attachments_find(finder_origin(finder)->attachments,
							     ATTACHMENT_JIT_DUMP, &jit->pid);
	AUTO_FREE char *path = attached ? xstrdup(attached->name)
					: finder_find_written_file(finder, jit->recorded_path);
	struct error *error = attached ? NULL
			      : path   ? file_read_regular(path, LARGEST_JITDUMP, &jit->content)
				       : error_new("%s: not found", jit->recorded_path);

	if (error) {
		notes_add(jit->namer.naming->notes,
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

static void load(struct namer *namer)
{
	struct jitdump_namer *jit = (struct jitdump_namer *)namer;

	notes_add_error(namer->naming->notes, read_dump(jit));
	vec_for_each(function, &jit->dump.functions)
		vec_push(&jit->table.entries,
			 (struct symbol_entry){ function->offset, function->offset + function->size,
						function->name, .traits = SYMBOL_SIZED });
	symbol_table_finish(&jit->table);
	shown_symbols_init(&jit->shown, &jit->table);
}

static const struct symbol *find_symbol(struct namer *namer, u64 offset)
{
	return shown_symbol_at(namer, &((struct jitdump_namer *)namer)->shown, offset, offset);
}

static void release(struct namer *namer)
{
	struct jitdump_namer *jit = (struct jitdump_namer *)namer;

	shown_symbols_free(&jit->shown);
	symbol_table_free(&jit->table);
	jitdump_free(&jit->dump);
	file_release(&jit->content);
}

static const struct namer_kind kind = { .load = load, .symbol = find_symbol, .release = release };

struct namer *namer_for_jitdump(struct naming *naming, const char *recorded_path, s32 pid)
{
	pthread_mutex_lock(&naming->lock);
	struct jitdump_namer *jit = namer_new(naming, &kind, sizeof(*jit));
	pthread_mutex_unlock(&naming->lock);

	jit->pid = (u32)pid;
	jit->recorded_path = arena_strdup(&jit->namer.arena, recorded_path);
	return &jit->namer;
}

const struct jitdump *namer_jitdump(struct namer *namer)
{
	if (namer->kind != &kind)
		return NULL;
	namer_prepare_symbols(namer);
	return &((struct jitdump_namer *)namer)->dump;
}
