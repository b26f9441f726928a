#include "tui/code_view.h"

#include "base/sort.h"

#define CYCLES_WIDTH 7
#define CYCLE_RANGE_WIDTH 19

static struct hot_function current_samples(const struct code_view *code)
{
	return hot_functions_find(code->session->source->functions, code->choice.dso,
				  code->choice.symbol);
}

/* Of the block that ends with the instruction. */
static struct block_time time_of_block(const struct code_view *code,
				       const struct annotated_instruction *instruction)
{
	u64 distance = instruction->address - code->annotation.instructions.items[0].address;

	return block_cycles_at(code->session->source->blocks, code->choice.dso,
			       code->choice.symbol->start + distance);
}

struct error *code_view_open(struct code_view *code, struct session *session,
			     struct function_choice choice)
{
	struct browser_source *source = session->source;

	*code = (struct code_view){ session, choice, .refreshes = session->refreshes };

	struct hot_function function = current_samples(code);

	session_lock(session);

	struct error *error = annotate(session->annotator, &function, &code->annotation);

	session_unlock(session);
	TRY(error);
	code->view = (struct annotation_view){ &code->annotation, &source->annotation_style,
					       choice.first_event, choice.event_count,
					       source->functions->totals };
	annotation_view_update(&code->view);
	vec_for_each(instruction, &code->annotation.instructions)
		code->has_cycles |= source->blocks && time_of_block(code, instruction).runs;
	code_view_go_by_heat(code, 0);
	return NULL;
}

void code_view_close(struct code_view *code)
{
	annotation_view_free(&code->view);
	annotation_free(&code->annotation);
	vec_free(&code->trail);
}

int code_view_page(const struct code_view *code)
{
	const struct screen *screen = code->session->window.screen;

	return screen ? MAX(screen_rows(screen) - CODE_HEADING_ROWS - 1, 1) : 1;
}

u32 code_view_instruction(const struct code_view *code)
{
	return code->view.lines.items[code->cursor].instruction;
}

/* The last line that has this index is the instruction's own. */
static size_t line_of(const struct code_view *code, u32 instruction)
{
	size_t count = COUNT_LEADING(i, code->view.lines.count,
				     code->view.lines.items[i].instruction <= instruction);

	return count ? count - 1 : 0;
}

void code_view_update(struct code_view *code)
{
	const struct hot_functions *functions = code->session->source->functions;
	u32 instruction = code_view_instruction(code);
	size_t height = code->cursor - MIN(code->top, code->cursor), count = code->view.lines.count;

	if (code->refreshes != code->session->refreshes) {
		struct hot_function function = current_samples(code);

		annotation_set_hits(&code->annotation, &function,
				    functions->profile->recording->events.count);
		code->view.totals = functions->totals;
		code->refreshes = code->session->refreshes;
	}
	annotation_view_update(&code->view);
	if (code->view.lines.count != count) {
		code->cursor = line_of(code, instruction);
		code->top = code->cursor - MIN(height, code->cursor);
	}
}

void code_view_go_to_line(struct code_view *code, size_t line)
{
	size_t page = (size_t)code_view_page(code);

	code->cursor = line;
	if (line < code->top || line >= code->top + page)
		code->top = line - MIN(line, page / 2);
}

void code_view_go_to(struct code_view *code, u32 instruction)
{
	code_view_go_to_line(code, line_of(code, instruction));
}

static u64 heat_of(const struct code_view *code, u32 instruction)
{
	const struct weight *weights = code->annotation.instructions.items[instruction].weights;

	return weights[code->view.first_event].period;
}

static int compare_heat(const void *left, const void *right, void *code)
{
	return COMPARE(heat_of(code, *(const u32 *)right), heat_of(code, *(const u32 *)left))
		       ?: COMPARE(*(const u32 *)left, *(const u32 *)right);
}

void code_view_go_by_heat(struct code_view *code, int step)
{
	AUTO_FREE VEC(u32) hot = { 0 };
	size_t rank = 0;

	for (u32 i = 0; i < code->annotation.instructions.count; i++)
		if (heat_of(code, i))
			vec_push(&hot, i);
	if (!hot.count)
		return;
	qsort_r(hot.items, hot.count, sizeof(*hot.items), compare_heat, code);
	for (size_t i = 0; step && i < hot.count; i++)
		if (hot.items[i] == code_view_instruction(code))
			rank = (i + hot.count + (size_t)step) % hot.count;
	code_view_go_to(code, hot.items[rank]);
}

/* The lines that the selected jump leaves and reaches; equal if there is none. */
struct jump_span {
	size_t from, to;
};

static struct jump_span selected_jump(const struct code_view *code)
{
	const struct annotation_line *line = &code->view.lines.items[code->cursor];
	const struct annotated_instruction *jump =
		&code->annotation.instructions.items[line->instruction];

	if (code->hides_jump || line->kind != LINE_INSTRUCTION || !jump->is_direct ||
	    jump->branch != BRANCH_KIND_JUMP || jump->target.instruction == NO_INSTRUCTION)
		return (struct jump_span){ 0 };
	return (struct jump_span){ code->cursor, line_of(code, jump->target.instruction) };
}

