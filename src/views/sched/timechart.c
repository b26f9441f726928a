/* The page: which rows it has, its axis, its arrows, and its size. */
#include "views/sched/timechart.h"
#include "base/sort.h"
#include "base/text.h"
#include "text/time_text.h"
#include "text/xml.h"

#define TOP 72
#define SECTION_SPACE 10
#define PIXELS_PER_TICK 110
#define GRAINS_PER_ARROW 10
#define COARSEST_WITH_ALL_TASKS 8 /* pixels */

static const char style_sheet[] =
	"text{font:11px sans-serif;fill:#222}"
	".heading{font-size:13px;font-weight:bold}"
	".caption{font:10px monospace;pointer-events:none}"
	".cpu .caption{fill:#fff}"
	".tick{text-anchor:middle;fill:#555}"
	".grid{stroke:#e4e4e4}"
	".running,.run{fill:#1f6fb5}"
	".run{stroke:#fff;stroke-width:.6}"
	".runnable{fill:#f0a81e}"
	".blocked{fill:#c8352f}"
	".sleeping{fill:#dde1e5}"
	".unknown{fill:url(#hatching)}"
	".idle{fill:#a6d8a8}"
	".frequency{fill:#cdb9e6}"
	".gap{fill:#d02fb4;fill-opacity:.25}"
	".arrow{stroke:#15602c;stroke-width:.7;stroke-opacity:.6;fill:none;pointer-events:none}"
	".head{fill:#15602c;pointer-events:none}";

static const char hatching[] =
	"<pattern id=\"hatching\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\">"
	"<path d=\"M0 6L6 0\" stroke=\"#b4b4b4\"/></pattern>\n";

struct task_row {
	u64 key; /* to sort by */
	struct sched_thread *thread;
};

typedef VEC(struct task_row) task_row_list;

struct chart {
	struct canvas canvas;
	const struct timechart_options *options;
	task_row_list tasks; /* the busiest first */
	size_t shown_tasks;
	u32 *row_of; /* by thread: its y, or 0 */
};

static bool is_chosen(const struct chart *chart, const struct sched_thread *thread)
{
	vec_for_each(word, &chart->options->processes) {
		u64 id;

		if (!strcmp(*word, sched_thread_name(thread)) ||
		    (text_to_u64(*word, &id) && (id == (u64)thread->pid || id == (u64)thread->tid)))
			return true;
	}
	return !chart->options->processes.count;
}

static struct error *choose_tasks(struct chart *chart)
{
	const struct timeline *timeline = chart->canvas.timeline;

	for (size_t i = 0; !chart->options->power_only && i < timeline->threads.count; i++) {
		const struct thread_track *track = &timeline->threads.items[i];
		struct sched_thread *thread = timeline->schedule->threads.all.items[i];

		if (track->spans.count && schedule_followed(timeline->schedule, thread) &&
		    is_chosen(chart, thread))
			vec_push(&chart->tasks,
				 (struct task_row){ ~track->in_state[THREAD_RUNNING], thread });
	}
	vec_sort_by_key(&chart->tasks);
	chart->shown_tasks = chart->tasks.count;
	if (!chart->tasks.count && chart->options->processes.count)
		return error_new("-p: no task in the chart's time has such a name or id");
	return NULL;
}

static bool is_too_large(const struct chart *chart)
{
	return chart->canvas.out->size > LARGEST_TIMECHART;
}

/* The threads of a process stay together. */
static void draw_tasks(struct chart *chart)
{
	AUTO_FREE task_row_list rows = { 0 };

	for (size_t i = 0; i < chart->shown_tasks; i++) {
		struct sched_thread *thread = chart->tasks.items[i].thread;
		u64 process = (u32)(thread->pid == -1 ? thread->tid : thread->pid);

		vec_push(&rows, (struct task_row){ process << 32 | (u32)thread->tid, thread });
	}
	vec_sort_by_key(&rows);
	for (size_t i = 0; i < rows.count && !is_too_large(chart); i++) {
		chart->row_of[rows.items[i].thread->index] = chart->canvas.y;
		draw_thread_row(&chart->canvas, rows.items[i].thread);
	}
}

