#include "symbols/table.h"

#include "base/binary_heap.h"
#include "base/sort.h"

/* Turns symbols that overlap into ranges that do not, going up through the addresses. */
struct symbol_sweep {
	struct symbol_table *table;
	bool later_name_wins;
	VEC(u32) open; /* a heap of the symbols that have started, with the winner on top */
};

static bool beats(u32 left, u32 right, const struct symbol_sweep *sweep)
{
	const struct symbol_entry *entries = sweep->table->entries.items;

	return sweep->later_name_wins ? entries[left].name > entries[right].name : left > right;
}

static u64 end_of_winner(const struct symbol_sweep *sweep)
{
	return sweep->table->entries.items[sweep->open.items[0]].end;
}

static inline void add_range(struct symbol_table *table, u64 start, u32 entry)
{
	if (table->ranges.count && vec_last(&table->ranges).start == start)
		table->ranges.count--;
	vec_push(&table->ranges, (struct symbol_range){ start, entry });
}

static void start_range(struct symbol_sweep *sweep, u64 start)
{
	add_range(sweep->table, start, sweep->open.count ? sweep->open.items[0] : NO_SYMBOL_ENTRY);
}

static void close_up_to(struct symbol_sweep *sweep, u64 address)
{
	while (sweep->open.count && end_of_winner(sweep) <= address) {
		u64 end = end_of_winner(sweep);

		while (sweep->open.count && end_of_winner(sweep) <= end)
			binary_heap_pop(&sweep->open, beats, sweep);
		start_range(sweep, end);
	}
}

static struct symbol_sweep begin_sweep(struct symbol_table *table, bool later_name_wins)
{
	vec_sort_by_key(&table->entries);
	vec_reserve(&table->ranges, 2 * table->entries.count);
	return (struct symbol_sweep){ table, later_name_wins };
}

static void end_sweep(struct symbol_sweep *sweep)
{
	close_up_to(sweep, UINT64_MAX);
	vec_free(&sweep->open);
}

/* Sized before unsized, then the larger: a smaller alias names only the start of the code. */
static int compare_extents(const struct symbol_entry *left, const struct symbol_entry *right)
{
	int order = COMPARE(left->traits & SYMBOL_SIZED, right->traits & SYMBOL_SIZED);

	return order || !(left->traits & SYMBOL_SIZED) ? order : COMPARE(left->end, right->end);
}

void symbol_table_finish(struct symbol_table *table)
{
	struct symbol_sweep sweep = begin_sweep(table, false);
	struct symbol_entry *entries = table->entries.items;
	size_t count = table->entries.count, next;

	for (size_t first = 0; first < count; first = next) {
		struct symbol_entry *entry = &entries[first];

		for (next = first + 1; next < count && entries[next].start == entry->start;
		     next++) {
			if (compare_extents(&entries[next], entry) > 0) {
				struct symbol_entry wider = entries[next];

				entries[next] = *entry;
				*entry = wider;
			}
		}
		if (sweep.open.count)
			close_up_to(&sweep, entry->start);
		if (!(entry->traits & SYMBOL_SIZED)) {
			if (sweep.open.count)
				continue;
			if (next < count)
				entry->end = MIN(entry->end, entries[next].start);
		}
		if (entry->end <= entry->start)
			continue;
		/* Most symbols overlap no other, and need not go through the heap. */
		if (!sweep.open.count && next < count && entry->end <= entries[next].start) {
			add_range(table, entry->start, (u32)first);
			add_range(table, entry->end, NO_SYMBOL_ENTRY);
		} else {
			binary_heap_push(&sweep.open, (u32)first, beats, &sweep);
			start_range(&sweep, entry->start);
		}
	}
	end_sweep(&sweep);
}

void symbol_table_finish_as_log(struct symbol_table *table)
{
	struct symbol_sweep sweep = begin_sweep(table, true);

	table->is_log = true;
	for (size_t i = 0; i < table->entries.count; i++) {
		close_up_to(&sweep, table->entries.items[i].start);
		binary_heap_push(&sweep.open, (u32)i, beats, &sweep);
		start_range(&sweep, table->entries.items[i].start);
	}
	end_sweep(&sweep);
}

void symbol_table_free(struct symbol_table *table)
{
	vec_free(&table->entries);
	vec_free(&table->ranges);
}

u32 symbol_table_find(const struct symbol_table *table, u64 address)
{
	size_t count = vec_count_keys_up_to(&table->ranges, address);

	return count ? table->ranges.items[count - 1].entry : NO_SYMBOL_ENTRY;
}

static bool has_suffix(struct bytes name, const char *suffix)
{
	size_t length = strlen(suffix);

	return name.size >= length && !memcmp(name.data + name.size - length, suffix, length);
}

static bool is_exactly(struct bytes name, const char *text)
{
	return name.size == strlen(text) && has_suffix(name, text);
}

static bool marks_end(struct bytes name)
{
	return is_exactly(name, "_etext") || is_exactly(name, "_einittext") ||
	       is_exactly(name, "_edata") || is_exactly(name, "_end") ||
	       is_exactly(name, "etext") || is_exactly(name, "__etext");
}

static size_t leading_underscores(struct bytes name)
{
	size_t count = 0;

	while (count < name.size && name.data[count] == '_')
		count++;
	return count;
}

/* Linker scripts name the edges of sections, as in __sched_text_start. */
static bool marks_edge(struct bytes name)
{
	return marks_end(name) || is_exactly(name, "_text") || is_exactly(name, "_stext") ||
	       is_exactly(name, "_sinittext") ||
	       (leading_underscores(name) >= 2 &&
		(has_suffix(name, "_start") || has_suffix(name, "_end") ||
		 has_suffix(name, "_begin")));
}

static bool names_code(const struct symbol_entry *entry, struct bytes name)
{
	return name.size && (entry->traits & SYMBOL_SIZED || !marks_edge(name));
}

static bool is_better_alias(const struct symbol_entry *entry, const struct symbol_entry *best)
{
	struct bytes name = symbol_entry_name(entry), best_name = symbol_entry_name(best);
	const int orders[] = {
		COMPARE(names_code(entry, name), names_code(best, best_name)),
		compare_extents(entry, best),
		COMPARE(entry->traits, best->traits),
		COMPARE(leading_underscores(best_name), leading_underscores(name)),
		COMPARE(name.size, best_name.size),
	};

	for (size_t i = 0; i < ARRAY_SIZE(orders); i++)
		if (orders[i])
			return orders[i] > 0;
	return false;
}

struct bytes symbol_table_name(const struct symbol_table *table, u32 entry)
{
	const struct symbol_entry *best = &table->entries.items[entry];
	const struct symbol_entry *end = table->entries.items + table->entries.count;

	for (const struct symbol_entry *alias = best + 1;
	     !table->is_log && alias < end && alias->start == best->start; alias++)
		if (is_better_alias(alias, best))
			best = alias;

	struct bytes name = symbol_entry_name(best);

	return !(best->traits & SYMBOL_SIZED) && marks_end(name) ? (struct bytes){ 0 } : name;
}
