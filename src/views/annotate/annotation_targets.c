#include "views/annotate/annotation_targets.h"

#include "base/text.h"
#include "symbols/demangle.h"

/* In instructions, from the one that completes an address. */
#define FARTHEST_UPPER_HALF 16

struct target_symbolizer {
	struct annotation *annotation;
	struct symbolizer *symbolizer;
	const struct object_code *code;
	const struct elf_file *image; /* NULL for generated code */
	const relocation_index *relocations;
};

/* A damaged table names nothing. */
static struct elf_relocations relocations_in(const struct elf_file *image,
					     const struct elf_section *table)
{
	struct bytes bytes;

	error_free(elf_section_bytes(image, table, &bytes));
	return elf_relocations_over(image, bytes, table->type == SHT_RELA);
}

static void index_table(relocation_index *index, const struct elf_file *image,
			const struct elf_section *table, u64 base)
{
	struct elf_relocations relocations = relocations_in(image, table);

	for (u32 i = 0; i < relocations.count; i++) {
		struct elf_relocation relocation = elf_relocation_at(&relocations, i);

		if (relocation.symbol)
			vec_push(index,
				 (struct relocated_place){ base + relocation.place, table, i });
	}
}

void relocation_index_read(relocation_index *index, const struct elf_file *image)
{
	array_for_each(table, image->sections, image->section_count) {
		if ((table->type != SHT_REL && table->type != SHT_RELA) ||
		    table->link >= image->section_count || table->info >= image->section_count)
			continue;
		if (image->type != ET_REL && table->flags & SHF_ALLOC)
			index_table(index, image, table, 0);
		else if (image->type == ET_REL &&
			 image->sections[table->info].flags & SHF_EXECINSTR)
			index_table(index, image, table, image->sections[table->info].address);
	}
	vec_sort_by_key(index);
}

struct relocated {
	u64 place;
	s64 addend;
	struct elf_symbols symbols;
	struct elf_symbol symbol;
};

/* The first relocation in a range of addresses. */
static bool find_relocation(const struct target_symbolizer *context, u64 start, u64 size,
			    struct relocated *found)
{
	const relocation_index *index = context->relocations;
	const struct elf_file *image = context->image;
	size_t next = start ? vec_count_keys_up_to(index, start - 1) : 0;

	if (next == index->count || index->items[next].address - start >= size)
		return false;

	const struct relocated_place *place = &index->items[next];
	struct elf_relocations table = relocations_in(image, place->table);
	struct elf_relocation relocation = elf_relocation_at(&table, place->index);

	error_free(elf_symbols_open(image, &image->sections[place->table->link], &found->symbols));
	if (relocation.symbol >= found->symbols.count)
		return false;
	found->place = place->address;
	found->addend = relocation.addend;
	found->symbol = elf_symbol_at(&found->symbols, relocation.symbol);
	return true;
}

static bool leads_to(struct symbolizer *symbolizer, u64 offset, u64 address)
{
	u64 found;

	return symbolizer_elf_address(symbolizer, offset, &found) && found == address;
}

/* In a jitdump. An address that was used twice names nothing, as the time is not known here. */
static bool find_jitted_offset(const struct target_symbolizer *context, u64 address, u64 *offset)
{
	const struct jitdump *dump = symbolizer_jitdump(context->symbolizer);
	size_t count = 0;

	if (address - context->code->address < context->code->bytes.size)
		return true;
	for (size_t i = 0; dump && i < dump->functions.count; i++) {
		const struct jit_function *function = &dump->functions.items[i];

		if (address - function->address < function->size) {
			*offset = address - function->address + function->offset;
			count++;
		}
	}
	return count == 1;
}

/* The way back from an ELF address. Within a segment or a section, distances stay the same. */
static bool find_offset(const struct target_symbolizer *context, u64 address, u64 *offset)
{
	*offset = address - context->code->address + context->annotation->symbol->start;
	if (!context->image)
		return find_jitted_offset(context, address, offset);
	if (leads_to(context->symbolizer, *offset, address))
		return true;
	return elf_address_to_offset(context->image, address, offset) &&
	       leads_to(context->symbolizer, *offset, address);
}

static void name_address(const struct target_symbolizer *context, struct instruction_target *target)
{
	u64 offset;

	if (!target->has_address || !find_offset(context, target->address, &offset))
		return;
	target->symbol = symbolizer_symbol(context->symbolizer, offset);
	if (target->symbol) {
		target->name = target->symbol->name;
		target->distance = offset - target->symbol->start;
	}
}

