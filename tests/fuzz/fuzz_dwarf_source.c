/* The input is an ELF file that is also its own dwz, .dwo and .dwp file. */
#include <stdlib.h>

#include "dwarf/source.h"

#define ADDRESSES_PER_SECTION 24
#define MOST_SECTIONS 32

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static const struct elf_file *open_itself(void *context UNUSED, const struct elf_file *referrer,
					  const char *path UNUSED,
					  const struct build_id *build_id UNUSED)
{
	return referrer;
}

/* Reading each string lets the sanitizer see one that has no end. */
static void look_up(struct source_index *index, u64 address, struct interner *strings)
{
	struct source_frame frames[8];
	size_t count = source_index_frames(index, address, frames, ARRAY_SIZE(frames));

	for (size_t i = 0; i < count; i++) {
		interner_string(strings, frames[i].function ?: "");
		interner_string(strings, frames[i].file ?: "");
	}
	if (source_index_line(index, address, frames) && !count)
		abort();
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct elf_file *elf;
	struct error *error = elf_open_bytes("input", (struct bytes){ data, size }, &elf);

	if (error) {
		error_free(error);
		return 0;
	}

	struct warnings warnings = { 0 };
	struct interner strings = { 0 };
	struct source_index *index = source_index_new(elf, open_itself, NULL, &warnings);

	for (size_t i = 0; index && i < MIN(elf->section_count, MOST_SECTIONS); i++) {
		const struct elf_section *section = &elf->sections[i];

		for (u64 k = 0; section->flags & SHF_EXECINSTR && k <= ADDRESSES_PER_SECTION; k++)
			look_up(index, section->address + section->size * k / ADDRESSES_PER_SECTION,
				&strings);
	}
	source_index_free(index);
	interner_free(&strings);
	warnings_free(&warnings);
	elf_close(elf);
	return 0;
}
