#include "dwarf/abbreviations.h"

#include "base/sort.h"

static bool has_wanted_attributes(u64 tag)
{
	return tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
	       tag == DW_TAG_compile_unit || tag == DW_TAG_partial_unit ||
	       tag == DW_TAG_skeleton_unit;
}

static enum slot slot_of(u64 attribute)
{
	switch (attribute) {
	case DW_AT_sibling:
		return SLOT_SIBLING;
	case DW_AT_name:
		return SLOT_NAME;
	case DW_AT_linkage_name:
	case DW_AT_MIPS_linkage_name:
		return SLOT_LINKAGE_NAME;
	case DW_AT_abstract_origin:
		return SLOT_ABSTRACT_ORIGIN;
	case DW_AT_specification:
		return SLOT_SPECIFICATION;
	case DW_AT_low_pc:
		return SLOT_LOW_PC;
	case DW_AT_high_pc:
		return SLOT_HIGH_PC;
	case DW_AT_ranges:
		return SLOT_RANGES;
	case DW_AT_decl_file:
		return SLOT_DECL_FILE;
	case DW_AT_decl_line:
		return SLOT_DECL_LINE;
	case DW_AT_call_file:
		return SLOT_CALL_FILE;
	case DW_AT_call_line:
		return SLOT_CALL_LINE;
	case DW_AT_stmt_list:
		return SLOT_STMT_LIST;
	case DW_AT_comp_dir:
		return SLOT_COMP_DIR;
	case DW_AT_str_offsets_base:
		return SLOT_STR_OFFSETS_BASE;
	case DW_AT_addr_base:
	case DW_AT_GNU_addr_base:
		return SLOT_ADDR_BASE;
	case DW_AT_rnglists_base:
		return SLOT_RNGLISTS_BASE;
	case DW_AT_GNU_ranges_base:
		return SLOT_RANGES_BASE;
	case DW_AT_dwo_name:
	case DW_AT_GNU_dwo_name:
		return SLOT_DWO_NAME;
	case DW_AT_GNU_dwo_id:
		return SLOT_DWO_ID;
	default:
		return SLOT_UNWANTED;
	}
}

/* A repeated attribute is unwanted, which bounds the steps that read no byte. */
static enum slot claim_slot(struct abbreviation *abbreviation, u64 attribute)
{
	if (attribute != DW_AT_sibling && !has_wanted_attributes(abbreviation->tag))
		return SLOT_UNWANTED;

	enum slot slot = slot_of(attribute);

	if (slot == SLOT_UNWANTED || abbreviation->slots & BIT(slot))
		return SLOT_UNWANTED;
	abbreviation->slots |= BIT(slot);
	return slot;
}

static void compile_attributes(struct abbreviation_table *table, struct abbreviation *abbreviation,
			       struct cursor *cursor, struct encoding encoding)
{
	for (;;) {
		u64 attribute = read_small_uleb(cursor), form = read_small_uleb(cursor);

		if (!attribute && !form)
			return;

		u32 implicit_value = form == DW_FORM_implicit_const ? cursor_sleb(cursor) : 0;
		enum slot slot = claim_slot(abbreviation, attribute);
		int size = form_size(form, encoding);

		if (slot == SLOT_UNWANTED && size != SIZE_VARIES) {
			abbreviation->final_skip += size;
			continue;
		}
		vec_push(
			&table->steps,
			(struct step){
				.skip = abbreviation->final_skip,
				.implicit_value = implicit_value,
				.form = MIN(form, UINT16_MAX),
				.slot = slot,
				.size = size == 1 || size == 2 || size == 4 || size == 8 ? size : 0,
			});
		abbreviation->step_count++;
		abbreviation->final_skip = 0;
	}
}

static void compile_table(struct abbreviation_table *table, struct sections *sections, u64 offset,
			  struct encoding encoding)
{
	struct section_reader reader = section_reader_begin(sections, SECTION_ABBREV, offset);
	struct cursor *cursor = &reader.cursor;
	bool is_sorted = true;

	/* Some producers leave out the zero that ends the section's last table. */
	for (u64 code, previous = 0; cursor_left(cursor) && (code = read_small_uleb(cursor));
	     previous = code) {
		u64 tag = read_small_uleb(cursor);
		struct abbreviation abbreviation = {
			.code = code,
			.first_step = table->steps.count,
			.tag = MIN(tag, UINT16_MAX),
			.has_children = cursor_u8(cursor),
		};

		abbreviation.attributes_offset = cursor_offset(cursor);
		compile_attributes(table, &abbreviation, cursor, encoding);
		if (!cursor->failed)
			vec_push(&table->by_code, abbreviation);
		is_sorted &= code > previous;
	}
	if (!is_sorted)
		vec_sort_by_key(&table->by_code);
	section_reader_end(&reader, "an abbreviation table");
}

/* Steps hold sizes, so a table is compiled anew for each encoding. */
static u64 cache_key(u64 offset, struct encoding encoding)
{
	return offset << 8 | encoding.address_size << 4 | encoding.offset_size |
	       (encoding.version == 2);
}

const struct abbreviation_table *abbreviation_cache_get(struct abbreviation_cache *cache,
							struct sections *sections, u64 offset,
							struct encoding encoding)
{
	u64 key = cache_key(offset, encoding);

	pthread_mutex_lock(&cache->lock);
	struct abbreviation_table *table = map_get(&cache->tables, key);

	if (!table) {
		table = NEW(struct abbreviation_table);
		map_put(&cache->tables, key, table);
	}
	pthread_mutex_unlock(&cache->lock);

	if (once_begin(&table->compiled)) {
		compile_table(table, sections, offset, encoding);
		once_end(&table->compiled);
	}
	return table;
}

void abbreviation_cache_free(struct abbreviation_cache *cache)
{
	map_for_each(slot, &cache->tables) {
		struct abbreviation_table *table = slot->value;

		vec_free(&table->by_code);
		vec_free(&table->steps);
		free(table);
	}
	map_free(&cache->tables);
}

const struct abbreviation *abbreviation_search(const struct abbreviation_table *table, u64 code)
{
	size_t count = vec_count_keys_up_to(&table->by_code, code);

	return count && table->by_code.items[count - 1].code == code
		       ? &table->by_code.items[count - 1]
		       : NULL;
}
