/* The rows of a timechart. Each is drawn at `y`, and moves `y` down. */
#pragma once

#include "views/sched/timeline.h"

#define TIMECHART_LABEL_WIDTH 220
#define BAR_HEIGHT 14
#define ROW_HEIGHT 18

struct canvas {
	const struct timeline *timeline;
	struct buffer *out;
	double pixels_per_ns;
	u64 grain; /* spans shorter than this are merged */
	u32 y;
	span_list merged;
};

/* The classes of the chart's style sheet, and the words of its legend. */
extern const char *const thread_state_names[THREAD_STATE_COUNT];

/* In tenths of a pixel, as add_tenths() takes it. */
u64 canvas_x(const struct canvas *canvas, u64 time);
void add_tenths(struct buffer *out, u64 tenths);

void draw_thread_row(struct canvas *canvas, struct sched_thread *thread);
void draw_cpu_row(struct canvas *canvas, u32 cpu);
/* Draws nothing where these were not recorded. */
void draw_power_rows(struct canvas *canvas, u32 cpu);
