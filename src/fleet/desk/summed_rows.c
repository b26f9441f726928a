#include "fleet/desk/summed_rows.h"

#include "profile/location_table.h"
#include "symbols/demangle.h"

#define NO_SUCH_EVENT UINT32_MAX
/* Code without an offset has no address but one that tells the kernel's from the user's. */
#define SOMEWHERE_IN_KERNEL UINT64_MAX

struct known_frame {
	u32 rank; /* among those in use, from 1 */
	struct frame frame;
};

struct known_series {
	const char *const *labels;
	u32 event;
};

struct row_maker {
	const struct fleet_sums *sums;
	struct profile *profile;
	struct summed_samples *summed;

	/* By id in the sums. */
	VEC(const char *) texts;
	VEC(const struct dso *) dsos;
	VEC(struct known_frame) frames;
	VEC(const struct summed_stack *) stacks;
	VEC(struct known_series) series;
	struct map symbols; /* by file and name */
	u64 last_offset;    /* that was made up for a named frame */
};

/* Equal texts are equal pointers. NULL for the empty one. */
static const char *text_of(struct row_maker *maker, u32 id)
{
	const char **known = vec_slot(&maker->texts, id);

	if (id && !*known)
		*known = arena_strdup(&maker->summed->arena, sums_text(maker->sums, id));
	return *known;
}

static int compare_texts(const struct fleet_sums *sums, u32 left, u32 right)
{
	return left == right ? 0 : strcmp(sums_text(sums, left), sums_text(sums, right));
}

static int compare_files(const struct fleet_sums *sums, u32 left_id, u32 right_id)
{
	const struct fleet_file *left = sums_entry(sums, ENTRY_FILE, left_id),
				*right = sums_entry(sums, ENTRY_FILE, right_id);

	return COMPARE(left->kind, right->kind)
		       ?: compare_texts(sums, left->path, right->path)
				  ?: compare_texts(sums, left->id, right->id);
}

static int compare_calls(const struct fleet_sums *sums, u32 left_id, u32 right_id)
{
	const struct fleet_call *left = sums_entry(sums, ENTRY_CALL, left_id),
				*right = sums_entry(sums, ENTRY_CALL, right_id);

	return compare_texts(sums, left->name, right->name)
		       ?: compare_texts(sums, left->source, right->source)
				  ?: COMPARE(left->line, right->line);
}

static u64 offset_of(const struct fleet_frame *frame)
{
	return (u64)frame->offset_high << 32 | frame->offset_low;
}

/* The frames of one function come together. */
static int compare_frames(const void *left_id, const void *right_id, void *sums)
{
	const u32 ids[] = { *(const u32 *)left_id, *(const u32 *)right_id };
	const struct fleet_frame *left = sums_entry(sums, ENTRY_FRAME, ids[0]),
				 *right = sums_entry(sums, ENTRY_FRAME, ids[1]);
	size_t i = sums_call_count(sums, ids[0]), k = sums_call_count(sums, ids[1]);
	int order = compare_files(sums, left->file, right->file);

	while (!order && i && k)
		order = compare_calls(sums, left->calls[--i], right->calls[--k]);
	order = order ?: COMPARE(i, k) ?: COMPARE(offset_of(left), offset_of(right));
	return order ?: COMPARE(left->is_return, right->is_return);
}

static const struct dso *dso_of(struct row_maker *maker, u32 id)
{
	static const u8 kinds[CODE_KINDS] = { [CODE_FILE] = DSO_FILE,
					      [CODE_VDSO] = DSO_VDSO,
					      [CODE_ANONYMOUS] = DSO_ANONYMOUS,
					      [CODE_GENERATED] = DSO_JIT,
					      [CODE_KERNEL] = DSO_KERNEL,
					      [CODE_KERNEL_MODULE] = DSO_KERNEL_MODULE,
					      [CODE_KERNEL_SYMBOL] = DSO_KERNEL_SYMBOL };
	const struct fleet_file *file = sums_entry(maker->sums, ENTRY_FILE, id);
	const struct dso **known = vec_slot(&maker->dsos, id);

	if (*known || file->kind < CODE_FILE)
		return *known;

	struct dso wanted = { .kind = kinds[file->kind],
			      .path = sums_text(maker->sums, file->path) };
	struct build_id stored = { 0 };

	wanted.has_given_names = file->kind != CODE_FILE ||
				 !build_id_parse(sums_text(maker->sums, file->id), &stored);
	wanted.code_id = code_id_decode(&stored);
	if (!wanted.code_id.basis)
		wanted.build_id = stored;
	return *known = dsos_intern(&maker->profile->dsos, &wanted);
}

static const char *shown_name(struct row_maker *maker, const struct dso *dso, u32 id)
{
	const struct symbol_options *options = &maker->profile->options.symbols;
	CLEANUP(buffer_free) struct buffer text = { 0 };
	const char *name = text_of(maker, id);

	if (name && (dso_is_in_kernel(dso) ? options->demangle_kernel : !options->no_demangle) &&
	    may_be_mangled(name) && demangle(name, options->parameter_lists, &text))
		return arena_strdup(&maker->summed->arena, buffer_text(&text));
	return name;
}

