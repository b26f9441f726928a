#include "dwarf/line_table.h"

#include "dwarf/ranges.h"

#define LAST_OPCODE 255

struct line_header {
	u8 instruction_size;
	bool starts_with_statement;
	s8 line_base;
	u8 line_range, opcode_base;
	const u8 *operand_counts; /* from opcode 1 */
};

/* What each special opcode adds, worked out once to keep division out of the loop. */
struct special_opcode {
	u16 address;
	s16 line;
};

struct line_machine {
	struct line_table *table;
	const struct unit *unit;
	struct line_header header;
	struct special_opcode specials[LAST_OPCODE + 1];
	range_list ranges;
	size_t first_row; /* of the open sequence */
	bool is_dropped;  /* by the linker */
	bool is_statement;
	u64 view_address;
	u32 next_view;
};

static const struct line_row initial_row = { .file = 1, .line = 1 };

static void read_parameters(struct section_reader *reader, struct line_header *header, u16 version)
{
	struct cursor *cursor = &reader->cursor;

	header->instruction_size = cursor_u8(cursor);
	if (version >= 4)
		cursor_u8(cursor); /* operations per instruction: 1 but on VLIW machines */
	header->starts_with_statement = cursor_u8(cursor);
	header->line_base = (s8)cursor_u8(cursor);
	header->line_range = cursor_u8(cursor);
	header->opcode_base = cursor_u8(cursor);
	if (!cursor->failed && (!header->line_range || !header->opcode_base))
		section_reader_fail(reader, "a line table has a line range or an opcode base of 0");
	header->operand_counts = cursor_take(cursor, header->opcode_base - 1);
}

/* Leaves the cursor at the program. */
static void read_header(struct line_machine *machine, struct section_reader *reader)
{
	struct cursor *cursor = &reader->cursor;
	struct encoding encoding = machine->unit->encoding;

	encoding.offset_size = section_reader_enter_contribution(reader);
	sections_announce(reader->sections, SECTION_LINE, cursor_offset(cursor),
			  cursor_left(cursor));
	encoding.version = cursor_u16(cursor);
	if (!cursor->failed && (encoding.version < 2 || encoding.version > 5))
		section_reader_fail(reader, "line table version %u is not known", encoding.version);
	if (encoding.version >= 5)
		cursor_skip(cursor, 2); /* the sizes of addresses and of segment selectors */

	u64 header_size = cursor_uint(cursor, encoding.offset_size);
	u64 program = cursor_offset(cursor) + header_size;

	if (header_size > cursor_left(cursor))
		cursor_fail(cursor);
	read_parameters(reader, &machine->header, encoding.version);
	line_files_read(&machine->table->files, reader, encoding);
	if (cursor_offset(cursor) > program && !cursor->failed)
		section_reader_fail(reader, "the paths of a line table reach past its header");
	cursor_seek(cursor, program);
}

static void work_out_specials(struct line_machine *machine)
{
	const struct line_header *header = &machine->header;
	unsigned instructions = 0, lines = 0;

	for (unsigned opcode = header->opcode_base; opcode <= LAST_OPCODE; opcode++) {
		machine->specials[opcode] =
			(struct special_opcode){ instructions * header->instruction_size,
						 header->line_base + (int)lines };
		if (++lines == header->line_range) {
			lines = 0;
			instructions++;
		}
	}
}

/* Of several rows at one address the last counts, and a row that changes nothing is left out. */
static inline void add_row(struct line_machine *machine, struct line_row row)
{
	struct line_table *table = machine->table;

	if (unlikely(table->lists_statements)) {
		if (row.address != machine->view_address)
			machine->next_view = 0;
		machine->view_address = row.address;
		*vec_slot(&table->views, table->rows.count) = machine->next_view++;
		if (!machine->is_statement)
			return;
	} else if (likely(table->rows.count > machine->first_row)) {
		vec_reserve(&table->rows, 1);

		struct line_row *last = &vec_last(&table->rows);

		/* A branch would be unpredictable, so a row that is left out goes past the end. */
		table->rows.count += (row.address > last->address) &
				     ((row.line != last->line) | (row.file != last->file));
		last[row.address != last->address] = row;
		return;
	}
	vec_push(&table->rows, row);
}

static void end_sequence(struct line_machine *machine, u64 end)
{
	struct line_table *table = machine->table;
	struct line_sequence sequence = { machine->first_row,
					  table->rows.count - machine->first_row };
	u64 start = sequence.row_count ? table->rows.items[sequence.first_row].address : end;

	if (start < end && !machine->is_dropped) {
		vec_push(&machine->ranges, (struct range){ start, end, table->sequences.count });
		vec_push(&table->sequences, sequence);
		machine->first_row = table->rows.count;
	}
	table->rows.count = machine->first_row;
}

