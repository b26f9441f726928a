#include "rewrite/jit_image.h"

#include <elf.h>

#include "base/hash.h"
#include "disasm/object_code.h"

#define BUILD_ID_SIZE 20
#define DWARF_VERSION 4
#define LINE_OPCODE_BASE 13

enum line_opcode {
	LINE_EXTENDED,
	LINE_COPY,
	LINE_ADVANCE_PC,
	LINE_ADVANCE_LINE,
	LINE_SET_FILE,
	/* After LINE_EXTENDED and a length. */
	LINE_END_SEQUENCE = 1,
	LINE_SET_ADDRESS = 2,
};

enum image_section {
	IMAGE_NO_SECTION,
	IMAGE_TEXT,
	IMAGE_SYMBOLS,
	IMAGE_STRINGS,
	IMAGE_BUILD_ID,
	IMAGE_ABBREVIATIONS,
	IMAGE_UNITS,
	IMAGE_LINES,
	IMAGE_SECTION_COUNT
};

static const struct {
	const char *name;
	u32 type, flags;
} section_kinds[IMAGE_SECTION_COUNT] = {
	{ "" },
	{ ".text", SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR },
	{ ".symtab", SHT_SYMTAB },
	{ ".strtab", SHT_STRTAB },
	{ ".note.gnu.build-id", SHT_NOTE },
	{ ".debug_abbrev", SHT_PROGBITS },
	{ ".debug_info", SHT_PROGBITS },
	{ ".debug_line", SHT_PROGBITS },
};

struct image_builder {
	struct symbolizer *symbolizer;
	u64 offset, size; /* of the code in the dump */
	const char *name;
	u8 word_size;
	struct encoder sections[IMAGE_SECTION_COUNT];
	u32 name_offsets[IMAGE_SECTION_COUNT];
};

static void encode_word(const struct image_builder *builder, struct encoder *out, u64 value)
{
	if (builder->word_size == 8)
		encode_u64(out, value);
	else
		encode_u32(out, (u32)value);
}

static void encode_signed_leb(struct buffer *out, s64 value)
{
	for (; value < -64 || value > 63; value >>= 7)
		buffer_char(out, (char)(value | 0x80));
	buffer_char(out, (char)(value & 0x7f));
}

static void add_symbols(struct image_builder *builder)
{
	struct encoder *strings = &builder->sections[IMAGE_STRINGS];
	struct encoder *out = &builder->sections[IMAGE_SYMBOLS];
	const bool is_wide = builder->word_size == 8;

	for (int i = 0; i < IMAGE_SECTION_COUNT; i++) {
		builder->name_offsets[i] = (u32)strings->out.size;
		encode_text(strings, section_kinds[i].name, 1);
	}
	buffer_repeat(&out->out, 0, is_wide ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym));
	encode_u32(out, (u32)strings->out.size);
	encode_text(strings, builder->name, 1);
	if (!is_wide) {
		encode_u32(out, JIT_IMAGE_CODE_OFFSET);
		encode_u32(out, (u32)builder->size);
	}
	buffer_add(&out->out, (u8[]){ ELF32_ST_INFO(STB_GLOBAL, STT_FUNC), STV_DEFAULT }, 2);
	encode_u16(out, IMAGE_TEXT);
	if (is_wide) {
		encode_u64(out, JIT_IMAGE_CODE_OFFSET);
		encode_u64(out, builder->size);
	}
}

/* A row for each place where the line changes. Line 0 stands for none. */
static void add_line_program(const struct image_builder *builder, struct interner *files,
			     struct encoder *program)
{
	struct buffer *out = &program->out;
	u64 address = 0;
	u32 file = 0, line = 1;

	buffer_add(out, (u8[]){ LINE_EXTENDED, 1 + builder->word_size, LINE_SET_ADDRESS }, 3);
	encode_word(builder, program, JIT_IMAGE_CODE_OFFSET);
	for (u64 at = 0; at < builder->size; at++) {
		struct source_frame place = { 0 };
		bool is_known =
			symbolizer_source_line(builder->symbolizer, builder->offset + at, &place) &&
			place.file && *place.file;
		u32 next_file =
			is_known ? interner_add(files, place.file, strlen(place.file)) : file;
		u32 next_line = is_known ? place.line : 0;

		if (at && next_file == file && next_line == line)
			continue;
		buffer_char(out, LINE_ADVANCE_PC);
		buffer_uleb(out, at - address);
		buffer_char(out, LINE_SET_FILE);
		buffer_uleb(out, next_file + 1);
		buffer_char(out, LINE_ADVANCE_LINE);
		encode_signed_leb(out, (s64)next_line - line);
		buffer_char(out, LINE_COPY);
		address = at;
		file = next_file;
		line = next_line;
	}
	buffer_char(out, LINE_ADVANCE_PC);
	buffer_uleb(out, builder->size - address);
	buffer_add(out, (u8[]){ LINE_EXTENDED, 1, LINE_END_SEQUENCE }, 3);
}