static struct symbol *symbol_of(struct row_maker *maker, u32 file, u32 name)
{
	struct symbol *symbol = map_get(&maker->symbols, (u64)file << 32 | name);

	if (!symbol) {
		symbol = ARENA_NEW(&maker->summed->arena, struct symbol);
		symbol->name = shown_name(maker, dso_of(maker, file), name);
		symbol->mangled =
			symbol->name != text_of(maker, name) ? text_of(maker, name) : NULL;
		symbol->start = maker->last_offset + 1;
		map_put(&maker->symbols, (u64)file << 32 | name, symbol);
	}
	return symbol;
}

/* Gives the offset that stands for it; 0 for all code that had no name. */
static u64 give_name(struct row_maker *maker, u32 id)
{
	const struct fleet_frame *frame = sums_entry(maker->sums, ENTRY_FRAME, id);
	const size_t count = sums_call_count(maker->sums, id);
	const struct fleet_call *call = NULL;

	if (!count)
		return 0;

	struct source_frame *source = arena_alloc(&maker->summed->arena, count * sizeof(*source));

	for (size_t i = 0; i < count; i++) {
		call = sums_entry(maker->sums, ENTRY_CALL, frame->calls[i]);
		source[i].function = shown_name(maker, dso_of(maker, frame->file), call->name);
		source[i].file = text_of(maker, call->source);
		source[i].line = call->line;
	}
	if (!call->name)
		return 0;

	struct symbol *symbol = symbol_of(maker, frame->file, call->name);
	const struct given_name given = { symbol, source,
					  count > 1 || call->source ? (u32)count : 0 };

	maker->last_offset = MAX(maker->last_offset + 1, symbol->start + frame->offset_low);
	symbol->size = maker->last_offset + 1 - symbol->start;
	map_put(&maker->summed->names, maker->last_offset,
		arena_copy(&maker->summed->arena, &given, sizeof(given)));
	return maker->last_offset;
}

static struct frame locate(struct row_maker *maker, u32 id)
{
	struct location_table *locations = maker->profile->location_table;
	const struct fleet_frame *frame = sums_entry(maker->sums, ENTRY_FRAME, id);
	const struct fleet_file *file = sums_entry(maker->sums, ENTRY_FILE, frame->file);
	const struct dso *dso = dso_of(maker, frame->file);

	if (!dso)
		return (struct frame){ file->kind == CODE_UNMAPPED ? 0 : SOMEWHERE_IN_KERNEL,
				       &locations->unmapped };
	if (dso->has_given_names)
		return (struct frame){ dso_is_in_kernel(dso) ? SOMEWHERE_IN_KERNEL : 0,
				       location_table_intern(locations, dso, give_name(maker, id),
							     false) };
	return (struct frame){ offset_of(frame),
			       location_table_intern(locations, dso, offset_of(frame),
						     frame->is_return) };
}

static void locate_frames_in_use(struct row_maker *maker)
{
	const struct fleet_sums *sums = maker->sums;
	AUTO_FREE bool *is_seen = xcalloc(sums->entries[ENTRY_STACK].keys.count, sizeof(bool));
	AUTO_FREE VEC(u32) used = { 0 };

	vec_slot(&maker->frames, sums->entries[ENTRY_FRAME].keys.count);
	for (size_t i = 0; i < sums->weights.count; i++) {
		const u32 id = sums_row(sums, i)->stack;
		const struct fleet_stack *stack = sums_entry(sums, ENTRY_STACK, id);
		const size_t count = is_seen[id] ? 0 : sums_frame_count(sums, id);

		is_seen[id] = true;
		array_for_each(frame, stack->frames, count) {
			if (!maker->frames.items[*frame].rank)
				vec_push(&used, *frame);
			maker->frames.items[*frame].rank = 1;
		}
	}
	vec_sort_with(&used, compare_frames, (void *)sums);
	for (u32 i = 0; i < used.count; i++)
		maker->frames.items[used.items[i]] =
			(struct known_frame){ i + 1, locate(maker, used.items[i]) };
}

static const struct summed_stack *stack_of(struct row_maker *maker, u32 id)
{
	const struct summed_stack **known = vec_slot(&maker->stacks, id);

	if (*known)
		return *known;

	const struct fleet_stack *stack = sums_entry(maker->sums, ENTRY_STACK, id);
	const bool is_apart = stack->traits & TRAIT_PLACE_APART;
	const u32 count = (u32)sums_frame_count(maker->sums, id);
	struct frame *frames = arena_alloc(&maker->summed->arena, count * sizeof(*frames));

	for (u32 i = 0; i < count; i++)
		frames[i] = maker->frames.items[stack->frames[i]].frame;

	const struct summed_stack made = { text_of(maker, stack->comm) ?: "",
					   frames + is_apart,
					   frames[0],
					   count - is_apart,
					   stack->chained_count,
					   (u8)stack->mode,
					   (u8)stack->end,
					   stack->traits & TRAIT_HAS_PROGRAM,
					   stack->traits & TRAIT_RESTORED_CALLER };

	return *known = arena_copy(&maker->summed->arena, &made, sizeof(made));
}

