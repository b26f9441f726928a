/* An annotated function on the screen, and the user's place in it. */
#pragma once

#include "tui/session.h"

#define CODE_HEADING_ROWS 2

struct code_view {
	struct session *session;
	struct function_choice choice;
	struct annotation annotation;
	struct annotation_view view;
	unsigned refreshes; /* the session's, when the samples were last counted */

	size_t cursor, top; /* among the view's lines */
	int scroll;
	bool hides_jump, shows_jump_counts;
	bool has_cycles, shows_cycle_range;
	VEC(u32) trail; /* the jumps that were followed, by instruction */
};

/* Puts the cursor on the hottest instruction. Close the view after a failure, too. */
struct error *code_view_open(struct code_view *code, struct session *session,
			     struct function_choice choice);
void code_view_close(struct code_view *code);
/* After a change of style, or new samples. The cursor stays with its instruction. */
void code_view_update(struct code_view *code);

int code_view_page(const struct code_view *code);
/* The instruction of the cursor's line, or the next. */
u32 code_view_instruction(const struct code_view *code);
void code_view_go_to_line(struct code_view *code, size_t line);
void code_view_go_to(struct code_view *code, u32 instruction);
/* To the next hotter or cooler instruction, going round. With 0, to the hottest. */
void code_view_go_by_heat(struct code_view *code, int step);

/* For window.draw. */
void code_view_draw(void *context);