/* A waker without a row, as an interrupt is, leaves only the head. */
static void add_arrow(const struct chart *chart, const struct wakeup *wakeup, struct buffer *heads)
{
	struct buffer *shafts = chart->canvas.out;
	u64 x = canvas_x(&chart->canvas, wakeup->time);
	u32 from = chart->row_of[wakeup->waker], to = chart->row_of[wakeup->woken];
	bool rises = from > to;
	u32 tip = to + (rises ? BAR_HEIGHT - 3 : 3);

	if (from && from != to) {
		buffer_char(shafts, 'M');
		add_tenths(shafts, x);
		buffer_printf(shafts, " %" PRIu32 "V%" PRIu32, from + BAR_HEIGHT / 2, tip);
	}
	buffer_char(heads, 'M');
	add_tenths(heads, x);
	buffer_printf(heads, " %" PRIu32 "l2 %dh-4z", tip, rises ? 5 : -5);
}

static void draw_arrows(struct chart *chart)
{
	const struct timeline *timeline = chart->canvas.timeline;
	AUTO_FREE u64 *next_at = xcalloc(timeline->schedule->threads.all.count + 1, sizeof(u64));
	CLEANUP(buffer_free) struct buffer heads = { 0 };

	buffer_string(chart->canvas.out, "<path class=\"arrow\" d=\"M0 0");
	vec_for_each(wakeup, &timeline->wakeups) {
		if (!chart->row_of[wakeup->woken] || wakeup->time < next_at[wakeup->woken])
			continue;
		next_at[wakeup->woken] = wakeup->time + GRAINS_PER_ARROW * chart->canvas.grain;
		add_arrow(chart, wakeup, &heads);
	}
	buffer_printf(chart->canvas.out, "\"/>\n<path class=\"head\" d=\"M0 0%s\"/>\n",
		      buffer_text(&heads));
}

/* Across all rows, since any thread may have run then. */
static void draw_gaps(struct chart *chart)
{
	const struct canvas *canvas = &chart->canvas;
	const struct timeline *timeline = canvas->timeline;
	u64 drawn_until = 0;

	vec_for_each(gap, &timeline->schedule->gaps) {
		u64 left = canvas_x(canvas, gap->start);
		u64 right = MAX(canvas_x(canvas, gap->end), left + 10);

		if (gap->end < timeline->start || gap->start > timeline->end ||
		    (right < drawn_until + 10 && left + 20 > drawn_until))
			continue;
		drawn_until = right;
		buffer_printf(
			canvas->out,
			"<rect class=\"gap\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%" PRIu32
			"\"><title>events of CPU %" PRIu32 " were lost</title></rect>\n",
			(double)left / 10, TOP, (double)(right - left) / 10, canvas->y - TOP,
			gap->cpu);
	}
}

static void draw_rows(struct chart *chart)
{
	struct canvas *canvas = &chart->canvas;
	const struct timeline *timeline = canvas->timeline;

	canvas->out->size = 0;
	canvas->y = TOP;
	memset(chart->row_of, 0, timeline->schedule->threads.all.count * sizeof(*chart->row_of));
	for (u32 cpu = 0; cpu < timeline->cpus.count && !is_too_large(chart); cpu++) {
		draw_cpu_row(canvas, cpu);
		if (!chart->options->tasks_only)
			draw_power_rows(canvas, cpu);
	}
	canvas->y += SECTION_SPACE;
	draw_tasks(chart);
	draw_arrows(chart);
	draw_gaps(chart);
}

static void draw_rows_to_fit(struct chart *chart)
{
	const struct timeline *timeline = chart->canvas.timeline;
	const struct profile *profile = timeline->schedule->profile;
	const u32 width = timechart_plot_width(chart->options);
	u32 pixels = 1;

	for (;;) {
		chart->canvas.grain = (timeline->end - timeline->start) / width * pixels;
		draw_rows(chart);
		if (!is_too_large(chart) || pixels > width)
			break;
		if (pixels < COARSEST_WITH_ALL_TASKS || !chart->shown_tasks)
			pixels *= 2;
		else
			chart->shown_tasks =
				MIN(chart->shown_tasks, chart->canvas.y / ROW_HEIGHT) * 3 / 4;
	}
	if (pixels > 1)
		warnings_add(profile->warnings,
			     "to keep the chart small, what is thinner than %" PRIu32
			     " pixels is merged; -p and --time give more detail",
			     pixels);
	if (chart->shown_tasks < chart->tasks.count)
		warnings_add(
			profile->warnings,
			"the chart has only the %zu tasks that ran longest, of %zu; choose others "
			"with -p or --time",
			chart->shown_tasks, chart->tasks.count);
}

