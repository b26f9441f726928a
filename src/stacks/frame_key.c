#include "stacks/frame_key.h"

#include "base/text.h"

#define KERNEL_ADDRESSES UINT64_C(0xffff000000000000)

enum cpu_mode frame_mode(const struct sample *sample, const struct frame *frame)
{
	const struct dso *dso = frame->location->dso;

	/* Of unmapped addresses, only the sampled one comes with its mode. */
	if (!dso && frame->address == sample->ip.address)
		return sample->mode;
	if (dso && dso_is_in_guest(dso))
		return CPU_MODE_GUEST_KERNEL;
	if (dso ? dso_is_in_kernel(dso) : frame->address >= KERNEL_ADDRESSES)
		return CPU_MODE_KERNEL;
	return CPU_MODE_USER;
}

static void describe_function(struct frame_key *key, const struct location *location, u32 depth,
			      unsigned facets)
{
	const struct symbol *symbol = location->symbol;

	key->is_inlined = depth != WHOLE_FRAME && depth + 1 < location->source_count;
	if (key->is_inlined)
		key->function = location->source[depth].function ?: "[unknown]";
	else if (symbol)
		key->function = symbol->name;

	/* An inlined function is the same one wherever it was put. */
	if (symbol && facets & (key->is_inlined ? FACET_OFFSET : FACET_OFFSET | FACET_FUNCTION))
		key->start = symbol->start;
	if (symbol && facets & FACET_SYMBOL && !key->is_inlined) {
		key->start = symbol->start;
		key->function = symbol->mangled ?: symbol->name;
		key->is_mangled = symbol->mangled;
	}
}

static void describe_source(struct frame_key *key, const struct location *location, u32 depth,
			    unsigned facets)
{
	u32 index = depth == WHOLE_FRAME ? 0 : depth;

	if (index >= location->source_count || !location->source[index].file)
		return;

	const struct source_frame *source = &location->source[index];

	key->file = facets & FACET_FULL_SOURCE_PATH ? source->file : path_base_name(source->file);
	if (facets & (FACET_LINE | FACET_LINE_OR_OFFSET))
		key->line = source->line;
}

void frame_key_of(struct frame_key *key, const struct sample *sample, const struct frame *frame,
		  u32 depth, unsigned facets)
{
	const unsigned naming = FACET_FUNCTION | FACET_OFFSET | FACET_NAME;
	const struct location *location = frame->location;
	const struct dso *dso = location->dso;

	memset(key, 0, sizeof(*key));
	if (facets & (FACET_FILE | FACET_LINE | FACET_LINE_OR_OFFSET))
		describe_source(key, location, depth, facets);
	if (facets & FACET_LINE_OR_OFFSET && !key->file && dso)
		facets |= FACET_OFFSET;
	if (facets & FACET_SIZE && location->symbol)
		key->size = location->symbol->size;
	if (facets & (FACET_DSO | naming) && dso)
		key->dso = facets & FACET_FULL_DSO_PATH ? dso->path : dso->short_name;
	if (!(facets & naming))
		return;

	describe_function(key, location, depth, facets);
	if (facets & (FACET_OFFSET | FACET_LOCATION) || (facets & FACET_FUNCTION && !key->function))
		key->offset = dso ? location->offset : frame->address;
	key->dso_kind = dso ? dso->kind : 0;
	key->mode = frame_mode(sample, frame);
	if (facets & FACET_LOCATION) {
		key->located_in = dso;
		key->is_return = location->is_return;
		key->has_source = location->source_count;
	}
}

int compare_names(const char *left, const char *right)
{
	if (left == right)
		return 0;
	return left && right ? strcmp(left, right) : left ? -1 : 1;
}

int frame_key_compare_functions(const struct frame_key *left, const struct frame_key *right)
{
	int order = compare_names(left->function, right->function)
			    ?: COMPARE(left->is_inlined, right->is_inlined);

	if (!order && !left->function)
		order = COMPARE(left->offset, right->offset);
	if (!order && !left->is_inlined)
		order = COMPARE(left->start, right->start);
	return order ?: compare_names(left->dso, right->dso) ?: left->mode - right->mode;
}

int frame_key_compare_offsets(const struct frame_key *left, const struct frame_key *right)
{
	return frame_key_compare_functions(left, right) ?: COMPARE(left->offset, right->offset);
}

int frame_key_compare_lines(const struct frame_key *left, const struct frame_key *right)
{
	if (left->file || right->file)
		return compare_names(left->file, right->file) ?: COMPARE(left->line, right->line);
	return left->dso || right->dso ? frame_key_compare_offsets(left, right) : 0;
}

int frame_key_compare(const struct frame_key *left, const struct frame_key *right)
{
	int order =
		frame_key_compare_offsets(left, right) ?: compare_names(left->file, right->file);

	order = order ?: COMPARE(left->line, right->line) ?: COMPARE(left->start, right->start);
	return order ?: COMPARE(left->size, right->size) ?: left->dso_kind - right->dso_kind;
}
