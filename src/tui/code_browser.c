/* The keys of the annotation's browser. */
#include "tui/code_view.h"

#define HINTS "? help  Enter follow  Tab next hottest  / search  s source  q back"

static const char help[] =
	"Arrows, PgUp, PgDn, Space, Home, End   move and scroll\n"
	"Enter          follow a jump or a call; at a return, go back\n"
	"Backspace      back to the jump that was followed\n"
	"H              the hottest instruction\n"
	"Tab Shift-Tab  the next cooler or hotter one\n"
	"/ n N          search; the next match; the one before\n"
	"< >            the function before or after, in annotate\n"
	"s l            source lines; the file and line of sampled instructions\n"
	"o f            offsets or addresses; the instructions' bytes\n"
	"j J            the line along a jump; how many jumps come here\n"
	"t c            shares, periods or samples; blocks' least and most cycles\n"
	"p b            shares of the function or of all; by period or by samples\n"
	"P              write it all to perf.annotation.N\n"
	"w              warnings\n"
	"q Esc          go back";

struct code_browser {
	struct session *session;
	VEC(struct code_view *) calls; /* the functions that were entered; the last is shown */
	struct buffer sought;
	VEC(struct function_choice) choices; /* for < and > */
	size_t chosen;
};

static struct error *enter(struct code_browser *browser, struct function_choice choice)
{
	struct code_view *code = NEW(struct code_view);

	if (browser->session->window.screen)
		window_announce(&browser->session->window, "Annotating", choice.symbol->name);

	struct error *error = code_view_open(code, browser->session, choice);

	if (error) {
		code_view_close(code);
		free(code);
	} else {
		vec_push(&browser->calls, code);
	}
	return error;
}

static void drop_first(struct code_browser *browser)
{
	code_view_close(browser->calls.items[0]);
	free(browser->calls.items[0]);
	vec_drop_front(&browser->calls, 1);
}

static void leave(struct code_browser *browser)
{
	code_view_close(vec_last(&browser->calls));
	free(browser->calls.items[--browser->calls.count]);
	if (browser->calls.count)
		code_view_update(vec_last(&browser->calls));
}

static void enter_target(struct code_browser *browser, const struct code_view *code,
			 const struct instruction_target *target)
{
	struct function_choice choice = code->choice;

	choice.symbol = target->symbol;
	if (window_say_error(&browser->session->window, enter(browser, choice)))
		return;

	struct code_view *callee = vec_last(&browser->calls);
	u32 entry = annotation_find(&callee->annotation, target->address);

	if (entry != NO_INSTRUCTION)
		code_view_go_to(callee, entry);
}

static void follow(struct code_browser *browser, struct code_view *code)
{
	u32 index = code_view_instruction(code);
	const struct annotated_instruction *branch = &code->annotation.instructions.items[index];
	const struct instruction_target *target = &branch->target;
	struct window *window = &browser->session->window;

	if (code->view.lines.items[code->cursor].kind != LINE_INSTRUCTION ||
	    branch->branch == BRANCH_KIND_NONE) {
		window_say(window, "This is no jump, call or return");
	} else if (branch->branch == BRANCH_KIND_RETURN) {
		if (browser->calls.count > 1 || !browser->choices.count)
			leave(browser);
		else
			window_say(window, "No call was followed to get here");
	} else if (!branch->is_direct && !code->annotation.arch->has_auipc) {
		window_say(window, "Its target is known only at run time");
	} else if (target->instruction != NO_INSTRUCTION) {
		vec_push(&code->trail, index);
		code_view_go_to(code, target->instruction);
	} else if (target->symbol) {
		enter_target(browser, code, target);
	} else {
		window_say(window, "%s is not a function of this file",
			   target->name ?: "Its target");
	}
}

/* Skips those that cannot be annotated; the reason becomes a warning. */
static bool step_to_function(struct code_browser *browser, size_t first, int step)
{
	for (size_t i = first; i < browser->choices.count; i += (size_t)step) {
		struct error *error = enter(browser, browser->choices.items[i]);

		if (!error) {
			while (browser->calls.count > 1)
				drop_first(browser);
			browser->chosen = i;
			return true;
		}
		warnings_add_error(browser->session->window.warnings, error);
	}
	return false;
}

static void search(struct code_browser *browser, struct code_view *code, int step)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	const char *sought = buffer_text(&browser->sought);
	size_t count = code->view.lines.count;

	for (size_t i = 0, at = code->cursor; *sought && i < count; i++) {
		at = (at + count + (size_t)step) % count;
		text.size = 0;
		print_annotation_line(&code->view, &code->view.lines.items[at], &text);
		if (strstr(buffer_text(&text), sought)) {
			code_view_go_to_line(code, at);
			return;
		}
	}
	window_say(&browser->session->window, *sought ? "No line has '%s'" : "Search with / first",
		   sought);
}

