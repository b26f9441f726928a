#include "views/sched/timechart_rows.h"

#include "text/time_text.h"
#include "text/xml.h"

/* In tenths of a pixel. */
#define THINNEST_BAR 8
#define THINNEST_NAMED_BAR 30
#define CHARACTER_WIDTH 62

#define LONGEST_ROW_LABEL 32
#define KHZ_PER_MHZ 1000

const char *const thread_state_names[THREAD_STATE_COUNT] = { "running", "runnable", "blocked",
							     "sleeping", "unknown" };

u64 canvas_x(const struct canvas *canvas, u64 time)
{
	const struct timeline *timeline = canvas->timeline;
	u64 elapsed = MIN(MAX(time, timeline->start), timeline->end) - timeline->start;

	return 10 * TIMECHART_LABEL_WIDTH +
	       (u64)((double)elapsed * canvas->pixels_per_ns * 10 + 0.5);
}

void add_tenths(struct buffer *out, u64 tenths)
{
	buffer_unsigned(out, tenths / 10, 0);
	if (tenths % 10) {
		buffer_char(out, '.');
		buffer_char(out, (char)('0' + tenths % 10));
	}
}

/* Gives up to `limit` bytes, and does not cut a character. */
static void add_text(struct buffer *out, const char *text, size_t limit)
{
	size_t length = MIN(strlen(text), limit);

	while (length && ((u8)text[length] & 0xc0) == 0x80)
		length--;
	buffer_xml(out, text, length);
}

static void begin_row(struct canvas *canvas, const char *kind, const char *label,
		      const span_list *spans)
{
	buffer_printf(canvas->out,
		      "<g class=\"%s\" transform=\"translate(0 %" PRIu32
		      ")\"><text x=\"8\" y=\"11\">",
		      kind, canvas->y);
	add_text(canvas->out, label, LONGEST_ROW_LABEL);
	buffer_string(canvas->out, "</text>");
	canvas->y += ROW_HEIGHT;
	canvas->merged.count = 0;
	vec_for_each(span, spans)
		spans_add(&canvas->merged, span, canvas->grain);
}

static void end_row(struct canvas *canvas)
{
	buffer_string(canvas->out, "</g>\n");
}

/* Heights count from the bottom of the row. */
struct bar {
	u64 left, right;
	u32 low, high;
};

/* Bars of one colour, as one path. Neighbours of one height become one bar. */
struct bars {
	struct buffer *out;
	const char *style;
	struct bar pending;
	bool is_open;
};

static void flush_bar(struct bars *bars)
{
	const struct bar *bar = &bars->pending;
	struct buffer *out = bars->out;

	if (bar->low == bar->high)
		return;
	if (!bars->is_open)
		buffer_printf(out, "<path class=\"%s\" d=\"", bars->style);
	bars->is_open = true;
	buffer_char(out, 'M');
	add_tenths(out, bar->left);
	buffer_char(out, ' ');
	buffer_unsigned(out, BAR_HEIGHT - bar->high, 0);
	buffer_char(out, 'H');
	add_tenths(out, MAX(bar->right, bar->left + THINNEST_BAR));
	buffer_char(out, 'v');
	buffer_unsigned(out, bar->high - bar->low, 0);
	buffer_char(out, 'H');
	add_tenths(out, bar->left);
	buffer_char(out, 'z');
}

static void add_bar(struct bars *bars, struct bar bar)
{
	struct bar *pending = &bars->pending;

	if (bar.low == pending->low && bar.high == pending->high &&
	    bar.left <= pending->right + 1) {
		pending->right = bar.right;
		return;
	}
	flush_bar(bars);
	*pending = bar;
}

static void end_bars(struct bars *bars)
{
	flush_bar(bars);
	buffer_string(bars->out, bars->is_open ? "\"/>" : "");
}

static u32 height_of(double share)
{
	u32 height = (u32)(MIN(share, 1) * BAR_HEIGHT + 0.5);

	return height ?: share > 0;
}

/* In a mixture the states are stacked, each as high as its share. */
static struct bar state_bar(const struct canvas *canvas, const struct span *span, int state)
{
	double length = (double)(span->end - span->start);
	u64 below = 0;

	for (int i = 0; i < state; i++)
		below += span->in_state[i];
	return (struct bar){ canvas_x(canvas, span->start), canvas_x(canvas, span->end),
			     height_of((double)below / length),
			     height_of((double)(below + span->in_state[state]) / length) };
}

static void draw_state(struct canvas *canvas, int state)
{
	struct bars bars = { canvas->out, thread_state_names[state] };

	vec_for_each(span, &canvas->merged)
		add_bar(&bars, state_bar(canvas, span, state));
	end_bars(&bars);
}

