#include "views/annotate/annotation_lines.h"

#include <ctype.h>

#include "base/text.h"
#include "views/report/table.h"

#define MNEMONIC_WIDTH 7
#define LINE_NUMBER_WIDTH 5
#define TAB_WIDTH 8
#define LONGEST_SHOWN_ENCODING 10
/* How many lines without code of their own may come with the line after them. */
#define CONTEXT_LINES 4

/* Gives whether the line was there before. */
static bool mark_line(struct interner *marked, const struct source_file *file, u32 number)
{
	u64 key[] = { (uintptr_t)file, number };
	size_t known = marked->keys.count;

	return interner_add(marked, key, sizeof(key)) < known;
}

/* A blank line stops the context. At the margin, only what opens the next line belongs with it. */
static bool belongs_with_next(const struct source_file *file, u32 number)
{
	struct bytes text, next;

	if (!source_file_line(file, number, &text) || !source_file_line(file, number + 1, &next) ||
	    !text.size || !next.size || strchr("}#", text.data[0]))
		return false;
	return isblank(text.data[0]) || isblank(next.data[0]) || next.data[0] == '{';
}

static void add_source(struct annotation_view *view, u32 index, struct interner *marked)
{
	const struct annotated_instruction *instruction =
		&view->annotation->instructions.items[index];
	u32 last = instruction->frames->line, first = last;

	while (instruction->source && last - first < CONTEXT_LINES &&
	       belongs_with_next(instruction->source, first - 1) &&
	       !mark_line(marked, instruction->source, first - 1))
		first--;
	for (u64 number = first; number <= last; number++)
		vec_push(&view->lines, (struct annotation_line){ LINE_SOURCE, index, (u32)number });
}

static bool has_same_origin(const struct annotated_instruction *left,
			    const struct annotated_instruction *right)
{
	if (left->frame_count != right->frame_count)
		return false;
	for (u32 i = 0; i < left->frame_count; i++)
		if (compare_names(left->frames[i].file, right->frames[i].file) ||
		    compare_names(left->frames[i].function, right->frames[i].function) ||
		    (i && left->frames[i].line != right->frames[i].line))
			return false;
	return true;
}

static unsigned hex_digits(u64 value)
{
	return value ? (67 - (unsigned)__builtin_clzll(value)) / 4 : 1;
}

static void measure(struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;
	u64 base = view->style->offsets ? annotation->instructions.items->address : 0;
	size_t longest = 0;

	vec_for_each(instruction, &annotation->instructions)
		longest = MAX(longest, instruction->bytes.size);
	view->bytes_width = 3 * (unsigned)MIN(longest, LONGEST_SHOWN_ENCODING);
	view->address_width = hex_digits(vec_last(&annotation->instructions).address - base);
}

void annotation_view_update(struct annotation_view *view)
{
	const struct annotation *annotation = view->annotation;
	const struct annotated_instruction none = { 0 }, *before = &none;
	CLEANUP(interner_free) struct interner marked = { 0 };

	view->lines.count = 0;
	measure(view);
	vec_for_each(instruction, &annotation->instructions)
		if (view->style->source && instruction->source)
			mark_line(&marked, instruction->source, instruction->frames->line);
	for (u32 i = 0; i < annotation->instructions.count; i++) {
		const struct annotated_instruction *instruction =
			&annotation->instructions.items[i];

		if (view->style->source && instruction->frames != before->frames) {
			if (!has_same_origin(before, instruction))
				vec_push(&view->lines, (struct annotation_line){ LINE_ORIGIN, i });
			if (instruction->frames && instruction->frames->file)
				add_source(view, i, &marked);
		}
		vec_push(&view->lines, (struct annotation_line){ LINE_INSTRUCTION, i });
		before = instruction;
	}
}

void annotation_view_free(struct annotation_view *view)
{
	vec_free(&view->lines);
}

double annotation_share(const struct annotation_view *view, const struct weight *weights,
			u32 member)
{
	u32 event = view->first_event + member;
	struct weight whole = view->style->of_all_samples ? view->totals[event]
							  : view->annotation->weights[event];

	return view->style->by_samples ? percent_of(weights[event].samples, whole.samples)
				       : percent_of(weights[event].period, whole.period);
}

const char *annotation_figure_name(const struct annotation_style *style)
{
	static const char *const names[] = { "Percent", "Period", "Samples" };

	return names[style->figure];
}

unsigned annotation_figure_width(const struct annotation_style *style)
{
	return style->figure == FIGURE_PERIOD ? 14 : 8;
}

void print_share_kind(const struct annotation_style *style, struct buffer *out)
{
	buffer_string(out, style->of_all_samples ? "global " : "local ");
	buffer_string(out, style->by_samples ? "hits" : "period");
}

void print_figure(const struct annotation_view *view, const struct weight *weights, u32 member,
		  struct buffer *out)
{
	struct weight weight = weights[view->first_event + member];
	int width = (int)annotation_figure_width(view->style) - 1;

	buffer_char(out, ' ');
	if (view->style->figure != FIGURE_PERCENT)
		buffer_unsigned(
			out, view->style->figure == FIGURE_PERIOD ? weight.period : weight.samples,
			width);
	else if (weight.samples)
		buffer_printf(out, "%*.2f", width, annotation_share(view, weights, member));
	else
		buffer_name(out, "0.00", width);
}

void print_source_place(const char *file, u32 line, bool full_path, struct buffer *out)
{
	buffer_name(out, !file ? "??" : full_path ? file : path_base_name(file), 0);
	buffer_char(out, ':');
	buffer_unsigned(out, line, 0);
}

