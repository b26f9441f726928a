#include "dwarf/folding.h"

#define MOST_ROWS 256
#define MOST_ORIGINS 8
/* Worse than any distance between two lines. */
#define CANNOT_BELONG ((u64)UINT32_MAX)

struct declaration {
	const char *file; /* or NULL */
	u64 line;
};

/* An entry leaves out what its origin or its specification says already. */
static struct declaration declaration_of(const struct line_table *lines, const struct unit *home,
					 u64 offset)
{
	struct declaration found = { 0 };
	const struct unit *unit = home;
	struct die die;

	for (unsigned i = 0; i < MOST_ORIGINS && unit && die_read_at(unit, offset, &die); i++) {
		enum slot next = die_has(&die, SLOT_ABSTRACT_ORIGIN) ? SLOT_ABSTRACT_ORIGIN
								     : SLOT_SPECIFICATION;

		/* Another unit numbers its files in its own way. */
		if (!found.file && unit == home && die_has(&die, SLOT_DECL_FILE))
			found.file =
				line_files_path(&lines->files, die_number(&die, SLOT_DECL_FILE));
		found.line = found.line ?: die_number(&die, SLOT_DECL_LINE);
		if (!die_has(&die, next))
			break;
		unit = unit_follow(unit, die.values[next], &offset);
	}
	return found;
}

static u64 row_misfit(const struct line_table *lines, const struct line_row *row,
		      struct declaration declaration)
{
	const char *file = line_files_path(&lines->files, row->file);

	if (row->line < declaration.line ||
	    (file && declaration.file && strcmp(file, declaration.file)))
		return CANNOT_BELONG;
	return row->line - declaration.line;
}

u64 lines_misfit(const struct line_table *lines, struct range code, const struct unit *unit,
		 const struct function_body *body)
{
	const struct line_row *row = line_table_find(lines, code.start);
	u64 sum = 0;

	for (unsigned i = 0; row && i < MOST_ROWS && row->address < code.end; i++) {
		const struct scope *scope = function_body_find(body, MAX(row->address, code.start));

		sum += scope ? row_misfit(lines, row, declaration_of(lines, unit, scope->offset))
			     : CANNOT_BELONG;
		row = row != &vec_last(&lines->rows) && row[1].address > row->address ? row + 1
										      : NULL;
	}
	return sum;
}
