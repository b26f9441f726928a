#include "symbols/module_layout.h"

#include "base/sort.h"
#include "base/text.h"
#include "finder/finder.h"
#include "symbols/kallsyms.h"

enum fate {
	PLACED,    /* right after the code before it */
	ELSEWHERE, /* in memory that is freed once the module has started */
	UNCERTAIN, /* and so is the place of all that follows */
};

static enum fate fate_of(const struct elf_file *module, const struct elf_section *section)
{
	/* The kernel fills these with stubs, so their size in the file means nothing. */
	static const char *const resized[] = { ".plt", ".stubs", ".ftrace.tramp",
					       ".text.ftrace_trampoline" };

	if (starts_with(section->name, ".init"))
		return module->arch->may_keep_module_init ? UNCERTAIN : ELSEWHERE;
	if (starts_with(section->name, ".exit"))
		return strstr(kernel_module_info(module, "vermagic"), " mod_unload") ? PLACED
										     : UNCERTAIN;
	for (size_t i = 0; i < ARRAY_SIZE(resized); i++)
		if (!strcmp(section->name, resized[i]))
			return UNCERTAIN;
	return PLACED;
}

void module_layout_read(const struct elf_file *module, u64 start, module_layout *layout)
{
	/* Where stubs come first, recorders give the address of .text. */
	bool awaits_text = module->arch->has_module_stubs_first;

	if (module->type != ET_REL || (awaits_text && start % SMALLEST_PAGE == 0))
		return;
	array_for_each(section, module->sections, module->section_count) {
		if (!(section->flags & SHF_EXECINSTR) || !(section->flags & SHF_ALLOC))
			continue;
		if (awaits_text && strcmp(section->name, ".text"))
			continue;
		awaits_text = false;

		enum fate fate = fate_of(module, section);

		if (fate == UNCERTAIN)
			return;
		if (fate == ELSEWHERE)
			continue;
		start = ROUND_UP(start, MAX(section->alignment, 1));
		vec_push(layout, (struct placed_section){ start, section->size, section->address });
		start += section->size;
	}
}

bool module_layout_address(const module_layout *layout, u64 run_time_address, u64 *address)
{
	size_t count = vec_count_keys_up_to(layout, run_time_address);

	if (!count)
		return false;

	const struct placed_section *section = &layout->items[count - 1];

	*address = run_time_address - section->start + section->address;
	return run_time_address - section->start < section->size;
}