/* The least of 1, 2, 5, 10 and so on microseconds that leaves room for the labels. */
static u64 tick_step(const struct canvas *canvas)
{
	u64 step = 1000;

	for (int i = 0; (double)step * canvas->pixels_per_ns < PIXELS_PER_TICK && step < BIT(62);
	     i++)
		step = i % 3 == 1 ? step / 2 * 5 : step * 2;
	return step;
}

static void draw_axis(const struct canvas *canvas, struct buffer *out)
{
	const struct timeline *timeline = canvas->timeline;
	u64 step = tick_step(canvas);

	for (u64 tick = (timeline->start - 1) / step + 1; tick <= timeline->end / step; tick++) {
		double x = (double)canvas_x(canvas, tick * step) / 10;

		buffer_printf(out,
			      "<path class=\"grid\" d=\"M%.1f %dV%" PRIu32
			      "\"/><text class=\"tick\" x=\"%.1f\" y=\"%d\">",
			      x, TOP - 6, canvas->y, x, TOP - 9);
		buffer_seconds(out, tick * step, 0);
		for (u64 unit = 10000; unit <= NS_PER_SECOND && step % unit == 0; unit *= 10)
			out->size -= unit == NS_PER_SECOND ? 2 : 1;
		buffer_string(out, "</text>\n");
	}
}

static void draw_heading(const struct timeline *timeline, struct buffer *out)
{
	const struct profile *profile = timeline->schedule->profile;
	const char *name = path_base_name(profile->recording->path);
	struct wall_clock clock;

	buffer_string(out, "<text class=\"heading\" x=\"8\" y=\"18\">");
	buffer_xml(out, name, strlen(name));
	buffer_string(out, ": ");
	buffer_duration(out, timeline->end - timeline->start, 3, 0);
	buffer_string(out, " from ");
	buffer_seconds(out, timeline->start, 0);
	if (succeeded(wall_clock_of(profile->recording, profile->options.filter.utc, &clock))) {
		/* The file may be read anywhere, so this machine's zone would mean nothing. */
		clock.zone = clock.zone == ZONE_OF_READER ? ZONE_UTC : clock.zone;
		buffer_string(out, ", which is ");
		buffer_time_of_day(out, &clock, timeline->start, false,
				   &(struct calendar_cache){ 0 });
	}
	buffer_string(out, "</text>\n");
}

static void draw_legend(const struct timeline *timeline, struct buffer *out)
{
	const int spacing = 84;
	int x = 8;

	for (int state = 0; state < THREAD_STATE_COUNT + !!timeline->schedule->gaps.count;
	     state++) {
		bool is_gap = state == THREAD_STATE_COUNT;

		buffer_printf(out,
			      "<rect class=\"%s\" x=\"%d\" y=\"29\" width=\"12\" height=\"12\"/>"
			      "<text x=\"%d\" y=\"39\">%s</text>\n",
			      is_gap ? "gap" : thread_state_names[state], x, x + 16,
			      is_gap ? "events lost" : thread_state_names[state]);
		x += spacing;
	}
	buffer_printf(out,
		      "<path class=\"head\" d=\"M%d 40l3 -9h-6z\"/><text x=\"%d\" "
		      "y=\"39\">woken</text>\n",
		      x + 8, x + 16);
}

static void draw_page(const struct chart *chart, struct buffer *out)
{
	const struct canvas *canvas = &chart->canvas;

	buffer_printf(
		out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		"<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%u\" height=\"%" PRIu32
		"\">\n<style>%s</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
		chart->options->width, canvas->y + TIMECHART_MARGIN, style_sheet);
	buffer_string(out, hatching);
	draw_heading(canvas->timeline, out);
	draw_legend(canvas->timeline, out);
	draw_axis(canvas, out);
	buffer_add(out, canvas->out->data, canvas->out->size);
	buffer_string(out, "</svg>\n");
}

struct error *timechart_draw(const struct timeline *timeline,
			     const struct timechart_options *options, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer rows = { 0 };
	AUTO_FREE u32 *row_of = xcalloc(timeline->schedule->threads.all.count + 1, sizeof(u32));
	double scale = timechart_plot_width(options) / (double)(timeline->end - timeline->start);
	struct chart chart = { { timeline, &rows, scale }, options, .row_of = row_of };
	struct error *error = choose_tasks(&chart);

	if (!error) {
		draw_rows_to_fit(&chart);
		draw_page(&chart, out);
	}
	vec_free(&chart.tasks);
	vec_free(&chart.canvas.merged);
	return error;
}
