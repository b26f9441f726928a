#include "disasm/code_file.h"

#define ALIGNMENT 8

enum code_file_section {
	SECTION_NONE,
	SECTION_TEXT,
	SECTION_SYMBOLS,
	SECTION_NAMES,
	SECTION_ATTRIBUTES,
	SECTION_COUNT
};

static const char names[] = "\0.text\0.symtab\0.strtab\0.attributes\0code\0$a\0$t\0$d\0$x";

struct code_file_writer {
	struct buffer *out;
	const struct object_code *code;
	unsigned word_size;
	struct elf_section sections[SECTION_COUNT];
	unsigned section_count;
};

static void put(struct code_file_writer *writer, u64 value, unsigned size)
{
	for (unsigned i = 0; i < size; i++)
		buffer_char(writer->out,
			    (char)(value >> 8 * (writer->code->big_endian ? size - 1 - i : i)));
}

static void put_word(struct code_file_writer *writer, u64 value)
{
	put(writer, value, writer->word_size);
}

static void put_name(struct code_file_writer *writer, const char *name)
{
	put(writer, (u64)((char *)memmem(names, sizeof(names), name, strlen(name) + 1) - names), 4);
}

static size_t align(struct code_file_writer *writer)
{
	buffer_repeat(writer->out, 0, -writer->out->size % ALIGNMENT);
	return writer->out->size;
}

static void put_symbol(struct code_file_writer *writer, const char *name, u64 value, u8 other)
{
	put_name(writer, name);
	if (writer->word_size == 4) {
		put_word(writer, value);
		put_word(writer, 0);
	}
	put(writer, 0, 1); /* local, without a type */
	put(writer, other, 1);
	put(writer, *name ? SECTION_TEXT : SECTION_NONE, 2);
	if (writer->word_size == 8) {
		put_word(writer, value);
		put_word(writer, 0);
	}
}

static void add_symbols(struct code_file_writer *writer, const region_list *regions)
{
	const struct arch *arch = writer->code->arch;
	const char *marks[] = {
		[REGION_CODE] = arch->mapping_symbol, [REGION_THUMB] = "$t", [REGION_DATA] = "$d"
	};
	struct elf_section section = { ".symtab", SHT_SYMTAB, SECTION_NAMES };

	section.offset = align(writer);
	put_symbol(writer, "", 0, 0);
	section.entry_size = writer->out->size - section.offset;
	put_symbol(writer, "code", writer->code->address,
		   regions->count && regions->items->kind == REGION_THUMB ? arch->thumb_symbol_mark
									  : 0);
	vec_for_each(region, regions)
		if (arch->mapping_symbol)
			put_symbol(writer, marks[region->kind], region->start, 0);
	section.size = writer->out->size - section.offset;
	section.info = (u32)(section.size / section.entry_size);
	writer->sections[writer->section_count++] = section;
}

static struct elf_section *add_section(struct code_file_writer *writer, const char *name, u32 type,
				       struct bytes content)
{
	struct elf_section *section = &writer->sections[writer->section_count++];

	*section =
		(struct elf_section){ name, type, .offset = align(writer), .size = content.size };
	buffer_add(writer->out, content.data, content.size);
	return section;
}

static void add_attributes(struct code_file_writer *writer, const struct elf_file *image)
{
	u32 type = image->arch->attributes_section;
	const struct elf_section *section = elf_find_section_of_type(image, type);

	if (type && section)
		add_section(writer, ".attributes", type,
			    elf_file_range(image, section->offset, section->size));
}

static void put_section_header(struct code_file_writer *writer, const struct elf_section *section)
{
	put_name(writer, section->name ?: "");
	put(writer, section->type, 4);
	put_word(writer, section->flags);
	put_word(writer, section->address);
	put_word(writer, section->offset);
	put_word(writer, section->size);
	put(writer, section->link, 4);
	put(writer, section->info, 4);
	put_word(writer, section->alignment);
	put_word(writer, section->entry_size);
}

static void put_file_header(struct code_file_writer *writer, u32 flags, u64 section_table)
{
	bool is_64_bit = writer->word_size == 8;
	u8 identity[EI_NIDENT] = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3 };

	identity[EI_CLASS] = is_64_bit ? ELFCLASS64 : ELFCLASS32;
	identity[EI_DATA] = writer->code->big_endian ? ELFDATA2MSB : ELFDATA2LSB;
	identity[EI_VERSION] = EV_CURRENT;
	buffer_add(writer->out, identity, sizeof(identity));
	put(writer, ET_EXEC, 2);
	put(writer, writer->code->arch->elf_machine, 2);
	put(writer, EV_CURRENT, 4);
	put_word(writer, writer->code->address);
	put_word(writer, 0); /* no program headers */
	put_word(writer, section_table);
	put(writer, flags, 4);
	put(writer, is_64_bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr), 2);
	put(writer, 0, 4); /* their size and number */
	put(writer, is_64_bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr), 2);
	put(writer, writer->section_count, 2);
	put(writer, SECTION_NAMES, 2);
}

void code_file_write(const struct object_code *code, const region_list *regions,
		     struct buffer *file)
{
	const struct elf_file *image = code->binary ? code->binary->image : NULL;
	struct code_file_writer writer = { file, code, code->arch->word_size,
					   .section_count = SECTION_TEXT };

	buffer_repeat(file, 0, sizeof(Elf64_Ehdr));

	struct elf_section *text = add_section(&writer, ".text", SHT_PROGBITS, code->bytes);

	text->flags = SHF_ALLOC | SHF_EXECINSTR;
	text->address = code->address;
	add_symbols(&writer, regions);
	add_section(&writer, ".strtab", SHT_STRTAB,
		    (struct bytes){ (const u8 *)names, sizeof(names) });
	if (image)
		add_attributes(&writer, image);

	size_t section_table = align(&writer);

	for (unsigned i = 0; i < writer.section_count; i++)
		put_section_header(&writer, &writer.sections[i]);

	size_t size = file->size;

	file->size = 0;
	put_file_header(&writer, image ? image->flags : code->arch->usual_elf_flags, section_table);
	file->size = size;
}
