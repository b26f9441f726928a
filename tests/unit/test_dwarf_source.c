/* The line and inline reader on DWARF that no compiler at hand writes, malformed DWARF above all.
 */
#include "base/buffer.h"
#include "base/cursor.h"
#include "dwarf/constants.h"
#include "dwarf/range_map.h"
#include "dwarf/source.h"
#include "elf/pages.h"
#include "support/unit.h"

#define CODE 0x1000
#define CODE_SIZE 0x40

#define U16(value) (value) & 0xff, (value) >> 8 & 0xff
#define U32(value) U16(value), U16((value) >> 16)
#define ADD(buffer, ...) \
	buffer_add(buffer, (const u8[]){ __VA_ARGS__ }, sizeof((const u8[]){ __VA_ARGS__ }))

enum part {
	INFO,
	ABBREV,
	LINE,
	RANGES,
	NAMES,
	PART_COUNT
};

enum code {
	END,
	UNIT,
	FUNCTION,
	CALL,
	LISTED_FUNCTION,
	SPARSE = 100,
};

/* One little-endian DWARF 4 unit with 32-bit addresses. Its root has no ranges. */
struct sample {
	struct buffer parts[PART_COUNT], file;
	struct elf_file *elf;
	struct source_index *index;
	struct warnings warnings;
};

static void add_abbreviations(struct buffer *out)
{
	ADD(out, SPARSE, DW_TAG_subprogram, false, DW_AT_name, DW_FORM_indirect, 0, 0);
	ADD(out, UNIT, DW_TAG_compile_unit, true, DW_AT_stmt_list, DW_FORM_data1, DW_AT_comp_dir,
	    DW_FORM_string, 0, 0);
	ADD(out, FUNCTION, DW_TAG_subprogram, true, DW_AT_name, DW_FORM_string, DW_AT_low_pc,
	    DW_FORM_addr, DW_AT_high_pc, DW_FORM_data1, 0, 0);
	ADD(out, CALL, DW_TAG_inlined_subroutine, true, DW_AT_abstract_origin, DW_FORM_ref4,
	    DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data1, DW_AT_call_file,
	    DW_FORM_data1, DW_AT_call_line, DW_FORM_data1, 0, 0);
	ADD(out, LISTED_FUNCTION, DW_TAG_subprogram, false, DW_AT_ranges, DW_FORM_data1, 0, 0);
	ADD(out, END);
}

static void add_sequence(struct buffer *out, u32 start, u8 size, u8 line)
{
	ADD(out, DW_LNS_extended_op, 5, DW_LNE_set_address, U32(start));
	ADD(out, DW_LNS_advance_line, line - 1, DW_LNS_copy, DW_LNS_fixed_advance_pc, U16(size));
	ADD(out, DW_LNS_extended_op, 1, DW_LNE_end_sequence);
}

static void add_line_header(struct buffer *out)
{
	ADD(out, U32(0), U16(4), U32(0), 1, 1, 1, (u8)-5, 14, 10);
	ADD(out, 0, 1, 1, 1, 1, 0, 0, 0, 1);
	ADD(out, 's', 0, 0, 'a', '.', 'c', 0, 1, 0, 0, 0);
	store_u32(out->data + 6, out->size - 10, false);
}

/* Leaves the unit open after the entry of `leaf`, whose offset it gives. */
static u32 begin_sample(struct sample *sample)
{
	struct buffer *info = &sample->parts[INFO];

	*sample = (struct sample){ 0 };
	add_abbreviations(&sample->parts[ABBREV]);
	add_line_header(&sample->parts[LINE]);
	add_sequence(&sample->parts[LINE], CODE, CODE_SIZE, 7);
	ADD(info, U32(0), U16(4), U32(0), 4, UNIT, 0, '/', 'd', 0);

	u32 leaf = info->size;

	ADD(info, SPARSE, DW_FORM_string, 'l', 'e', 'a', 'f', 0);
	return leaf;
}

static void open_function(struct sample *sample)
{
	ADD(&sample->parts[INFO], FUNCTION, 'f', 0, U32(CODE), CODE_SIZE);
}

