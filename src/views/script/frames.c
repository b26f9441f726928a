#include "views/script/frames.h"

#include "base/text.h"
#include "profile/hits.h"

#define STYLE_BITS \
	(SHOW_SYMBOL | SHOW_SYMBOL_OFFSET | SHOW_DSO | SHOW_DSO_OFFSET | SHOW_SOURCE_LINE)

/* The table of texts has two levels, so that it never moves while other threads read it. */
#define PAGE_BITS 16
#define PAGE_SLOTS (1U << PAGE_BITS)

/*
 * A location, printed at one run-time address. Another process may have it elsewhere, so the
 * text is kept as parts that each start with the address.
 */
struct frame_text {
	u64 address;
	const char *text;
	u32 size;
	bool ends_chain;
	u32 part_count;
	u32 part_ends[];
};

typedef _Atomic(const struct frame_text *) text_slot;

struct frame_worker {
	struct arena arena;
	struct buffer text;
	VEC(u32) part_ends;
};

struct frame_style {
	struct profile *profile;
	const struct script_options *options;
	unsigned shows;
	bool as_chain;
	struct interner stop_symbols;
	struct frame_worker *workers;
	_Atomic(text_slot *) pages[PAGE_SLOTS]; /* by location id */
};

static void add_stop_symbols(struct interner *symbols, const char *list)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE string_list names = { 0 };

	text_split(list, ',', &arena, &names);
	vec_for_each(name, &names)
		interner_string(symbols, *name);
}

struct frame_style *frame_style_new(struct profile *profile, const struct script_options *options,
				    unsigned shows, bool as_chain)
{
	struct frame_style *style = NEW(struct frame_style);

	style->profile = profile;
	style->options = options;
	style->shows = shows & STYLE_BITS;
	style->as_chain = as_chain;
	style->workers = xcalloc(profile->options.jobs, sizeof(*style->workers));
	if (as_chain && options->stop_symbols)
		add_stop_symbols(&style->stop_symbols, options->stop_symbols);
	return style;
}

void frame_style_free(struct frame_style *style)
{
	for (unsigned i = 0; i < style->profile->options.jobs; i++) {
		arena_free(&style->workers[i].arena);
		buffer_free(&style->workers[i].text);
		vec_free(&style->workers[i].part_ends);
	}
	for (size_t i = 0; i < PAGE_SLOTS; i++)
		free((void *)style->pages[i]);
	interner_free(&style->stop_symbols);
	free(style->workers);
	free(style);
}

bool frame_style_suits(const struct frame_style *style, unsigned shows, bool as_chain)
{
	return style->shows == (shows & STYLE_BITS) && style->as_chain == as_chain;
}

static bool shows_inlines(const struct frame_style *style)
{
	return style->as_chain && !style->options->no_inline;
}

unsigned frame_style_needs(const struct frame_style *style)
{
	bool needs_symbols = style->shows & SHOW_SYMBOL || style->stop_symbols.keys.count;

	return (style->as_chain ? NEED_STACKS : 0) | (needs_symbols ? NEED_SYMBOLS : 0) |
	       (style->shows & SHOW_SOURCE_LINE ? NEED_LINES : 0) |
	       (shows_inlines(style) ? NEED_INLINES : 0);
}

static void print_offset(u64 offset, struct buffer *out)
{
	buffer_string(out, "+0x");
	buffer_hex(out, offset, 0);
}

/* As in perf, the offset of an inlined function counts from the symbol that holds it. */
static void print_function(const char *name, const struct location *location, bool with_offset,
			   struct buffer *out)
{
	buffer_name(out, name ? name : "[unknown]", 0);
	if (name && location->symbol && with_offset)
		print_offset(location->offset - location->symbol->start, out);
}

void print_symbol(const struct location *location, bool with_offset, struct buffer *out)
{
	print_function(location->symbol ? location->symbol->name : NULL, location, with_offset,
		       out);
}

u64 offset_in_dso(const struct location *location)
{
	const struct dso *dso = location->dso;

	return location->offset - (dso_is_in_kernel(dso) ? dso->start : 0);
}

static bool is_object_file(const struct dso *dso)
{
	return dso->kind == DSO_FILE || dso->kind == DSO_VDSO || dso->kind == DSO_KERNEL_MODULE;
}

static void print_path(const char *path, const struct location *location, unsigned shows,
		       struct buffer *out)
{
	if (!(shows & SHOW_DSO))
		return;
	buffer_string(out, " (");
	buffer_name(out, path, 0);
	if (shows & SHOW_DSO_OFFSET && location->dso && is_object_file(location->dso))
		print_offset(offset_in_dso(location), out);
	buffer_char(out, ')');
}

void print_dso(const struct location *location, unsigned shows, struct buffer *out)
{
	print_path(location->dso ? location->dso->path : "[unknown]", location, shows, out);
}

static void print_frame_dso(const struct frame_style *style, const struct location *location,
			    struct buffer *out)
{
	const struct dso *dso = location->dso;
	const struct binary *kernel = NULL;

	if (style->options->show_kernel_path && dso && dso->kind == DSO_KERNEL)
		kernel = profile_binary(style->profile, dso);
	if (kernel && kernel->image)
		print_path(kernel->image->path, location, style->shows, out);
	else
		print_dso(location, style->shows, out);
}

/* What stands for an unknown line: "libc.so.6[2724a]", with the address that objdump shows. */
static void print_elf_address(const struct frame_style *style, const struct location *location,
			      struct buffer *out)
{
	const struct dso *dso = location->dso;
	const struct binary *binary =
		dso_is_in_kernel(dso) ? NULL : profile_binary(style->profile, dso);
	u64 address;