static void add_totals(struct buffer *out, const char *label, const struct thread_track *track)
{
	buffer_string(out, "<title>");
	add_text(out, label, SIZE_MAX);
	for (int state = 0; state < THREAD_STATE_COUNT; state++) {
		if (!track->in_state[state])
			continue;
		buffer_printf(out, "\n%s ", thread_state_names[state]);
		buffer_duration(out, track->in_state[state], 3, 0);
	}
	buffer_string(out, "</title>");
}

void draw_thread_row(struct canvas *canvas, struct sched_thread *thread)
{
	const struct thread_track *track = &canvas->timeline->threads.items[thread->index];
	const char *label = sched_thread_label(&canvas->timeline->schedule->threads, thread);

	begin_row(canvas, "task", label, &track->spans);
	add_totals(canvas->out, label, track);
	/* Short bars are widened to be seen, and running comes last to be seen over the rest. */
	for (int state = THREAD_STATE_COUNT; state--;)
		draw_state(canvas, state);
	end_row(canvas);
}

static void add_caption(struct buffer *out, struct bar bar, const char *text, size_t fewest)
{
	size_t room = (size_t)(bar.right - bar.left) / CHARACTER_WIDTH;

	if (room <= fewest)
		return;
	buffer_string(out, "<text class=\"caption\" y=\"11\" x=\"");
	add_tenths(out, bar.left + 20);
	buffer_string(out, "\">");
	/* Half of an id would be another's. */
	add_text(out, text, strlen(text) < room ? room : MIN(room - 1, strcspn(text, "[")));
	buffer_string(out, "</text>");
}

static void draw_named_run(struct canvas *canvas, const struct span *span, struct bar bar)
{
	struct buffer *out = canvas->out;

	buffer_printf(out, "<rect class=\"run\" height=\"%d\" x=\"", BAR_HEIGHT);
	add_tenths(out, bar.left);
	buffer_string(out, "\" width=\"");
	add_tenths(out, bar.right - bar.left);
	buffer_string(out, "\"><title>");
	add_text(out, span->owner, SIZE_MAX);
	buffer_char(out, ' ');
	buffer_duration(out, span->end - span->start, 3, 0);
	buffer_string(out, "</title></rect>");
	add_caption(out, bar, span->owner, 3);
}

static bool is_named(const struct span *span, struct bar bar)
{
	return !span->is_mixed && span->owner && bar.right - bar.left >= THINNEST_NAMED_BAR;
}

void draw_cpu_row(struct canvas *canvas, u32 cpu)
{
	AUTO_FREE char *label = xasprintf("CPU %" PRIu32, cpu);
	struct bars bars = { canvas->out, thread_state_names[THREAD_RUNNING] };

	begin_row(canvas, "cpu", label, &canvas->timeline->cpus.items[cpu].work);
	draw_state(canvas, THREAD_UNKNOWN);
	vec_for_each(span, &canvas->merged) {
		struct bar bar = state_bar(canvas, span, THREAD_RUNNING);

		if (is_named(span, bar))
			draw_named_run(canvas, span, bar);
	}
	vec_for_each(span, &canvas->merged) {
		struct bar bar = state_bar(canvas, span, THREAD_RUNNING);

		if (!is_named(span, bar))
			add_bar(&bars, bar);
	}
	end_bars(&bars);
	end_row(canvas);
}

/* A deeper idle state and a higher frequency are higher bars. Idle states count from 0. */
static struct bar level_bar(const struct canvas *canvas, const struct span *span, u64 highest,
			    bool is_idle)
{
	struct bar bar = state_bar(canvas, span, THREAD_RUNNING);
	double share = (span->level + is_idle) / ((double)MAX(highest, !is_idle) + is_idle);

	bar.high = height_of(is_idle ? share * bar.high / BAR_HEIGHT : share);
	return bar;
}

static void draw_levels(struct canvas *canvas, u32 cpu, const struct level_track *track,
			bool is_idle)
{
	if (!track->spans.count)
		return;

	struct bars bars = { canvas->out, is_idle ? "idle" : "frequency" };
	AUTO_FREE char *label = xasprintf("CPU %" PRIu32 " %s", cpu, bars.style);

	begin_row(canvas, "power", label, &track->spans);
	vec_for_each(span, &canvas->merged)
		add_bar(&bars, level_bar(canvas, span, track->highest, is_idle));
	end_bars(&bars);
	vec_for_each(span, &canvas->merged) {
		if (span->is_mixed)
			continue;

		AUTO_FREE char *text = is_idle ? xasprintf("C%.0f", span->level)
					       : xasprintf("%.0f MHz", span->level / KHZ_PER_MHZ);

		add_caption(canvas->out, state_bar(canvas, span, THREAD_RUNNING), text,
			    strlen(text));
	}
	end_row(canvas);
}

void draw_power_rows(struct canvas *canvas, u32 cpu)
{
	const struct cpu_track *track = &canvas->timeline->cpus.items[cpu];

	draw_levels(canvas, cpu, &track->idle, true);
	draw_levels(canvas, cpu, &track->frequency, false);
}