/* Addresses may only rise within a sequence, so a jump back starts another. */
static u64 jump(struct line_machine *machine, u64 from, u64 to, u8 address_size)
{
	const struct code_rules *code = &machine->unit->file->code;
	bool is_dropped = !is_live_code(code, to, address_size);

	to &= code->address_mask;
	if (to < from || is_dropped != machine->is_dropped)
		end_sequence(machine, from);
	machine->is_dropped = is_dropped;
	machine->next_view = 0;
	return to;
}

static struct line_row run_extended_opcode(struct line_machine *machine, struct cursor *cursor,
					   struct line_row row)
{
	u64 size = read_small_uleb(cursor);
	struct cursor operands = *cursor;

	if (!cursor_take(cursor, size))
		return row;
	operands.end = cursor->at;
	switch (cursor_u8(&operands)) {
	case DW_LNE_end_sequence:
		end_sequence(machine, row.address);
		machine->is_dropped = machine->unit->file->code.lowest_address > 0;
		machine->is_statement = machine->header.starts_with_statement;
		return initial_row;
	case DW_LNE_set_address:
		if (is_address_size(size - 1))
			row.address = jump(machine, row.address, cursor_uint(&operands, size - 1),
					   size - 1);
		break;
	case DW_LNE_define_file:
		line_files_read_old_entry(&machine->table->files, &operands);
		break;
	}
	return row;
}

static void run_program(struct line_machine *machine, struct cursor *cursor)
{
	const struct line_header header = machine->header;
	struct line_row row = initial_row;

	machine->is_statement = header.starts_with_statement;
	while (cursor_left(cursor)) {
		u8 opcode = *cursor->at++;

		if (opcode >= header.opcode_base) {
			row.address += machine->specials[opcode].address;
			row.line += machine->specials[opcode].line;
			add_row(machine, row);
			continue;
		}
		switch (opcode) {
		case DW_LNS_extended_op:
			row = run_extended_opcode(machine, cursor, row);
			break;
		case DW_LNS_copy:
			add_row(machine, row);
			break;
		case DW_LNS_advance_pc:
			row.address += read_small_uleb(cursor) * header.instruction_size;
			break;
		case DW_LNS_advance_line:
			row.line += (u32)cursor_sleb(cursor);
			break;
		case DW_LNS_set_file:
			row.file = read_small_uleb(cursor);
			break;
		case DW_LNS_set_column:
			read_small_uleb(cursor);
			break;
		case DW_LNS_negate_stmt:
			machine->is_statement = !machine->is_statement;
			break;
		case DW_LNS_const_add_pc:
			row.address += machine->specials[LAST_OPCODE].address;
			break;
		case DW_LNS_fixed_advance_pc:
			row.address += cursor_u16(cursor);
			break;
		default:
			for (u8 left = header.operand_counts[opcode - 1]; left; left--)
				cursor_uleb(cursor);
		}
	}
}

void line_table_read(struct line_table *table, const struct unit *unit)
{
	struct line_machine machine = {
		.table = table,
		.unit = unit,
		.is_dropped = unit->file->code.lowest_address > 0,
	};
	struct die root;

	if (!die_read_at(unit, unit->root_offset, &root) || !die_has(&root, SLOT_STMT_LIST))
		return;

	struct section_reader reader = section_reader_begin(&unit->file->sections, SECTION_LINE,
							    die_number(&root, SLOT_STMT_LIST));

	table->files.unit = unit;
	if (die_has(&root, SLOT_COMP_DIR))
		table->files.comp_dir = root.values[SLOT_COMP_DIR];
	read_header(&machine, &reader);
	if (reader.cursor.failed) {
		line_files_free(&table->files);
	} else {
		work_out_specials(&machine);
		run_program(&machine, &reader.cursor);
	}
	if (section_reader_end(&reader, "a line table") && table->rows.count > machine.first_row)
		sections_complain(reader.sections, SECTION_LINE, reader.start,
				  "the last sequence of a line table has no end");
	/* Thousands of tables may be kept, and what they grew by in vain can serve the next. */
	table->rows.capacity = table->rows.count;
	table->rows.items =
		xreallocarray(table->rows.items, table->rows.count, sizeof(struct line_row));
	table->by_address = range_map_build(&machine.ranges, LATEST_START_WINS);
}

void line_table_free(struct line_table *table)
{
	line_files_free(&table->files);
	vec_free(&table->rows);
	vec_free(&table->views);
	vec_free(&table->sequences);
	range_map_free(&table->by_address);
}

const struct line_row *line_table_find(const struct line_table *table, u64 address)
{
	u32 index = range_map_find(&table->by_address, address);

	if (index == RANGE_ABSENT)
		return NULL;

	const struct line_sequence *sequence = &table->sequences.items[index];
	const struct line_row *rows = &table->rows.items[sequence->first_row];

	return &rows[count_keys_up_to(rows, sequence->row_count, sizeof(*rows), address) - 1];
}
