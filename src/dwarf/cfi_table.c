/* Finding the entry that describes an address. */
#include "base/cursor.h"
#include "base/sort.h"
#include "dwarf/cfi.h"

enum pointer_encoding {
	POINTER_NATIVE = 0x00,
	POINTER_ULEB = 0x01,
	POINTER_U16 = 0x02,
	POINTER_U32 = 0x03,
	POINTER_U64 = 0x04,
	POINTER_SLEB = 0x09,
	POINTER_S16 = 0x0a,
	POINTER_S32 = 0x0b,
	POINTER_S64 = 0x0c,
	POINTER_FORMAT = 0x0f,
	POINTER_FROM_HERE = 0x10,
	POINTER_FROM_SECTION = 0x30,
	POINTER_ALIGNED = 0x50,
	POINTER_BASE = 0x70,
	POINTER_OMITTED = 0xff
};

#define LENGTH_IS_64_BIT UINT32_MAX
#define SEARCH_ENTRY_SIZE 8
/* Many entries can share a CIE, so reading one must take bounded time. */
#define MAX_CIE_HEADER_SIZE 256

static u64 cut_to_size(u64 address, u8 address_size)
{
	return address_size == 8 ? address : (u32)address;
}

static u64 read_number(struct cursor *cursor, u8 encoding, u8 address_size)
{
	switch (encoding & POINTER_FORMAT) {
	case POINTER_NATIVE:
		return cursor_uint(cursor, address_size);
	case POINTER_ULEB:
		return cursor_uleb(cursor);
	case POINTER_SLEB:
		return (u64)cursor_sleb(cursor);
	case POINTER_U16:
		return cursor_u16(cursor);
	case POINTER_S16:
		return (u64)(s16)cursor_u16(cursor);
	case POINTER_U32:
		return cursor_u32(cursor);
	case POINTER_S32:
		return (u64)(s32)cursor_u32(cursor);
	case POINTER_U64:
	case POINTER_S64:
		return cursor_u64(cursor);
	}
	cursor_fail(cursor);
	return 0;
}

u64 cfi_read_pointer(struct cursor *cursor, const struct cfi_section *section, u8 encoding,
		     u8 address_size)
{
	if (cursor->failed)
		return 0;

	u64 here = section->address + (u64)(cursor->at - section->bytes.data), base = 0;

	switch (encoding & POINTER_BASE) {
	case 0:
		break;
	case POINTER_FROM_HERE:
		base = here;
		break;
	case POINTER_FROM_SECTION:
		base = section->address;
		break;
	case POINTER_ALIGNED:
		cursor_skip(cursor, -here % address_size);
		break;
	default:
		cursor_fail(cursor);
	}
	return cut_to_size(base + read_number(cursor, encoding, address_size), address_size);
}

/* A CIE or an FDE, read as far as the field that tells which. */
struct cfi_entry {
	struct cursor body;
	bool is_terminator, is_cie;
	u64 cie_offset, next_offset;
};

static bool read_entry(const struct cfi_section *section, u64 offset, struct cfi_entry *entry)
{
	struct cursor cursor = cursor_over(section->bytes, section->big_endian);

	cursor_seek(&cursor, offset);

	u64 length = cursor_u32(&cursor);
	bool is_64_bit = length == LENGTH_IS_64_BIT;

	if (is_64_bit)
		length = cursor_u64(&cursor);

	u64 id_offset = cursor_offset(&cursor);

	*entry = (struct cfi_entry){ .body = cursor_part(&cursor, length),
				     .is_terminator = !length };
	entry->next_offset = cursor_offset(&cursor);
	if (entry->is_terminator)
		return !cursor.failed;
	if (section->is_debug_frame) {
		entry->cie_offset = cursor_uint(&entry->body, is_64_bit ? 8 : 4);
		entry->is_cie = entry->cie_offset == (is_64_bit ? UINT64_MAX : UINT32_MAX);
	} else {
		entry->cie_offset = id_offset - cursor_u32(&entry->body);
		entry->is_cie = entry->cie_offset == id_offset;
	}
	return !entry->body.failed;
}

static bool read_augmentation(const struct cfi_section *section, const char *letters,
			      struct cursor *header, struct cie *cie)
{
	/* .debug_frame has no augmentation data, so assemblers write these letters without a z. */
	if (*letters != 'z') {
		cie->is_signal_frame = strchr(letters, 'S');
		return !letters[strspn(letters, "SBG")];
	}

	struct cursor data = cursor_part(header, cursor_uleb(header));

	cie->has_augmentation_data = true;
	while (*++letters) {
		if (*letters == 'R') {
			cie->pointer_encoding = cursor_u8(&data);
		} else if (*letters == 'P') {
			u8 encoding = cursor_u8(&data);

			cfi_read_pointer(&data, section, encoding, cie->address_size);
		} else if (*letters == 'L') {
			cursor_skip(&data, 1);
		} else if (*letters == 'S') {
			cie->is_signal_frame = true;
		} else if (*letters != 'B' && *letters != 'G') {
			/* arm64's letters for keys and memory tags have no data. Others might. */
			break;
		}
	}
	return !data.failed;
}

