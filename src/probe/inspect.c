#include "probe/inspect.h"

#include "base/text.h"
#include "probe/machine_code.h"
#include "probe/points/sites.h"
#include "probe/symbols.h"
#include "sys/uname.h"

struct opened_target {
	enum probe_target_kind kind;
	const char *file;
	struct error *error;
	struct probe_target target;
};

void inspector_free(struct inspector *inspector)
{
	vec_for_each(opened, &inspector->targets) {
		probe_target_close(&(*opened)->target);
		error_free((*opened)->error);
		free(*opened);
	}
	vec_free(&inspector->targets);
}

static struct opened_target *open_target(struct inspector *inspector,
					 const struct probe_definition *definition)
{
	vec_for_each(known, &inspector->targets)
		if ((*known)->kind == definition->kind && !strcmp((*known)->file, definition->file))
			return *known;

	struct opened_target *opened = NEW(struct opened_target);
	struct probe_settings settings = *inspector->settings;

	settings.is_live = true;
	settings.program = definition->kind == TARGET_PROGRAM ? definition->file : NULL;
	settings.module = definition->kind == TARGET_MODULE ? definition->file : NULL;
	opened->kind = definition->kind;
	opened->file = definition->file;
	opened->error = probe_target_open(&opened->target, &settings, inspector->warnings);
	vec_push(&inspector->targets, opened);
	return opened;
}

static struct error *compare_ids(struct inspector *inspector, const char *name,
				 const struct build_id *found, const struct build_id *wanted)
{
	if (!wanted->size)
		warnings_add(
			inspector->warnings,
			"%s: the definitions state no build id, so nothing shows that they fit it",
			name);
	else if (!build_id_equal(found, wanted))
		return error_new("%s has %s%s, but the definitions were made for build id %s; "
				 "run `afar probe -D` on this build",
				 name, found->size ? "build id " : "no build id",
				 build_id_format(found).hex, build_id_format(wanted).hex);
	return NULL;
}

static struct error *check_program(struct inspector *inspector,
				   const struct probe_definition *definition)
{
	struct opened_target *opened = open_target(inspector, definition);
	struct probe_target *target = &opened->target;
	struct utsname host;
	u64 address;

	if (opened->error)
		return error_new("%s", opened->error->message);
	TRY(compare_ids(inspector, definition->file, &target->build_id, &definition->build_id));
	kernel_uname(&host);

	const struct arch *arch = arch_by_name(host.machine);

	if (arch && arch->lacks_compat_uprobes && target->arch == arch->compat)
		return error_new("%s is a 32-bit program, in which an %s kernel has no uprobes",
				 definition->file, arch->name);
	if (arch && target->arch != arch && target->arch != arch->compat)
		return error_new(
			"%s is built for %s, and this kernel is for %s; -D gives definitions "
			"that --apply adds on the board",
			definition->file, target->arch->name, arch->name);
	if (!elf_offset_to_address(target->binary->image, definition->offset, &address))
		return error_new("%s has no code at offset 0x%" PRIx64, definition->file,
				 definition->offset);
	return check_uprobe_address(target, address);
}

struct error *inspector_check(struct inspector *inspector,
			      const struct probe_definition *definition)
{
	if (definition->kind == TARGET_PROGRAM)
		return check_program(inspector, definition);

	bool is_module = definition->kind == TARGET_MODULE;
	struct build_id id =
		is_module ? running_module_build_id(definition->file) : running_kernel_build_id();

	if (is_module && !id.size && definition->build_id.size)
		return error_new("the module %s is not loaded, so its build id cannot be checked; "
				 "load it first",
				 definition->file);
	return compare_ids(inspector, is_module ? definition->file : "the running kernel", &id,
			   &definition->build_id);
}

static bool find_address(const struct probe_target *target,
			 const struct probe_definition *definition, u64 *address)
{
	if (definition->kind == TARGET_PROGRAM)
		return elf_offset_to_address(target->binary->image, definition->offset, address);

	const struct symbol_entry *base =
		definition->symbol ? probe_symbol_named(target, definition->symbol) : NULL;

	*address = base ? base->start + definition->offset : 0;
	return base;
}

/* The line that starts at `address` in the file of `instance`, counted from its heading; or -1. */
static s64 relative_line(const struct entry *instance, u64 address)
{
	const struct line_table *lines = tree_statements(instance->tree);
	const char *file = entry_file(instance, DW_AT_decl_file);
	u64 heading = entry_number(instance, DW_AT_decl_line);

	if (address == entry_start(instance))
		return 0;
	vec_for_each(row, &lines->rows) {
		const char *own =
			row->address == address ? line_files_path(&lines->files, row->file) : NULL;

		if (own && file && row->line >= heading && !strcmp(own, file))
			return (s64)(row->line - heading);
	}
	return -1;
}

static bool write_source_place(struct probe_target *target, u64 address, bool is_return,
			       struct buffer *out)
{
	const struct entry *function =
		probe_target_catalog(target) ? catalog_function_at(target->catalog, address) : NULL;

	if (!function)
		return false;
	if (address == entry_start(function) + local_entry_offset(target, entry_start(function)))
		address = entry_start(function);

	const struct entry *instance =
		address == entry_start(function) ? function : innermost_instance(function, address);
	const char *name = entry_name(instance), *file = entry_file(instance, DW_AT_decl_file);
	s64 line = relative_line(instance, address);

	if (!name || !file || line < 0)
		return false;
	buffer_string(out, name);
	if (line)
		buffer_printf(out, ":%" PRId64, line);
	buffer_printf(out, "%s@%s", is_return ? "%return" : "", path_base_name(file));
	return true;
}

static bool write_known_place(struct probe_target *target,
			      const struct probe_definition *definition, struct buffer *out)
{
	u64 address;

	if (!find_address(target, definition, &address))
		return false;
	if (BUILT_WITH(probe_points) &&
	    write_source_place(target, address, definition->is_return, out))
		return true;

	const struct symbol_entry *symbol = probe_symbol_at(target, address, definition->event);

	if (!symbol)
		return false;
	buffer_string(out, readable_name(target, symbol->name));
	if (address > symbol->start + local_entry_offset(target, symbol->start))
		buffer_printf(out, "+%" PRIu64, address - symbol->start);
	buffer_string(out, definition->is_return ? "%return" : "");
	return true;
}

const char *inspector_where(struct inspector *inspector, const struct probe_definition *definition,
			    struct arena *arena)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct opened_target *opened = open_target(inspector, definition);
	AUTO_FREE string_list arguments = { 0 };

	/* Without -k, a kernel with no vmlinux and no readable kallsyms is nothing to remark on. */
	if (opened->error && definition->kind == TARGET_KERNEL &&
	    inspector->settings->paths.vmlinux)
		warnings_add(inspector->warnings, "%s", opened->error->message);
	if (opened->error || !write_known_place(&opened->target, definition, &text)) {
		definition_write_place(definition, &text);
		buffer_string(&text, definition->is_return ? "%return" : "");
	} else if (definition->kind != TARGET_KERNEL) {
		buffer_printf(&text, " in %s", definition->file);
	}
	text_split(definition->arguments, ' ', arena, &arguments);
	vec_for_each(argument, &arguments)
		buffer_printf(&text, "%s %.*s", argument == arguments.items ? " with" : "",
			      (int)strcspn(*argument, "="), *argument);
	return arena_strdup(arena, buffer_text(&text));
}
