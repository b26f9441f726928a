#include "dwarf/functions.h"

#include "dwarf/folding.h"
#include "dwarf/ranges.h"

/* Of entries within one function. It bounds the work of a look-up. */
#define DEEPEST_NESTING 2048

static void find_folds(struct function_list *list, range_list *ranges)
{
	vec_sort_by_key(ranges);
	for (size_t first = 0, next; first < ranges->count; first = next) {
		const struct range *range = &ranges->items[first];

		next = first + 1;
		while (next < ranges->count && ranges->items[next].start == range->start &&
		       ranges->items[next].end == range->end)
			next++;
		if (next - first == 1)
			continue;
		vec_push(&list->folds, (struct folded_functions){ range->start, list->claims.count,
								  next - first });
		for (size_t i = first; i < next; i++)
			vec_push(&list->claims, ranges->items[i]);
	}
}

static void scan_unit(struct function_list *list, const struct unit *unit, bool looks_everywhere)
{
	struct die_walk walk = die_walk_begin(unit, unit->root_offset);
	range_list ranges = { 0 };
	struct die die;

	sections_announce(&unit->file->sections, SECTION_INFO, unit->offset,
			  unit->end - unit->offset);
	list->is_complete = true;
	while (die_walk_next(&walk, &die)) {
		if (die.tag == DW_TAG_subprogram && die_has_ranges(&die) &&
		    die_add_ranges(unit, &die, list->functions.count, &ranges))
			vec_add(&list->functions)->offset = die.offset;
		if (!looks_everywhere && die.has_children && walk.depth &&
		    die.tag != DW_TAG_namespace && die.tag != DW_TAG_module &&
		    die_walk_skip_children(&walk, &die))
			list->is_complete = false;
	}
	die_walk_end(&walk);
	find_folds(list, &ranges);
	list->by_address = range_map_build(&ranges, LATEST_START_WINS);
}

static bool is_block(u16 tag)
{
	return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
	       tag == DW_TAG_catch_block || tag == DW_TAG_with_stmt;
}

static u32 add_scope(struct function_body *body, const struct die *die, u32 caller)
{
	u32 index = body->scopes.count;
	struct scope *scope = vec_add(&body->scopes);

	scope->offset = die->offset;
	if (die->tag == DW_TAG_inlined_subroutine) {
		scope->caller_distance = index - caller;
		scope->call_file = die_number(die, SLOT_CALL_FILE);
		scope->call_line = die_number(die, SLOT_CALL_LINE);
	}
	return index;
}

static struct function_body *read_body(const struct unit *unit, u64 offset)
{
	struct function_body *body = NEW(struct function_body);
	struct die_walk walk = die_walk_begin(unit, offset);
	u32 enclosing[DEEPEST_NESTING + 1]; /* the scope around the entries at each depth */
	range_list ranges = { 0 };
	struct die die;

	enclosing[0] = 0;
	while (die_walk_next(&walk, &die)) {
		if (walk.depth == DEEPEST_NESTING) {
			section_reader_fail(&walk.reader, "entries are nested more than %d deep",
					    DEEPEST_NESTING);
			break;
		}

		u32 scope = enclosing[walk.depth];

		if (die.tag == DW_TAG_inlined_subroutine || die.tag == DW_TAG_subprogram) {
			scope = add_scope(body, &die, scope);
			die_add_ranges(unit, &die, scope, &ranges);
		} else if (die.has_children && !is_block(die.tag)) {
			die_walk_skip_children(&walk, &die);
		}
		enclosing[walk.depth + 1] = scope;
	}
	die_walk_end(&walk);
	body->by_address = range_map_build(&ranges, HIGHEST_VALUE_WINS);
	return body;
}

static const struct function_body *body_of(struct function *function, const struct unit *unit)
{
	if (once_begin(&function->read)) {
		function->body = read_body(unit, function->offset);
		once_end(&function->read);
	}
	return function->body;
}

static void settle_fold(struct function_list *list, struct folded_functions *fold,
			const struct unit *unit, const struct line_table *lines)
{
	u64 least = UINT64_MAX;

	for (size_t i = fold->first; i < fold->first + fold->count; i++) {
		struct range claim = list->claims.items[i];
		u64 misfit = lines_misfit(lines, claim, unit,
					  body_of(&list->functions.items[claim.value], unit));

		if (misfit < least) {
			least = misfit;
			fold->chosen = claim.value;
		}
	}
}

static struct function *find_function(struct function_list *list, const struct unit *unit,
				      const struct line_table *lines, bool looks_everywhere,
				      u64 address)
{
	if (once_begin(&list->scanned)) {
		scan_unit(list, unit, looks_everywhere);
		once_end(&list->scanned);
	}

	u32 index = range_map_find(&list->by_address, address);
	size_t count = vec_count_keys_up_to(&list->folds, address);
	struct folded_functions *fold = count ? &list->folds.items[count - 1] : NULL;

	if (fold && address < list->claims.items[fold->first].end &&
	    index == list->claims.items[fold->first].value) {
		if (once_begin(&fold->settled)) {
			settle_fold(list, fold, unit, lines);
			once_end(&fold->settled);
		}
		index = fold->chosen;
	}
	return index == RANGE_ABSENT ? NULL : &list->functions.items[index];
}

struct scope *functions_find(struct functions *functions, const struct unit *unit,
			     const struct line_table *lines, u64 address)
{
	struct function *function = find_function(&functions->outer, unit, lines, false, address);

	if (!function && !functions->outer.is_complete)
		function = find_function(&functions->all, unit, lines, true, address);
	return function ? function_body_find(body_of(function, unit), address) : NULL;
}

static void free_list(struct function_list *list)
{
	vec_for_each(function, &list->functions) {
		if (!function->body)
			continue;
		vec_free(&function->body->scopes);
		range_map_free(&function->body->by_address);
		free(function->body);
	}
	vec_free(&list->functions);
	vec_free(&list->folds);
	vec_free(&list->claims);
	range_map_free(&list->by_address);
}

void functions_free(struct functions *functions)
{
	free_list(&functions->outer);
	free_list(&functions->all);
}

/* Threads that race here store the same pointer. */
const char *scope_name(struct scope *scope, const struct unit *unit)
{
	const char *name = atomic_load_explicit(&scope->name, memory_order_acquire);

	if (!name) {
		name = die_function_name(unit, scope->offset);
		atomic_store_explicit(&scope->name, name, memory_order_release);
	}
	return name;
}