static const char *gutter_at(struct jump_span jump, size_t line)
{
	size_t first = MIN(jump.from, jump.to), last = MAX(jump.from, jump.to);

	if (first == last || line < first || line > last)
		return "  ";
	if (line == jump.to)
		return line == first ? "┌→" : "└→";
	return line == first ? "┌─" : line == last ? "└─" : "│ ";
}

static int cycles_width(const struct code_view *code)
{
	return code->shows_cycle_range ? CYCLE_RANGE_WIDTH : CYCLES_WIDTH;
}

static void add_cycles(const struct code_view *code, struct block_time time, struct buffer *text)
{
	size_t start = text->size;

	if (time.runs)
		buffer_unsigned(text, (time.cycles + time.runs / 2) / time.runs, 0);
	if (time.runs && code->shows_cycle_range)
		buffer_printf(text, "(%u/%u)", time.least, time.most);
	buffer_pad(text, start, cycles_width(code));
}

static void add_figures(const struct code_view *code, const struct annotation_line *line,
			struct buffer *text)
{
	const struct annotation_view *view = &code->view;
	const struct annotated_instruction *instruction =
		&code->annotation.instructions.items[line->instruction];
	bool is_instruction = line->kind == LINE_INSTRUCTION;

	for (u32 i = 0; i < view->event_count; i++) {
		if (is_instruction && instruction->weights[view->first_event + i].samples) {
			buffer_char(text, (char)style_of_share(
						  annotation_share(view, instruction->weights, i)));
			print_figure(view, instruction->weights, i, text);
		} else {
			buffer_repeat(text, ' ', annotation_figure_width(view->style));
		}
	}
	buffer_char(text, STYLE_PLAIN);
	if (code->has_cycles)
		add_cycles(code,
			   is_instruction ? time_of_block(code, instruction)
					  : (struct block_time){ 0 },
			   text);
	if (code->shows_jump_counts && is_instruction && instruction->jump_count)
		buffer_unsigned(text, instruction->jump_count, (int)strlen(" Jumps"));
	else if (code->shows_jump_counts)
		buffer_repeat(text, ' ', strlen(" Jumps"));
}

/* The figures stay in place while the rest scrolls sideways. */
static void draw_line(const struct code_view *code, int row, size_t index, struct jump_span jump)
{
	static const char styles[] = { [LINE_ORIGIN] = STYLE_FAINT,
				       [LINE_SOURCE] = STYLE_SOURCE,
				       [LINE_INSTRUCTION] = STYLE_PLAIN };
	const struct annotation_line *line = &code->view.lines.items[index];
	struct window *window = &code->session->window;
	enum row_look look = index == code->cursor ? ROW_SELECTED : ROW_PLAIN;
	CLEANUP(buffer_free) struct buffer text = { 0 };

	add_figures(code, line, &text);
	buffer_printf(&text, " │%s", gutter_at(jump, index));
	window_draw_row(window, row, buffer_text(&text), 0, look);

	int margin = text_width(text.data, text.size);

	text.size = 0;
	buffer_char(&text, styles[line->kind]);
	print_annotation_line(&code->view, line, &text);
	screen_draw(window->screen, row, margin, screen_columns(window->screen), buffer_text(&text),
		    code->scroll, look);
}

static void draw_headings(const struct code_view *code)
{
	const struct annotation_view *view = &code->view;
	const struct recording *recording = code->session->source->functions->profile->recording;
	CLEANUP(buffer_free) struct buffer text = { 0 };

	buffer_name(&text, code->choice.symbol->name, 0);
	buffer_string(&text, "  ");
	buffer_name(&text, code->choice.dso->path, 0);
	window_draw_row(&code->session->window, 0, buffer_text(&text), 0, ROW_BAR);

	text.size = 0;
	buffer_char(&text, STYLE_STRONG);
	buffer_name(&text, annotation_figure_name(view->style),
		    (int)(annotation_figure_width(view->style) * view->event_count));
	if (code->has_cycles)
		buffer_name(&text, code->shows_cycle_range ? "Cycles(min/max)" : "Cycles",
			    cycles_width(code));
	buffer_string(&text, code->shows_jump_counts ? " Jumps │  " : " │  ");
	for (u32 event = view->first_event; event < view->first_event + view->event_count;
	     event++) {
		buffer_printf(&text, "%" PRIu64 " samples of ",
			      code->annotation.weights[event].samples);
		buffer_name(&text, recording->events.items[event]->name, 0);
		buffer_string(&text, ", ");
	}
	buffer_string(&text, "percent: ");
	print_share_kind(view->style, &text);
	window_draw_row(&code->session->window, 1, buffer_text(&text), 0, ROW_PLAIN);
}

void code_view_draw(void *context)
{
	struct code_view *code = context;
	size_t page = (size_t)code_view_page(code), count = code->view.lines.count;
	struct jump_span jump = selected_jump(code);

	code->top = MIN(MIN(code->top, code->cursor), count - MIN(count, page));
	code->top = MAX(code->top, code->cursor + 1 - MIN(code->cursor + 1, page));
	draw_headings(code);
	for (size_t i = 0; i < page; i++) {
		int row = CODE_HEADING_ROWS + (int)i;

		if (code->top + i < count)
			draw_line(code, row, code->top + i, jump);
		else
			window_draw_row(&code->session->window, row, "", 0, ROW_PLAIN);
	}
}