static const struct known_series *series_of(struct row_maker *maker, u32 id)
{
	struct known_series *known = vec_slot(&maker->series, id);

	if (known->labels)
		return known;

	const struct fleet_series *series = sums_entry(maker->sums, ENTRY_SERIES, id);
	const size_t count = sums_list_length(maker->sums, ENTRY_SERIES, id, sizeof(*series));
	const char **labels = arena_alloc(&maker->summed->arena, (count + 1) * sizeof(*labels));

	for (size_t i = 0; i < count; i++) {
		labels[i] = text_of(maker, series->labels[i]);
		interner_add(&maker->summed->label_names, labels[i], label_name_length(labels[i]));
	}
	*known = (struct known_series){ labels, NO_SUCH_EVENT };
	vec_for_each(event, &maker->profile->recording->events)
		if (!strcmp((*event)->name, sums_text(maker->sums, series->event)))
			known->event = (*event)->index;
	return known;
}

static int compare_series(const struct known_series *left, const struct known_series *right)
{
	const char *const *one = left->labels, *const *other = right->labels;

	for (; *one && *one == *other; one++)
		other++;
	return COMPARE(left->event, right->event) ?: strcmp(*one ?: "", *other ?: "");
}

static int compare_stacks(const struct row_maker *maker, u32 left_id, u32 right_id)
{
	const struct fleet_sums *sums = maker->sums;
	const struct fleet_stack *left = sums_entry(sums, ENTRY_STACK, left_id),
				 *right = sums_entry(sums, ENTRY_STACK, right_id);
	const size_t count = sums_frame_count(sums, left_id);
	int order = compare_texts(sums, left->comm, right->comm)
			    ?: COMPARE(count, sums_frame_count(sums, right_id));

	for (size_t i = 0; !order && i < count; i++)
		order = COMPARE(maker->frames.items[left->frames[i]].rank,
				maker->frames.items[right->frames[i]].rank);
	order = order ?: COMPARE(left->traits, right->traits) ?: COMPARE(left->mode, right->mode);
	return order ?: COMPARE(left->end, right->end)
		     ?: COMPARE(left->chained_count, right->chained_count);
}

static int compare_rows(const void *left_id, const void *right_id, void *context)
{
	const struct row_maker *maker = context;
	const struct fleet_row *left = sums_row(maker->sums, *(const u32 *)left_id),
			       *right = sums_row(maker->sums, *(const u32 *)right_id);
	int order = left->series == right->series
			    ? 0
			    : compare_series(&maker->series.items[left->series],
					     &maker->series.items[right->series]);

	return order ?: compare_stacks(maker, left->stack, right->stack);
}

static void add_rows(struct row_maker *maker)
{
	const struct fleet_sums *sums = maker->sums;
	AUTO_FREE VEC(u32) ids = { 0 };

	for (u32 i = 0; i < sums->weights.count; i++)
		if (series_of(maker, sums_row(sums, i)->series)->event != NO_SUCH_EVENT)
			vec_push(&ids, i);
	vec_sort_with(&ids, compare_rows, maker);
	vec_for_each(id, &ids) {
		const struct fleet_row *row = sums_row(sums, *id);
		const struct known_series *series = series_of(maker, row->series);
		struct summed_row made = { stack_of(maker, row->stack), series->labels,
					   .event = series->event };

		/* Timelines count a sample's weight in 32 bits, so a larger row becomes several. */
		for (struct weight left = sums->weights.items[*id]; left.samples;) {
			made.samples = MIN(left.samples, UINT32_MAX);
			made.period = made.samples == left.samples
					      ? left.period
					      : left.period / left.samples * made.samples;
			left = (struct weight){ left.period - made.period,
						left.samples - made.samples };
			vec_push(&maker->summed->rows, made);
		}
	}
}

struct summed_samples *summed_rows_make(const struct fleet_sums *sums, struct profile *profile)
{
	struct summed_samples *summed = NEW(struct summed_samples);
	struct row_maker maker = { sums, profile, summed };
	/* A task with any mapping is known to run a program. This one is at no address in use. */
	const struct mapping some = { UINT64_MAX, UINT64_MAX, 0,
				      dsos_intern(&profile->dsos,
						  &(struct dso){ .kind = DSO_ANONYMOUS,
								 .path = "//anon" }) };

	summed->task = (struct task){ -1, -1, .name = "" };
	summed->spaces[false] = (struct address_space){ 1, 1 };
	summed->spaces[true] = (struct address_space){ 2, 2, mapping_tree_add(NULL, &some) };
	locate_frames_in_use(&maker);
	add_rows(&maker);
	vec_free(&maker.texts);
	vec_free(&maker.dsos);
	vec_free(&maker.frames);
	vec_free(&maker.stacks);
	vec_free(&maker.series);
	map_free(&maker.symbols);
	return summed;
}
