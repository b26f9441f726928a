#include "tasks/copied_code.h"

#include "base/text.h"

#define HUGE_PAGE (2 * MIB)

static bool is_code_of_file(const struct mapping *mapping)
{
	return mapping && mapping->executable && mapping->dso->kind == DSO_FILE;
}

static u64 load_bias(const struct mapping *mapping)
{
	return mapping->start - mapping->offset;
}

static struct mapping as_copy_of(const struct mapping *file, const struct mapping *anonymous)
{
	struct mapping copy = *anonymous;

	copy.offset = anonymous->start - load_bias(file);
	copy.dso = file->dso;
	copy.generated = anonymous->dso->kind == DSO_JIT ? anonymous->dso : NULL;
	return copy;
}

/* What a JIT would take of an unloaded library's place only by a rare chance. */
static bool takes_all_huge_pages(const struct mapping *file, const struct mapping *anonymous)
{
	return anonymous->last - anonymous->start >= HUGE_PAGE - 1 &&
	       anonymous->last <= file->last && anonymous->start - file->start < HUGE_PAGE &&
	       file->last - anonymous->last < HUGE_PAGE;
}

/* A program is never unloaded. Whole huge pages can reach beyond its code at either end. */
static const struct mapping *program_code_under(const struct mapping_tree *program,
						const struct mapping *anonymous)
{
	const struct mapping *code = mapping_tree_find_below(program, anonymous->last);

	if (!code || code->last < anonymous->start || code->dso == anonymous->dso)
		return NULL;
	return (anonymous->start >= code->start || anonymous->start % HUGE_PAGE == 0) &&
			       (anonymous->last <= code->last ||
				(anonymous->last + 1) % HUGE_PAGE == 0)
		       ? code
		       : NULL;
}

/* libhugetlbfs takes its pages from a file that it deletes at once. */
static bool is_anonymous_code(const struct mapping *mapping)
{
	const struct dso *dso = mapping->dso;

	return dso->kind == DSO_JIT ||
	       (is_code_of_file(mapping) && ends_with(dso->path, " (deleted)") &&
		!dso->build_id.size && !code_id_has_hashes(&dso->code_id));
}

void recognize_copied_code(const struct mapping_tree *mappings, const struct mapping_tree *program,
			   struct mapping *mapping)
{
	if (!is_anonymous_code(mapping))
		return;

	const struct mapping *file = program_code_under(program, mapping);

	if (!file) {
		file = mapping_tree_find(mappings, mapping->start);
		if (mapping->dso->kind != DSO_JIT || !is_code_of_file(file) ||
		    !takes_all_huge_pages(file, mapping))
			return;
	}
	*mapping = as_copy_of(file, mapping);
}

bool find_copied_code_before(const struct mapping_tree *mappings, const struct mapping *rest,
			     bool is_program, struct mapping *copy)
{
	const struct mapping *anonymous = mapping_tree_find(mappings, rest->start - 1);

	if (!anonymous || anonymous->dso->kind != DSO_JIT || anonymous->last != rest->start - 1 ||
	    rest->start - anonymous->start > rest->offset)
		return false;

	const struct mapping *first = mapping_tree_find(mappings, anonymous->start - 1);

	*copy = as_copy_of(rest, anonymous);
	return is_program || (is_code_of_file(first) && first->dso == rest->dso &&
			      load_bias(first) == load_bias(rest));
}