static void print_origin(const struct annotation_view *view,
			 const struct annotated_instruction *instruction, struct buffer *out)
{
	bool full_paths = view->style->full_paths;

	if (!instruction->frames || !instruction->frames->file) {
		buffer_string(out, "(no source line)");
		return;
	}
	for (u32 i = 0; i < instruction->frame_count; i++) {
		const struct source_frame *frame = &instruction->frames[i];
		bool is_outermost = i + 1 == instruction->frame_count;
		const char *otherwise = is_outermost ? view->annotation->symbol->name : "[unknown]";

		buffer_string(out, i ? ", inlined into " : "");
		buffer_name(out, frame->function ?: otherwise, 0);
		buffer_string(out, i ? " at " : " in ");
		if (i)
			print_source_place(frame->file, frame->line, full_paths, out);
		else
			buffer_name(out, full_paths ? frame->file : path_base_name(frame->file), 0);
		if (!i && instruction->source && instruction->source->has_changed)
			buffer_string(out, " (changed since it was compiled)");
	}
}

static void print_with_tabs_expanded(struct bytes text, struct buffer *out)
{
	size_t start = out->size;

	for (const u8 *tab; text.size && (tab = memchr(text.data, '\t', text.size));) {
		size_t length = (size_t)(tab - text.data);

		buffer_untrusted(out, (const char *)text.data, length);
		buffer_repeat(out, ' ', TAB_WIDTH - (out->size - start) % TAB_WIDTH);
		text = (struct bytes){ tab + 1, text.size - length - 1 };
	}
	buffer_untrusted(out, (const char *)text.data, text.size);
}

static void print_source(const struct annotation_view *view,
			 const struct annotated_instruction *instruction, u32 number,
			 struct buffer *out)
{
	struct bytes text;

	if (instruction->source && source_file_line(instruction->source, number, &text)) {
		buffer_unsigned(out, number, -LINE_NUMBER_WIDTH);
		buffer_char(out, ' ');
		print_with_tabs_expanded(text, out);
	} else {
		print_source_place(instruction->frames->file, number, view->style->full_paths, out);
	}
}

static void print_target(const struct instruction_target *target, struct buffer *out)
{
	if (target->has_address)
		buffer_hex(out, target->address, 0);
	if (!target->name)
		return;
	buffer_string(out, target->has_address ? " <" : "<");
	buffer_name(out, target->name, 0);
	if (target->distance) {
		buffer_string(out, "+0x");
		buffer_hex(out, target->distance, 0);
	}
	buffer_char(out, '>');
}

void print_instruction(const struct annotation *annotation,
		       const struct annotated_instruction *instruction, bool offsets,
		       struct buffer *out)
{
	struct instruction_target target = instruction->target;
	bool has_operands = *instruction->operands || instruction->is_direct;

	if (offsets && target.instruction != NO_INSTRUCTION &&
	    instruction->branch != BRANCH_KIND_CALL)
		target = (struct instruction_target){
			true, target.address - annotation->instructions.items->address
		};
	else if (offsets && target.name)
		target.has_address = false;

	buffer_name(out, instruction->mnemonic, has_operands ? 1 - MNEMONIC_WIDTH : 0);
	buffer_string(out, has_operands ? " " : "");
	buffer_name(out, instruction->operands, 0);
	if (!instruction->is_direct && (target.has_address || target.name))
		buffer_string(out, "  # ");
	print_target(&target, out);
}

static const char *arrow_of(const struct annotated_instruction *instruction)
{
	const struct instruction_target *target = &instruction->target;

	if (instruction->branch == BRANCH_KIND_NONE)
		return "  ";
	if (instruction->branch == BRANCH_KIND_RETURN)
		return "← ";
	if (instruction->branch == BRANCH_KIND_CALL || !instruction->is_direct ||
	    target->instruction == NO_INSTRUCTION)
		return "→ ";
	return target->address > instruction->address ? "↓ " : "↑ ";
}

static void print_encoding(const struct annotation_view *view, struct bytes bytes,
			   struct buffer *out)
{
	size_t start = out->size;

	for (size_t i = 0; i < bytes.size; i++)
		buffer_printf(out, "%02x ", bytes.data[i]);
	buffer_pad(out, start, -(int)view->bytes_width);
	buffer_char(out, ' ');
}

static void print_instruction_line(const struct annotation_view *view,
				   const struct annotated_instruction *instruction,
				   struct buffer *out)
{
	const struct annotation_style *style = view->style;
	u64 base = style->offsets ? view->annotation->instructions.items->address : 0;

	buffer_hex(out, instruction->address - base, (int)view->address_width + 2);
	buffer_string(out, style->offsets ? ": " : ":   ");
	if (style->raw_bytes)
		print_encoding(view, instruction->bytes, out);
	buffer_string(out, style->offsets ? arrow_of(instruction) : "");
	print_instruction(view->annotation, instruction, style->offsets, out);
	if (style->places && instruction->frames &&
	    samples_in(instruction->weights + view->first_event, view->event_count)) {
		buffer_string(out, " // ");
		print_source_place(instruction->frames->file, instruction->frames->line,
				   style->full_paths, out);
	}
}

void print_annotation_line(const struct annotation_view *view, const struct annotation_line *line,
			   struct buffer *out)
{
	const struct annotated_instruction *instruction =
		&view->annotation->instructions.items[line->instruction];

	if (line->kind == LINE_ORIGIN)
		print_origin(view, instruction, out);
	else if (line->kind == LINE_SOURCE)
		print_source(view, instruction, line->number, out);
	else
		print_instruction_line(view, instruction, out);
}