	if (!binary || !binary_address(binary, location->offset, &address))
		address = is_object_file(dso) ? offset_in_dso(location) : location->offset;
	buffer_name(out, dso->short_name, 0);
	buffer_char(out, '[');
	buffer_hex(out, address, 0);
	buffer_char(out, ']');
}

static void print_source_line(const struct frame_style *style, const struct location *location,
			      u32 depth, struct buffer *out)
{
	const struct source_frame *source =
		depth < location->source_count ? &location->source[depth] : NULL;

	if (!location->dso)
		return;
	buffer_string(out, "\n  ");
	if (!source || !source->file) {
		print_elf_address(style, location, out);
		return;
	}
	buffer_name(out,
		    style->options->full_source_path ? source->file : path_base_name(source->file),
		    0);
	buffer_char(out, ':');
	buffer_unsigned(out, source->line, 0);
}

static void print_address(const struct frame_style *style, u64 address, struct buffer *out)
{
	buffer_char(out, style->as_chain ? '\t' : ' ');
	buffer_hex(out, address, ADDRESS_WIDTH);
}

static bool is_stop_symbol(const struct frame_style *style, const char *name)
{
	return name && style->stop_symbols.keys.count &&
	       interner_find(&style->stop_symbols, name, strlen(name)) != INTERNER_ABSENT;
}

/* Prints the function at `depth` of those inlined at a frame. True if the chain ends with it. */
static bool print_part(const struct frame_style *style, const struct frame *frame, u32 depth,
		       struct buffer *out)
{
	const struct location *location = frame->location;
	bool is_inlined = shows_inlines(style) && depth + 1 < location->source_count;
	const char *name = NULL;

	if (is_inlined)
		name = location->source[depth].function;
	else if (location->symbol)
		name = location->symbol->name;

	print_address(style, frame->address, out);
	if (style->shows & SHOW_SYMBOL) {
		buffer_char(out, ' ');
		print_function(name, location, style->shows & SHOW_SYMBOL_OFFSET, out);
	}
	if (!is_inlined)
		print_frame_dso(style, location, out);
	if (style->shows & SHOW_SOURCE_LINE)
		print_source_line(style, location, depth, out);
	if (is_inlined)
		buffer_string(out, " (inlined)");
	if (style->as_chain)
		buffer_char(out, '\n');
	return is_stop_symbol(style, name);
}

static const struct frame_text *make_text(const struct frame_style *style,
					  struct frame_worker *worker, const struct frame *frame)
{
	u32 depth_count = shows_inlines(style) ? MAX(frame->location->source_count, 1) : 1;
	bool ends_chain = false;

	worker->text.size = 0;
	worker->part_ends.count = 0;
	for (u32 depth = 0; depth < depth_count && !ends_chain; depth++) {
		ends_chain = print_part(style, frame, depth, &worker->text);
		vec_push(&worker->part_ends, (u32)worker->text.size);
	}

	size_t ends_size = worker->part_ends.count * sizeof(u32);
	struct frame_text *made = arena_alloc(&worker->arena, sizeof(*made) + ends_size);

	made->address = frame->address;
	made->text = arena_copy(&worker->arena, worker->text.data, worker->text.size);
	made->size = (u32)worker->text.size;
	made->ends_chain = ends_chain;
	made->part_count = (u32)worker->part_ends.count;
	memcpy(made->part_ends, worker->part_ends.items, ends_size);
	return made;
}

static text_slot *slot_of(struct frame_style *style, u32 id)
{
	_Atomic(text_slot *) *entry = &style->pages[id >> PAGE_BITS];
	text_slot *page = atomic_load_explicit(entry, memory_order_acquire);

	if (unlikely(!page)) {
		text_slot *fresh = xcalloc(PAGE_SLOTS, sizeof(*fresh));

		if (atomic_compare_exchange_strong(entry, &page, fresh))
			page = fresh;
		else
			free((void *)fresh);
	}
	return &page[id % PAGE_SLOTS];
}

/* Two threads may both make a text. Either will do, and both last. */
static const struct frame_text *text_of(struct frame_style *style, unsigned worker,
					const struct frame *frame)
{
	text_slot *slot = slot_of(style, frame->location->id);
	const struct frame_text *text = atomic_load_explicit(slot, memory_order_acquire);

	if (unlikely(!text)) {
		text = make_text(style, &style->workers[worker], frame);
		atomic_store_explicit(slot, text, memory_order_release);
	}
	return text;
}

void frame_prefetch(struct frame_style *style, const struct frame *frame)
{
	const char *text = (const char *)atomic_load_explicit(slot_of(style, frame->location->id),
							      memory_order_relaxed);

	if (text) {
		__builtin_prefetch(text);
		__builtin_prefetch(text + sizeof(struct frame_text) + ADDRESS_WIDTH);
	}
}

static void print_at_other_address(const struct frame_style *style, const struct frame_text *text,
				   u64 address, struct spliced_text *out)
{
	u32 start = 0;

	for (u32 i = 0; i < text->part_count; i++) {
		start += 1 + ADDRESS_WIDTH;
		print_address(style, address, out->buffer);
		spliced_add(out, text->text + start, text->part_ends[i] - start);
		start = text->part_ends[i];
	}
}

void print_frames(struct frame_style *style, unsigned worker, const struct frame *frames,
		  size_t count, struct spliced_text *out)
{
	for (size_t i = 0; i < count; i++) {
		const struct frame_text *text = text_of(style, worker, &frames[i]);

		if (text->address == frames[i].address)
			spliced_add(out, text->text, text->size);
		else
			print_at_other_address(style, text, frames[i].address, out);
		if (text->ends_chain)
			break;
	}
}