static void open_call(struct sample *sample, u32 origin, u8 line)
{
	ADD(&sample->parts[INFO], CALL, U32(origin), U32(CODE), CODE_SIZE / 2, 1, line);
}

static void end_units(struct sample *sample)
{
	store_u32(sample->parts[INFO].data, sample->parts[INFO].size - 4, false);
	store_u32(sample->parts[LINE].data, sample->parts[LINE].size - 4, false);
}

static void add_section_header(struct buffer *headers, struct buffer *names, const char *name,
			       u32 type, u32 flags, u32 address, u32 offset, u32 size)
{
	ADD(headers, U32(names->size), U32(type), U32(flags), U32(address), U32(offset), U32(size),
	    U32(0), U32(0), U32(1), U32(0));
	buffer_add(names, name, strlen(name) + 1);
}

static void open_sample(struct sample *sample)
{
	static const char *const names[] = { ".debug_info", ".debug_abbrev", ".debug_line",
					     ".debug_ranges", "" };
	struct buffer *file = &sample->file, headers = { 0 }, *strings = &sample->parts[NAMES];

	ADD(file, 0x7f, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT, 0, U32(0), U32(0),
	    U16(ET_EXEC), U16(EM_386), U32(EV_CURRENT), U32(0), U32(0), U32(0), U32(0),
	    U16(sizeof(Elf32_Ehdr)), U16(0), U16(0), U16(sizeof(Elf32_Shdr)), U16(PART_COUNT + 2),
	    U16(PART_COUNT + 1));
	add_section_header(&headers, strings, "", SHT_NULL, 0, 0, 0, 0);
	add_section_header(&headers, strings, ".text", SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR, CODE,
			   0, CODE_SIZE);
	for (int part = 0; part < PART_COUNT; part++) {
		add_section_header(&headers, strings, names[part],
				   part == NAMES ? SHT_STRTAB : SHT_PROGBITS, 0, 0, file->size,
				   sample->parts[part].size + (part == NAMES));
		buffer_add(file, sample->parts[part].data, sample->parts[part].size);
	}
	store_u32(file->data + offsetof(Elf32_Ehdr, e_shoff), file->size, false);
	buffer_add(file, headers.data, headers.size);
	buffer_free(&headers);
	assert_no_error(elf_open_bytes("sample", (struct bytes){ (u8 *)file->data, file->size },
				       &sample->elf));
	sample->index = source_index_new(sample->elf, NULL, NULL, &sample->warnings);
}

/* Gives the number of warnings, each of which must have `words` in it. */
static size_t close_sample(struct sample *sample, const char *words)
{
	string_list warnings = warnings_take(&sample->warnings);
	size_t count = warnings.count;

	vec_for_each(note, &warnings)
		if (!strstr(*note, words))
			fail_msg("unexpected note: %s", *note);
	vec_free(&warnings);
	warnings_free(&sample->warnings);
	source_index_free(sample->index);
	elf_close(sample->elf);
	buffer_free(&sample->file);
	for (int part = 0; part < PART_COUNT; part++)
		buffer_free(&sample->parts[part]);
	return count;
}

static void assert_frames(struct sample *sample, u64 address, size_t limit, const char *expected)
{
	AUTO_FREE struct source_frame *frames = xcalloc(limit, sizeof(*frames));
	size_t count = source_index_frames(sample->index, address, frames, limit);
	struct buffer text = { 0 };

	for (size_t i = 0; i < count; i++)
		buffer_printf(&text, "%s%s %s:%u", i ? ", " : "", frames[i].function ?: "?",
			      frames[i].file ?: "?", frames[i].line);
	assert_string_equal(buffer_text(&text), expected);
	buffer_free(&text);
}

/* f calls leaf at line 20, which calls itself at line 10. */
static void write_two_calls(struct sample *sample)
{
	u32 leaf = begin_sample(sample);

	open_function(sample);
	open_call(sample, leaf, 20);
	open_call(sample, leaf, 10);
	ADD(&sample->parts[INFO], END, END, END, END);
	end_units(sample);
}

