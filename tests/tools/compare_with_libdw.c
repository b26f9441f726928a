/*
 * compare_with_libdw FILE [STRIDE]
 *
 * Checks lines and inline chains against libdw, at the edges and in the middle of every range of
 * every function, block and inlined call. With STRIDE, checks one unit in so many.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/map.h"
#include "base/text.h"
#include "support/source_reader.h"

#define MOST_FRAMES 256
#define MOST_DIFFERENCES_SHOWN 10

struct comparison {
	struct source_reader *reader;
	Dwarf_Die unit;
	bool checks_unit;
	struct map starts_seen; /* the linker keeps the first of several copies of a function */
	size_t addresses, inlined, differences;
};

static const char *string_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static u64 number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

static const char *name_of(Dwarf_Die *die)
{
	return string_of(die, DW_AT_linkage_name)
		       ?: string_of(die, DW_AT_MIPS_linkage_name) ?: string_of(die, DW_AT_name);
}

#define for_each_child(child, parent)                            \
	for (bool more_ = !dwarf_child(parent, &(child)); more_; \
	     more_ = !dwarf_siblingof(&(child), &(child)))

/* Adds the inlined calls below `parent` that hold `address`, outermost first. */
static size_t find_calls(Dwarf_Die *parent, u64 address, Dwarf_Die *calls, size_t room)
{
	size_t count = 0;
	Dwarf_Die child;

	for_each_child(child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_inlined_subroutine && room && dwarf_haspc(&child, address) > 0) {
			calls[0] = child;
			count = 1 + find_calls(&child, address, calls + 1, room - 1);
		} else if (tag == DW_TAG_lexical_block) {
			count = find_calls(&child, address, calls, room) ?: count;
		}
	}
	return count;
}

static size_t expected_frames(Dwarf_Die *unit, Dwarf_Die *function, u64 address,
			      struct source_frame *frames)
{
	Dwarf_Die scopes[MOST_FRAMES] = { *function };
	size_t count = 1 + find_calls(function, address, scopes + 1, MOST_FRAMES - 1);
	Dwarf_Line *row = dwarf_getsrc_die(unit, address);
	Dwarf_Files *files = NULL;
	int line = 0;

	dwarf_getsrcfiles(unit, &files, NULL);
	dwarf_lineno(row, &line);
	frames[0] = (struct source_frame){ .file = dwarf_linesrc(row, NULL, NULL), .line = line };
	for (size_t i = 0; i < count; i++) {
		Dwarf_Die *scope = &scopes[count - 1 - i];

		frames[i].function = name_of(scope);
		if (i + 1 < count)
			frames[i + 1] = (struct source_frame){
				.file = dwarf_filesrc(files, number_of(scope, DW_AT_call_file),
						      NULL, NULL),
				.line = number_of(scope, DW_AT_call_line),
			};
	}
	return count;
}

static bool same_text(const char *ours, const char *theirs)
{
	return ours && theirs ? !strcmp(ours, theirs) : ours == theirs;
}

/* libdw does not put the unit's folder before a relative folder. */
static bool same_file(Dwarf_Die *unit, const char *ours, const char *theirs)
{
	if (!theirs || !strcmp(theirs, "???"))
		return !ours;

	const char *folder = string_of(unit, DW_AT_comp_dir) ?: "";
	AUTO_FREE char *joined =
		xasprintf("%s%s%s", folder, ends_with(folder, "/") ? "" : "/", theirs);

	return same_text(ours, theirs) ? *ours == '/' || *folder != '/' : same_text(ours, joined);
}

static bool same_place(Dwarf_Die *unit, struct source_frame ours, struct source_frame theirs)
{
	return ours.line == theirs.line && same_file(unit, ours.file, theirs.file);
}

static void print_frames(const char *who, const struct source_frame *frames, size_t count)
{
	for (size_t i = 0; i < count; i++)
		printf("  %s: %s %s:%u\n", who, frames[i].function ?: "??", frames[i].file ?: "??",
		       frames[i].line);
}

static void check_address(struct comparison *comparison, Dwarf_Die *function, u64 address)
{
	struct source_index *index = comparison->reader->index;
	struct source_frame ours[MOST_FRAMES], theirs[MOST_FRAMES], place;
	Dwarf_Die *unit = &comparison->unit;

	if (dwarf_haspc(function, address) <= 0)
		return;

	size_t our_count = source_index_frames(index, address, ours, MOST_FRAMES);
	size_t their_count = expected_frames(unit, function, address, theirs);

	source_index_line(index, address, &place);

	bool same = our_count == their_count && same_place(unit, place, theirs[0]);

	for (size_t i = 0; same && i < our_count; i++)
		same = same_text(ours[i].function, theirs[i].function) &&
		       same_place(unit, ours[i], theirs[i]);
	comparison->addresses++;
	comparison->inlined += their_count > 1;
	if (same || comparison->differences++ >= MOST_DIFFERENCES_SHOWN)
		return;
	printf("%#" PRIx64 "\n", address);
	print_frames("afar ", ours, our_count);
	print_frames("libdw", theirs, their_count);
}

static void check_scope(struct comparison *comparison, Dwarf_Die *function, Dwarf_Die *scope)
{
	Dwarf_Addr base, start, end;
	Dwarf_Die child;

	for (ptrdiff_t at = 0; (at = dwarf_ranges(scope, at, &base, &start, &end)) > 0;) {
		check_address(comparison, function, start);
		check_address(comparison, function, start + (end - start) / 2);
		check_address(comparison, function, end - 1);
		check_address(comparison, function, end);
	}
	for_each_child(child, scope)
		if (dwarf_tag(&child) == DW_TAG_inlined_subroutine ||
		    dwarf_tag(&child) == DW_TAG_lexical_block)
			check_scope(comparison, function, &child);
}

static bool is_first_copy(struct comparison *comparison, Dwarf_Die *function)
{
	Dwarf_Addr base, start, end;

	if (dwarf_ranges(function, 0, &base, &start, &end) <= 0 || !start || start >= end ||
	    map_get(&comparison->starts_seen, start))
		return false;
	map_put(&comparison->starts_seen, start, comparison);
	return true;
}

static void check_functions_below(struct comparison *comparison, Dwarf_Die *parent)
{
	Dwarf_Die child;

	for_each_child(child, parent) {
		if (dwarf_tag(&child) == DW_TAG_subprogram && is_first_copy(comparison, &child) &&
		    comparison->checks_unit)
			check_scope(comparison, &child, &child);
		check_functions_below(comparison, &child);
	}
}

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(EXIT_FAILURE, "usage: compare_with_libdw FILE [STRIDE]");

	struct comparison comparison = { .reader = source_reader_open(argv[1]) };
	size_t stride = argc > 2 ? strtoul(argv[2], NULL, 10) : 1, unit_count = 0;
	int fd = open(argv[1], O_RDONLY);
	Dwarf *dwarf = dwarf_begin(fd, DWARF_C_READ);

	if (!dwarf)
		errx(EXIT_FAILURE, "libdw: %s", dwarf_errmsg(-1));
	for (Dwarf_CU *unit = NULL;
	     !dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &comparison.unit, NULL);) {
		comparison.checks_unit = unit_count++ % stride == 0;
		check_functions_below(&comparison, &comparison.unit);
	}
	printf("%zu addresses, %zu inlined, %zu differ\n", comparison.addresses, comparison.inlined,
	       comparison.differences);
	dwarf_end(dwarf);
	close(fd);
	map_free(&comparison.starts_seen);
	source_reader_close(comparison.reader);
	return comparison.differences ? EXIT_FAILURE : 0;
}