static void add_line_table(struct image_builder *builder, const struct interner *files,
			   struct bytes program)
{
	/* Instructions of any length, all of them statements; then each opcode's operand count. */
	static const u8 parameters[] = { 1, 1, 1, 0, 1, LINE_OPCODE_BASE, 0, 1, 1, 1, 1, 0, 0,
					 0, 1, 0, 0, 1 };
	struct encoder *out = &builder->sections[IMAGE_LINES];
	CLEANUP(buffer_free) struct buffer header = { 0 };

	buffer_add(&header, parameters, sizeof(parameters));
	buffer_char(&header, 0); /* no folders */
	vec_for_each(file, &files->keys) {
		buffer_add(&header, file->data, file->size);
		buffer_repeat(&header, 0, 4); /* its NUL, folder, time and size */
	}
	buffer_char(&header, 0);
	encode_u32(out, (u32)(sizeof(u16) + sizeof(u32) + header.size + program.size));
	encode_u16(out, DWARF_VERSION);
	encode_u32(out, (u32)header.size);
	encode_bytes(out, buffer_bytes(&header));
	encode_bytes(out, program);
}

/* Readers find a line table through a compilation unit that covers the address. */
static void add_unit(struct image_builder *builder)
{
	static const u8 abbreviations[] = {
		1,    0x11, 0, /* number 1 is a DW_TAG_compile_unit without children */
		0x10, 0x17,    /* DW_AT_stmt_list, DW_FORM_sec_offset */
		0x11, 0x01,    /* DW_AT_low_pc, DW_FORM_addr */
		0x12, 0x06,    /* DW_AT_high_pc, DW_FORM_data4 */
		0,    0,    0,
	};
	struct encoder *out = &builder->sections[IMAGE_UNITS];

	buffer_add(&builder->sections[IMAGE_ABBREVIATIONS].out, abbreviations,
		   sizeof(abbreviations));
	encode_u32(out, 0);
	encode_u16(out, DWARF_VERSION);
	encode_u32(out, 0);
	buffer_add(&out->out, (u8[]){ builder->word_size, 1 }, 2);
	encode_u32(out, 0);
	encode_word(builder, out, JIT_IMAGE_CODE_OFFSET);
	encode_u32(out, (u32)builder->size);
	store_u32(out->out.data, (u32)(out->out.size - sizeof(u32)), out->big_endian);
}

static void add_source_lines(struct image_builder *builder)
{
	CLEANUP(interner_free) struct interner files = { 0 };
	CLEANUP(encoder_free)
	struct encoder program = { .big_endian = builder->sections[IMAGE_LINES].big_endian };

	add_line_program(builder, &files, &program);
	if (!files.keys.count)
		return;
	add_line_table(builder, &files, encoder_bytes(&program));
	add_unit(builder);
}

/* Of all other sections. With it the file is trusted on any machine. */
static struct build_id add_build_id(struct image_builder *builder)
{
	struct encoder *out = &builder->sections[IMAGE_BUILD_ID];
	struct build_id id = { BUILD_ID_SIZE };

	for (size_t part = 0; part < BUILD_ID_SIZE; part += sizeof(u32)) {
		u64 hash = hash_u64(part + 1);

		array_for_each(section, builder->sections, IMAGE_SECTION_COUNT)
			for (size_t i = 0; i < section->out.size; i++)
				hash = hash_add(hash, (u8)section->out.data[i]);
		store_u32(id.bytes + part, (u32)hash, false);
	}
	encode_u32(out, sizeof(ELF_NOTE_GNU));
	encode_u32(out, BUILD_ID_SIZE);
	encode_u32(out, NT_GNU_BUILD_ID);
	encode_text(out, ELF_NOTE_GNU, 1);
	buffer_add(&out->out, id.bytes, BUILD_ID_SIZE);
	return id;
}