TEST(a_limit_keeps_the_innermost_calls_and_the_function)
{
	struct sample sample;

	write_two_calls(&sample);
	open_sample(&sample);
	assert_frames(&sample, CODE, 8, "leaf /d/s/a.c:7, leaf /d/s/a.c:10, f /d/s/a.c:20");
	assert_frames(&sample, CODE, 2, "leaf /d/s/a.c:7, f /d/s/a.c:20");
	assert_frames(&sample, CODE, 1, "f /d/s/a.c:20");
	assert_frames(&sample, CODE, 0, "");
	assert_frames(&sample, CODE + CODE_SIZE - 1, 8, "f /d/s/a.c:7");
	assert_frames(&sample, CODE + CODE_SIZE, 8, "");
	assert_int_equal(close_sample(&sample, ""), 0);
}

TEST(steps_of_preparation_run_in_any_order)
{
	struct sample sample;

	write_two_calls(&sample);
	open_sample(&sample);
	for (unsigned step = SOURCE_PREPARE_STEPS; step--;)
		source_index_prepare(sample.index, step);
	assert_frames(&sample, CODE, 2, "leaf /d/s/a.c:7, f /d/s/a.c:20");
	assert_int_equal(close_sample(&sample, ""), 0);
}

TEST(releasing_pages_spares_a_file_that_is_not_mapped)
{
	struct sample sample;

	write_two_calls(&sample);
	open_sample(&sample);
	elf_release_pages(sample.elf, sample.elf->bytes);
	assert_frames(&sample, CODE, 1, "f /d/s/a.c:20");
	assert_int_equal(close_sample(&sample, ""), 0);
}

TEST(dropped_and_overlapping_sequences)
{
	static const u32 dropped[] = { 0, CODE - 1, UINT32_MAX, UINT32_MAX - 1 };
	struct sample sample;

	begin_sample(&sample);
	for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
		add_sequence(&sample.parts[LINE], dropped[i], 255, 50);
	add_sequence(&sample.parts[LINE], CODE, CODE_SIZE, 8);
	add_sequence(&sample.parts[LINE], CODE + 4, 2, 9);
	end_units(&sample);
	open_sample(&sample);
	assert_frames(&sample, CODE, 1, "? /d/s/a.c:7");
	assert_frames(&sample, CODE + 5, 1, "? /d/s/a.c:9");
	assert_frames(&sample, CODE + 6, 1, "? /d/s/a.c:7");
	assert_frames(&sample, CODE + CODE_SIZE, 1, "");
	for (size_t i = 0; i < ARRAY_SIZE(dropped); i++)
		assert_frames(&sample, dropped[i], 1, "");
	assert_int_equal(close_sample(&sample, ""), 0);
}

TEST(a_call_that_is_its_own_origin)
{
	struct sample sample;

	begin_sample(&sample);
	open_function(&sample);
	open_call(&sample, sample.parts[INFO].size, 20);
	end_units(&sample);
	open_sample(&sample);
	assert_frames(&sample, CODE, 8, "? /d/s/a.c:7, f /d/s/a.c:20");
	assert_int_equal(close_sample(&sample, "origins do not end"), 1);
}

TEST(nesting_past_the_limit)
{
	struct sample sample;
	u32 leaf = begin_sample(&sample);

	open_function(&sample);
	for (int i = 0; i < 100000; i++)
		open_call(&sample, leaf, 20);
	end_units(&sample);
	open_sample(&sample);
	assert_frames(&sample, CODE, 2, "leaf /d/s/a.c:7, f /d/s/a.c:20");
	assert_int_equal(close_sample(&sample, "nested more than 2048 deep"), 1);
}

TEST(many_functions_that_share_one_long_range_list)
{
	struct sample sample;

	begin_sample(&sample);
	for (int i = 0; i < 30000; i++) {
		ADD(&sample.parts[INFO], LISTED_FUNCTION, 0);
		ADD(&sample.parts[RANGES], U32(CODE + 1), U32(CODE + 2));
	}
	ADD(&sample.parts[RANGES], U32(0), U32(0));
	end_units(&sample);
	open_sample(&sample);
	assert_frames(&sample, CODE, 1, "? /d/s/a.c:7");
	assert_int_equal(close_sample(&sample, "tables overlap"), 1);
}