static bool read_cie(const struct cfi_section *section, u64 offset, struct cie *cie)
{
	struct cfi_entry entry;

	if (!read_entry(section, offset, &entry) || !entry.is_cie)
		return false;

	size_t header_size = MIN(cursor_left(&entry.body), MAX_CIE_HEADER_SIZE);
	struct cursor header =
		cursor_over((struct bytes){ entry.body.at, header_size }, section->big_endian);
	u8 version = cursor_u8(&header);
	const char *augmentation = cursor_string(&header);

	*cie = (struct cie){ .address_size = section->address_size };
	if (version == 4) {
		cie->address_size = cursor_u8(&header);

		u8 segment_size = cursor_u8(&header);

		if (segment_size || (cie->address_size != 4 && cie->address_size != 8))
			return false;
	} else if (version != 1 && version != 3) {
		return false;
	}
	cie->code_alignment = cursor_uleb(&header);
	cie->data_alignment = cursor_sleb(&header);
	cie->return_column = version == 1 ? cursor_u8(&header) : cursor_uleb(&header);
	if (!read_augmentation(section, augmentation, &header, cie) || header.failed)
		return false;
	cie->instructions = (struct bytes){ header.at, (size_t)(entry.body.end - header.at) };
	return true;
}

/* `fde->cie` is already there. */
static bool read_fde(const struct cfi_section *section, struct cursor body, struct fde *fde)
{
	const struct cie *cie = &fde->cie;

	fde->section = section;
	fde->start = cfi_read_pointer(&body, section, cie->pointer_encoding, cie->address_size);
	fde->end = fde->start + read_number(&body, cie->pointer_encoding, cie->address_size);
	if (cie->has_augmentation_data)
		cursor_skip(&body, cursor_uleb(&body));
	fde->instructions = cursor_bytes(&body, cursor_left(&body));
	return !body.failed;
}

bool cfi_index_from_header(struct cfi_table *table, const struct cfi_section *header,
			   u64 *frames_address)
{
	struct cursor cursor = cursor_over(header->bytes, header->big_endian);
	u8 version = cursor_u8(&cursor), address_encoding = cursor_u8(&cursor);
	u8 count_encoding = cursor_u8(&cursor), table_encoding = cursor_u8(&cursor);

	*frames_address = cfi_read_pointer(&cursor, header, address_encoding, header->address_size);
	if (cursor.failed || version != 1)
		return false;
	if (count_encoding == POINTER_OMITTED ||
	    table_encoding != (POINTER_FROM_SECTION | POINTER_S32))
		return true;

	u64 count = read_number(&cursor, count_encoding, header->address_size);
	const u8 *entries = cursor_take_array(&cursor, count, SEARCH_ENTRY_SIZE);

	if (!cursor.failed) {
		table->search_table = (struct bytes){ entries, (size_t)count * SEARCH_ENTRY_SIZE };
		table->search_base = header->address;
	}
	return true;
}

/* A linker leaves the entries of functions that it dropped, at address 0 or at the very top. */
static bool describes_code(const struct fde *fde)
{
	return fde->start && fde->start < cut_to_size(fde->end, fde->cie.address_size);
}

struct error *cfi_index_by_scanning(struct cfi_table *table)
{
	const struct cfi_section *section = &table->section;
	struct error *error = NULL;
	struct cfi_entry entry;

	for (u64 offset = 0; offset < section->bytes.size; offset = entry.next_offset) {
		struct fde fde;

		if (!read_entry(section, offset, &entry)) {
			if (!error)
				error = error_new("offset %" PRIu64 ": an entry is cut short",
						  offset);
			break;
		}
		if (entry.is_terminator && !section->is_debug_frame)
			break;
		if (entry.is_terminator || entry.is_cie)
			continue;
		if (!read_cie(section, entry.cie_offset, &fde.cie) ||
		    !read_fde(section, entry.body, &fde)) {
			if (!error)
				error = error_new("offset %" PRIu64
						  ": an FDE or its CIE is malformed",
						  offset);
		} else if (describes_code(&fde)) {
			vec_push(&table->index, (struct cfi_index_entry){ fde.start, offset });
		}
	}
	vec_sort_by_key(&table->index);
	return error;
}

static u64 search_field(const struct cfi_table *table, size_t index, size_t field)
{
	const u8 *at = table->search_table.data + index * SEARCH_ENTRY_SIZE + field * sizeof(u32);

	return cut_to_size(table->search_base + (u64)(s32)load_u32(at, table->section.big_endian),
			   table->section.address_size);
}

static size_t count_starts_up_to(const struct cfi_table *table, u64 address)
{
	if (!table->search_table.size)
		return vec_count_keys_up_to(&table->index, address);
	return COUNT_LEADING_PREFETCHED(table->search_table.data, SEARCH_ENTRY_SIZE, i,
					table->search_table.size / SEARCH_ENTRY_SIZE,
					search_field(table, i, 0) <= address);
}

/* The offset of the last entry that starts at or before `address`. */
static bool search(const struct cfi_table *table, u64 address, u64 *offset)
{
	size_t count = count_starts_up_to(table, address);

	if (count)
		*offset = table->search_table.size
				  ? search_field(table, count - 1, 1) - table->section.address
				  : table->index.items[count - 1].offset;
	return count;
}

u64 cfi_next_start(const struct cfi_table *table, u64 address)
{
	size_t next = count_starts_up_to(table, address);

	if (next < table->search_table.size / SEARCH_ENTRY_SIZE)
		return search_field(table, next, 0);
	return next < table->index.count ? table->index.items[next].start : UINT64_MAX;
}

enum cfi_result cfi_find(const struct cfi_table *table, u64 address, struct fde *fde)
{
	const struct cfi_section *section = &table->section;
	struct cfi_entry entry;
	u64 offset;

	if (!search(table, address, &offset))
		return CFI_ABSENT;
	if (!read_entry(section, offset, &entry) || entry.is_terminator || entry.is_cie ||
	    !read_cie(section, entry.cie_offset, &fde->cie) || !read_fde(section, entry.body, fde))
		return CFI_MALFORMED;
	return address >= fde->start && address < fde->end ? CFI_FOUND : CFI_ABSENT;
}
