#include "symbols/plt.h"

#include "arch/stub.h"
#include "base/sort.h"
#include "base/text.h"
#include "elf/tables.h"

#define PPC64_TOC_BIAS 0x8000
/* Each stub holds a copy of its name, so this bounds the memory that a file can ask for. */
#define NAME_LIMIT (4 * KIB)

/* A GOT slot, and what the dynamic linker fills it from. */
struct got_slot {
	u64 address;
	u64 resolver;
	u32 symbol; /* 0 if it is filled by calling `resolver` */
};

struct plt_reader {
	const struct elf_file *image;
	const struct plt_layout *layout;
	const struct symbol_table *functions;
	struct elf_symbols imports;
	struct elf_relocations lazy_relocations;
	VEC(struct got_slot) slots;
	struct arena *names;
	struct symbol_table *stubs;
};

bool is_plt_section(const struct elf_section *section)
{
	return section->type == SHT_PROGBITS && section->flags & SHF_EXECINSTR &&
	       (starts_with(section->name, ".plt") || !strcmp(section->name, ".iplt"));
}

static u64 word_at(const struct elf_file *elf, u64 address)
{
	struct cursor cursor = cursor_over(elf_bytes_at(elf, address), elf->big_endian);

	return cursor_uint(&cursor, elf_word_size(elf));
}

/* Most relocations of a large library are relative ones, which come first and name nothing. */
static u64 leading_relative_count(const struct elf_file *image, const struct elf_section *section)
{
	bool has_addends = section->type == SHT_RELA;

	if (elf_dynamic_value(image, has_addends ? DT_RELA : DT_REL) != section->address)
		return 0;
	return elf_dynamic_value(image, has_addends ? DT_RELACOUNT : DT_RELCOUNT);
}

static void add_slots(struct plt_reader *reader, const struct elf_section *section)
{
	const struct elf_file *image = reader->image;
	struct elf_relocations table =
		elf_relocations_over(image, elf_file_range(image, section->offset, section->size),
				     section->type == SHT_RELA);

	for (u64 i = leading_relative_count(image, section); i < table.count; i++) {
		struct elf_relocation relocation = elf_relocation_at(&table, (size_t)i);
		struct got_slot slot = { relocation.place, .symbol = relocation.symbol };

		if (!slot.symbol && relocation.type != reader->layout->irelative)
			continue;
		if (!slot.symbol)
			slot.resolver = table.has_addends ? (u64)relocation.addend
							  : word_at(image, slot.address);
		vec_push(&reader->slots, slot);
	}
}

static void read_slots(struct plt_reader *reader)
{
	static const char *const names[] = { ".rela.dyn", ".rela.plt", ".rela.iplt",
					     ".rel.dyn",  ".rel.plt",  ".rel.iplt" };
	const struct elf_file *image = reader->image;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct elf_section *section = elf_find_section(image, names[i]);

		if (section && (section->type == SHT_RELA || section->type == SHT_REL))
			add_slots(reader, section);
	}
	vec_sort_by_key(&reader->slots);
	reader->lazy_relocations =
		elf_relocations_over(image, elf_dynamic_table(image, DT_JMPREL, DT_PLTRELSZ),
				     elf_dynamic_value(image, DT_PLTREL) == DT_RELA);
}

static const struct got_slot *slot_of(const struct plt_reader *reader, const struct stub *stub)
{
	u64 address = reader->image->is_64_bit ? stub->slot : (u32)stub->slot;

	if (stub->binds_lazily) {
		const struct elf_relocations *table = &reader->lazy_relocations;
		u64 index = stub->relocation_offset / elf_relocation_size(table);

		if (index >= table->count)
			return NULL;
		address = elf_relocation_at(table, (size_t)index).place;
	}

	size_t count = vec_count_keys_up_to(&reader->slots, address);

	return count && reader->slots.items[count - 1].address == address
		       ? &reader->slots.items[count - 1]
		       : NULL;
}

static struct bytes target_name(const struct plt_reader *reader, const struct got_slot *slot)
{
	if (slot->symbol)
		return bytes_of(slot->symbol < reader->imports.count
					? elf_symbol_at(&reader->imports, slot->symbol).name
					: "");

	u64 resolver = arch_code_address(reader->image->arch, slot->resolver);
	u32 entry = symbol_table_find(reader->functions, resolver);

	if (entry == NO_SYMBOL_ENTRY || reader->functions->entries.items[entry].start != resolver)
		return bytes_of("");
	return symbol_table_name(reader->functions, entry);
}