TEST(a_fault_is_noted_once_with_its_place_and_cause)
{
	static const struct {
		enum part part;
		size_t offset;
		u8 byte;
		const char *words;
	} faults[] = {
		{ INFO, 1, 1, "sample: .debug_info offset 0: a length of" },
		{ INFO, 4, 9, "sample: .debug_info offset 6: DWARF version 9" },
		{ INFO, 7, 1, "sample: .debug_abbrev offset 256: an abbreviation table is cut" },
		{ INFO, 10, 3, "a unit has addresses of 3 bytes" },
		{ INFO, 11, 77, "sample: .debug_info offset 11: abbreviation 77 is not defined" },
		{ INFO, 17, 0x7e, "unknown attribute form 0x7e" },
		{ LINE, 4, 6, "sample: .debug_line offset 6: line table version 6" },
		{ LINE, 6, 16, "the paths of a line table reach past its header" },
		{ LINE, 14, 0, "a line range or an opcode base of 0" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(faults); i++) {
		struct sample sample;
		struct source_frame frame;

		write_two_calls(&sample);
		sample.parts[faults[i].part].data[faults[i].offset] = (char)faults[i].byte;
		open_sample(&sample);
		source_index_frames(sample.index, CODE, &frame, 1);
		assert_int_equal(close_sample(&sample, faults[i].words), 1);
	}
}

TEST(any_damage_gives_at_most_one_note)
{
	u64 seed = 1;

	for (int round = 0; round < 3000; round++) {
		struct sample sample;
		struct source_frame frames[4];

		write_two_calls(&sample);
		for (int i = 0; i <= round % 3; i++) {
			struct buffer *part = &sample.parts[random_next(&seed) % RANGES];
			size_t offset = random_next(&seed) % part->size;

			part->data[offset] = (char)random_next(&seed);
		}
		open_sample(&sample);
		source_index_frames(sample.index, CODE, frames, ARRAY_SIZE(frames));
		assert_in_range(close_sample(&sample, " offset "), 0, 1);
	}
}

static u32 search_every_range(const struct range *ranges, size_t count, enum overlap_rule rule,
			      u64 address)
{
	const struct range *best = NULL;

	for (const struct range *range = ranges; range < ranges + count; range++)
		if (range->start <= address && address < range->end &&
		    (!best || rule == HIGHEST_VALUE_WINS || range->start > best->start))
			best = range;
	return best ? best->value : RANGE_ABSENT;
}

TEST(a_range_map_agrees_with_a_plain_search)
{
	u64 seed = 2;

	for (int round = 0; round < 400; round++) {
		enum overlap_rule rule = round % 2 ? LATEST_START_WINS : HIGHEST_VALUE_WINS;
		struct range ranges[40];
		size_t count = random_next(&seed) % ARRAY_SIZE(ranges);
		range_list list = { 0 };

		for (size_t i = 0; i < count; i++) {
			u64 start = random_next(&seed) % 64;

			ranges[i] = (struct range){ start, start + 1 + random_next(&seed) % 30, i };
			vec_push(&list, ranges[i]);
		}

		struct range_map map = range_map_build(&list, rule);

		for (u64 address = 0; address < 100; address++)
			assert_int_equal(range_map_find(&map, address),
					 search_every_range(ranges, count, rule, address));
		range_map_free(&map);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_limit_keeps_the_innermost_calls_and_the_function),
		cmocka_unit_test(steps_of_preparation_run_in_any_order),
		cmocka_unit_test(releasing_pages_spares_a_file_that_is_not_mapped),
		cmocka_unit_test(dropped_and_overlapping_sequences),
		cmocka_unit_test(a_call_that_is_its_own_origin),
		cmocka_unit_test(nesting_past_the_limit),
		cmocka_unit_test(many_functions_that_share_one_long_range_list),
		cmocka_unit_test(a_fault_is_noted_once_with_its_place_and_cause),
		cmocka_unit_test(any_damage_gives_at_most_one_note),
		cmocka_unit_test(a_range_map_agrees_with_a_plain_search),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