/* For the sections of a kernel module that the symbolizer cannot reach from here. */
static void name_from_table(const struct elf_symbols *symbols, struct instruction_target *target)
{
	for (size_t i = 1; i < symbols->count && !target->name; i++) {
		struct elf_symbol symbol = elf_symbol_at(symbols, i);

		if (symbol.type == STT_FUNC && target->address - symbol.start < symbol.size) {
			target->name = symbol.name;
			target->distance = target->address - symbol.start;
		}
	}
}

/*
 * In a module, a branch holds only the part of its distance that the assembler knew, and the
 * loader adds the rest. RISC-V's assembler fills in what the loader then replaces.
 */
static void relocate_branch(const struct target_symbolizer *context,
			    const struct relocated *relocated, struct instruction_target *target)
{
	const struct arch *arch = context->code->arch;
	u64 held = arch->has_auipc ? 0 : target->address - relocated->place;
	u64 address = relocated->symbol.value + (u64)relocated->addend + held;

	target->address = arch_code_address(arch, address);
	if (arch->word_size == 4)
		target->address = (u32)target->address;
	name_address(context, target);
	name_from_table(&relocated->symbols, target);
}

static void name_relocated(const struct target_symbolizer *context,
			   const struct relocated *relocated,
			   struct annotated_instruction *instruction)
{
	const struct elf_symbol *symbol = &relocated->symbol;
	struct instruction_target *target = &instruction->target;

	if (instruction->is_direct && symbol->section != SHN_UNDEF) {
		relocate_branch(context, relocated, target);
		return;
	}
	target->has_address = false;
	if (*symbol->name && !starts_with(symbol->name, ".L"))
		target->name = symbol->name;
}

/* A call through the GOT goes to the function that the slot is filled with. */
static void name_slot(const struct target_symbolizer *context, struct instruction_target *target)
{
	CLEANUP(buffer_free) struct buffer readable = { 0 };
	struct relocated slot;

	if (!find_relocation(context, target->address, 1, &slot) || !*slot.symbol.name)
		return;
	target->name =
		arena_printf(&context->annotation->arena, "%s@got",
			     demangle(slot.symbol.name, false, &readable) ? buffer_text(&readable)
									  : slot.symbol.name);
}

/* objdump adds up what follows RISC-V's lui, which in code that can be moved is only a number. */
static bool is_plain_number(const struct target_symbolizer *context, u32 index)
{
	const struct annotated_instruction *all = context->annotation->instructions.items;

	if (!context->code->arch->has_auipc || all[index].is_direct ||
	    !all[index].target.has_address || !context->image || context->image->type == ET_EXEC)
		return false;

	const char *sources = all[index].operands + strcspn(all[index].operands, ",(");

	for (u32 i = index; i-- && index - i <= FARTHEST_UPPER_HALF;) {
		size_t length = strcspn(all[i].operands, ",");

		if (!strcmp(all[i].mnemonic, "auipc") &&
		    memmem(sources, strlen(sources), all[i].operands, length))
			return false;
	}
	return true;
}

static void name_target(const struct target_symbolizer *context, u32 index)
{
	struct annotated_instruction *instruction = &context->annotation->instructions.items[index];
	struct instruction_target *target = &instruction->target;
	struct relocated relocated;
	bool is_module = context->code->section;

	if (is_module &&
	    find_relocation(context, instruction->address, instruction->bytes.size, &relocated)) {
		name_relocated(context, &relocated, instruction);
	} else if (is_module && index && instruction->branch != BRANCH_KIND_NONE &&
		   !instruction->is_direct && !strcmp(instruction[-1].mnemonic, "auipc")) {
		*target = instruction[-1].target; /* RISC-V relocates the pair as one */
	} else if (is_plain_number(context, index)) {
		target->has_address = false;
	} else {
		name_address(context, target);
		if (!target->name && target->has_address && !is_module)
			name_slot(context, target);
	}
}

static void link_jump(struct annotation *annotation, struct annotated_instruction *instruction)
{
	struct instruction_target *target = &instruction->target;

	target->instruction =
		target->has_address ? annotation_find(annotation, target->address) : NO_INSTRUCTION;
	if (target->instruction != NO_INSTRUCTION && instruction->branch == BRANCH_KIND_JUMP &&
	    instruction->is_direct)
		annotation->instructions.items[target->instruction].jump_count++;
}

void annotation_name_targets(struct annotation *annotation, struct symbolizer *symbolizer,
			     const struct object_code *code, const relocation_index *relocations)
{
	struct target_symbolizer context = { annotation, symbolizer, code,
					     code->binary ? code->binary->image : NULL,
					     relocations };

	for (u32 i = 0; i < annotation->instructions.count; i++) {
		name_target(&context, i);
		link_jump(annotation, &annotation->instructions.items[i]);
	}
}