static void write_headers(const struct image_builder *builder, u16 machine, u16 section_count,
			  u64 section_table, struct encoder *out)
{
	const bool is_wide = builder->word_size == 8;
	const u16 header_size = is_wide ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	const u8 identity[EI_NIDENT] = { ELFMAG0,
					 ELFMAG1,
					 ELFMAG2,
					 ELFMAG3,
					 is_wide ? ELFCLASS64 : ELFCLASS32,
					 out->big_endian ? ELFDATA2MSB : ELFDATA2LSB,
					 EV_CURRENT };

	buffer_add(&out->out, identity, sizeof(identity));
	encode_u16(out, ET_DYN);
	encode_u16(out, machine);
	encode_u32(out, EV_CURRENT);
	encode_word(builder, out, 0);
	encode_word(builder, out, header_size);
	encode_word(builder, out, section_table);
	encode_u32(out, 0);
	encode_u16(out, header_size);
	encode_u16(out, is_wide ? sizeof(Elf64_Phdr) : sizeof(Elf32_Phdr));
	encode_u16(out, 1);
	encode_u16(out, is_wide ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr));
	encode_u16(out, section_count);
	encode_u16(out, IMAGE_STRINGS);

	encode_u32(out, PT_LOAD);
	if (is_wide)
		encode_u32(out, PF_R | PF_X);
	/* Its offset and two addresses, then its two sizes. */
	for (int i = 0; i < 5; i++)
		encode_word(builder, out, i < 3 ? JIT_IMAGE_CODE_OFFSET : builder->size);
	if (!is_wide)
		encode_u32(out, PF_R | PF_X);
	encode_word(builder, out, 1);
	buffer_repeat(&out->out, 0, JIT_IMAGE_CODE_OFFSET - out->out.size);
}

static void write_section_header(const struct image_builder *builder, enum image_section section,
				 u64 offset, struct encoder *out)
{
	const bool has_symbols = section == IMAGE_SYMBOLS;
	const u64 size = builder->sections[section].out.size;

	encode_u32(out, builder->name_offsets[section]);
	encode_u32(out, section_kinds[section].type);
	encode_word(builder, out, section_kinds[section].flags);
	encode_word(builder, out, section == IMAGE_TEXT ? offset : 0);
	encode_word(builder, out, size ? offset : 0);
	encode_word(builder, out, size);
	encode_u32(out, has_symbols ? IMAGE_STRINGS : 0);
	encode_u32(out, has_symbols); /* the first that is global */
	encode_word(builder, out, section == IMAGE_BUILD_ID ? sizeof(u32) : size != 0);
	encode_word(builder, out, has_symbols ? size / 2 : 0);
}

static void write_file(const struct image_builder *builder, u16 machine, struct encoder *out)
{
	const u16 count =
		builder->sections[IMAGE_LINES].out.size ? IMAGE_SECTION_COUNT : IMAGE_ABBREVIATIONS;
	u64 offsets[IMAGE_SECTION_COUNT + 1] = { JIT_IMAGE_CODE_OFFSET };

	for (int i = 0; i < count; i++)
		offsets[i + 1] = offsets[i] + ROUND_UP(builder->sections[i].out.size, 8);
	write_headers(builder, machine, count, offsets[count], out);
	for (int i = 0; i < count; i++) {
		encode_bytes(out, encoder_bytes(&builder->sections[i]));
		buffer_repeat(&out->out, 0, (size_t)offsets[i + 1] - out->out.size);
	}
	for (int i = 0; i < count; i++)
		write_section_header(builder, i, offsets[i], out);
}

struct error *jit_image_write(struct profile *profile, const struct mapping *function,
			      struct encoder *image, struct build_id *id)
{
	struct image_builder builder = { profile_symbolizer(profile, function->dso),
					 function->offset };
	struct object_code code;

	TRY(object_code_read(profile, function->dso, function->offset, &code));

	const struct symbol *symbol = symbolizer_symbol(builder.symbolizer, function->offset);

	builder.size = code.bytes.size;
	builder.name = symbol ? symbol->mangled ?: symbol->name : "";
	builder.word_size = code.arch->word_size;
	image->big_endian = code.big_endian;
	for (int i = 0; i < IMAGE_SECTION_COUNT; i++)
		builder.sections[i].big_endian = code.big_endian;
	encode_bytes(&builder.sections[IMAGE_TEXT], code.bytes);
	add_symbols(&builder);
	add_source_lines(&builder);
	*id = add_build_id(&builder);
	write_file(&builder, code.arch->elf_machine, image);
	for (int i = 0; i < IMAGE_SECTION_COUNT; i++)
		encoder_free(&builder.sections[i]);
	return NULL;
}
