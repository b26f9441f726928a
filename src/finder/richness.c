#include "finder/richness.h"

/* A separate debug file keeps the headers of the code sections, but not their content. */
bool elf_has_code(const struct elf_file *elf)
{
	bool emptied = false;

	array_for_each(section, elf->sections, elf->section_count) {
		if (!(section->flags & SHF_EXECINSTR) || !section->size)
			continue;
		if (section->type != SHT_NOBITS)
			return true;
		emptied = true;
	}
	return !emptied;
}

unsigned elf_richness(const struct elf_file *elf)
{
	static const char *const best_first[] = { ".debug_info", ".debug_line", ".debug_frame",
						  ".symtab" };
	unsigned score = 0;

	for (size_t i = 0; elf && i < ARRAY_SIZE(best_first); i++)
		score = score << 1 | !!elf_find_section(elf, best_first[i]);
	return score;
}