static const char *stub_name(const struct plt_reader *reader, const struct got_slot *slot,
			     u64 offset)
{
	struct bytes name = target_name(reader, slot);

	if (!name.size || name.size > NAME_LIMIT)
		return arena_printf(reader->names, "offset_%#" PRIx64 "@plt", offset);

	size_t length = strcspn((const char *)name.data, "@");
	char *text = arena_alloc(reader->names, length + sizeof("@plt"));

	memcpy(mempcpy(text, name.data, length), "@plt", sizeof("@plt"));
	return text;
}

static void add_entry(struct plt_reader *reader, u64 start, u64 end, const char *name, u32 traits)
{
	vec_push(&reader->stubs->entries, (struct symbol_entry){ start, end, name, 0, traits });
}

/* In a PLT each stub reaches to the next one. Among functions it ends with its branch. */
static size_t scan_section(struct plt_reader *reader, const struct elf_section *section,
			   u64 got_pointer)
{
	const struct elf_file *image = reader->image;
	struct bytes bytes = elf_file_range(image, section->offset, section->size);
	bool big_endian_code =
		arch_has_big_endian_code(image->arch, image->big_endian, image->flags);
	bool is_plt = is_plt_section(section);
	u64 section_end = section->address + section->size;
	size_t named = 0;

	if (is_plt)
		add_entry(reader, section->address, section_end, section->name, 0);
	for (size_t at = 0, step; reader->layout->decode && at < bytes.size; at += step) {
		struct cursor code = cursor_over((struct bytes){ bytes.data + at, bytes.size - at },
						 big_endian_code);
		struct stub stub = { image->arch, elf_word_size(image), image->big_endian,
				     section->address + at, got_pointer };

		step = reader->layout->alignment;
		if (!reader->layout->decode(&stub, &code) || code.failed)
			continue;
		step = ROUND_UP(cursor_offset(&code), step);

		const struct got_slot *slot = slot_of(reader, &stub);

		if (slot) {
			add_entry(reader, stub.address, is_plt ? section_end : stub.address + step,
				  stub_name(reader, slot, section->offset + at), SYMBOL_TYPED);
			named++;
		} else if (is_plt && named) {
			/* So that it does not pass for a part of the stub before it. */
			add_entry(reader, stub.address, section_end, section->name, 0);
		}
	}
	return named;
}

/* Gives how many stubs were named. */
static size_t scan_sections(struct plt_reader *reader, u64 got_pointer)
{
	const struct elf_file *image = reader->image;
	u64 unread = image->bytes.size; /* sections that overlap would be read over and over */
	size_t named = 0;

	reader->stubs->entries.count = 0;
	array_for_each(section, image->sections, image->section_count) {
		bool is_text = section->type == SHT_PROGBITS && section->flags & SHF_EXECINSTR;

		if ((reader->layout->is_in_text ? is_text : is_plt_section(section)) &&
		    section->size <= unread) {
			unread -= section->size;
			named += scan_section(reader, section, got_pointer);
		}
	}
	return named;
}

static u64 address_of(const struct elf_file *image, const char *name)
{
	const struct elf_section *section = elf_find_section(image, name);

	return section ? section->address : 0;
}

static u64 choose_got_pointer(struct plt_reader *reader)
{
	const struct elf_file *image = reader->image;
	u64 got = address_of(image, ".got"), lazy_got = address_of(image, ".got.plt");

	/* With several tables of contents, nothing says which one a stub uses. */
	if (reader->layout->base == BASE_TOC)
		return elf_dynamic_value(image, DT_PPC64_OPT) & PPC64_OPT_MULTI_TOC
			       ? 0
			       : got + PPC64_TOC_BIAS;
	if (reader->layout->base == BASE_GOT || !lazy_got)
		return got;
	/* Linkers differ on where ebx points. With the right one, every stub has a slot. */
	return scan_sections(reader, got) > scan_sections(reader, lazy_got) ? got : lazy_got;
}

void plt_read(const struct elf_file *image, const struct symbol_table *functions,
	      struct arena *names, struct symbol_table *stubs)
{
	struct plt_reader reader = { image, &image->arch->plt, functions, .names = names,
				     .stubs = stubs };

	/* Reading `functions` has made the warning. */
	error_free(elf_dynamic_symbols_open(image, &reader.imports));
	if (reader.layout->decode)
		read_slots(&reader);
	scan_sections(&reader, choose_got_pointer(&reader));
	vec_free(&reader.slots);
	symbol_table_finish(stubs);
}