static void save(struct code_view *code)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	print_annotation(&code->view, code->session->source->functions->profile->recording, &text);
	window_save(&code->session->window, "perf.annotation", &text);
}

static bool change_style(struct code_view *code, int key)
{
	struct annotation_style *style = &code->session->source->annotation_style;
	bool *const switches[] = { &style->source,         &style->places,
				   &style->offsets,        &style->raw_bytes,
				   &code->hides_jump,      &code->shows_jump_counts,
				   &style->of_all_samples, &style->by_samples };
	static const char letters[] = "slofjJpb";

	for (size_t i = 0; i < ARRAY_SIZE(switches); i++) {
		if (key == letters[i]) {
			*switches[i] = !*switches[i];
			return true;
		}
	}
	if (key == 't')
		style->figure = (style->figure + 1) % (FIGURE_SAMPLES + 1);
	return key == 't';
}

static void move(struct code_view *code, int key, s64 distance)
{
	s64 last = (s64)code->view.lines.count - 1;

	code->cursor = (size_t)MAX(MIN((s64)code->cursor + distance, last), 0);
	if (key != PRESS_UP && key != PRESS_DOWN)
		code->top = (size_t)MAX(MIN((s64)code->top + distance, last), 0);
}

static void act(struct code_browser *browser, struct code_view *code, int key)
{
	struct window *window = &browser->session->window;
	int step = key == PRESS_BACK_TAB || key == 'N' || key == '<' ? -1 : 1;

	switch (key) {
	case PRESS_ENTER:
		follow(browser, code);
		break;
	case PRESS_BACKSPACE:
		if (code->trail.count)
			code_view_go_to(code, code->trail.items[--code->trail.count]);
		break;
	case 'H':
	case PRESS_TAB:
	case PRESS_BACK_TAB:
		code_view_go_by_heat(code, key == 'H' ? 0 : step);
		break;
	case '/':
		browser->sought.size = 0;
		if (dialog_ask(window, "Search", &browser->sought))
			search(browser, code, 1);
		break;
	case 'n':
	case 'N':
		search(browser, code, step);
		break;
	case '<':
	case '>':
		if (!step_to_function(browser, browser->chosen + (size_t)step, step))
			window_say(window, "There is no other function that way");
		break;
	case 'c':
		code->shows_cycle_range ^= true;
		if (!code->has_cycles)
			window_say(window, "No branch here was timed; record with -b");
		break;
	case 'P':
		save(code);
		break;
	case PRESS_HELP:
		dialog_text(window, "Keys", help);
		break;
	case 'q':
	case PRESS_ESCAPE:
		leave(browser);
		break;
	case PRESS_NOTHING:
		break;
	default:
		window_say(window, "That key does nothing here; ? lists those that do");
	}
}

static void run(struct code_browser *browser)
{
	struct window *window = &browser->session->window;

	while (browser->calls.count && !window->is_closing) {
		struct code_view *code = vec_last(&browser->calls);

		window->draw = code_view_draw;
		window->context = code;

		int key = session_next_key(browser->session, HINTS);
		s64 distance = key_motion(key, code_view_page(code));

		if (distance)
			move(code, key, distance);
		else if (change_style(code, key) || code->refreshes != browser->session->refreshes)
			code_view_update(code);
		else if (!key_scrolls(key, &code->scroll))
			act(browser, code, key);
	}
}

static void browser_free(struct code_browser *browser)
{
	while (browser->calls.count)
		drop_first(browser);
	vec_free(&browser->calls);
	vec_free(&browser->choices);
	buffer_free(&browser->sought);
}

void browse_function(struct session *session, struct function_choice choice)
{
	CLEANUP(browser_free) struct code_browser browser = { session };

	session->shows_code = true;
	if (!window_say_error(&session->window, enter(&browser, choice)))
		run(&browser);
	session->shows_code = false;
}

struct error *browse_annotations(struct browser_source *source,
				 const struct annotation_section *sections, size_t count)
{
	struct session session;
	struct code_browser browser = { &session };

	session_init(&session, source);
	for (const struct annotation_section *section = sections; section < sections + count;
	     section++)
		vec_for_each(function, &section->functions)
			vec_push(&browser.choices,
				 (struct function_choice){ (*function)->dso, (*function)->symbol,
							   section->first_event,
							   section->event_count });
	if (!step_to_function(&browser, 0, 1))
		session.error = error_new("nothing can be annotated");
	else
		session.error = screen_open(source->colour, &session.window.screen);
	if (!session.error) {
		browser.calls.items[0]->top = 0; /* only now is the height known */
		code_view_go_by_heat(browser.calls.items[0], 0);
		run(&browser);
	}
	browser_free(&browser);
	return session_finish(&session);
}
