#include "views/fleet/label_list.h"

#include <time.h>

#include "fleet/desk/selection.h"

#define TIME_WIDTH 20

struct label_total {
	const char *text;
	u64 samples;
	u32 first_time, last_time;
};

struct label_totals {
	struct interner known;
	VEC(struct label_total) all;
};

static void add_to(struct label_totals *totals, const char *text, u32 time, u64 samples)
{
	struct label_total *total =
		vec_slot(&totals->all, interner_add(&totals->known, text, strlen(text)));

	*total = (struct label_total){ text, total->samples + samples,
				       total->text ? MIN(total->first_time, time) : time,
				       MAX(total->last_time, time) };
}

static void add_time(struct buffer *out, u32 seconds)
{
	char text[32] = "unset clock";
	struct tm calendar;

	if (seconds >= FIRST_TRUE_TIME && seconds < first_future_time() &&
	    gmtime_r(&(time_t){ seconds }, &calendar))
		strftime(text, sizeof(text), "%FT%TZ", &calendar);
	buffer_printf(out, "  %*s", -TIME_WIDTH, text);
}

static void print_and_free(struct label_totals *totals, const char *heading, struct buffer *out)
{
	vec_sort(&totals->all, compare_strings);
	buffer_printf(out, "%14s  %*s  %*s  %s\n", "Samples", -TIME_WIDTH, "First", -TIME_WIDTH,
		      "Last", heading);
	vec_for_each(total, &totals->all) {
		buffer_unsigned(out, total->samples, 14);
		add_time(out, total->first_time);
		add_time(out, total->last_time);
		buffer_string(out, "  ");
		buffer_name(out, total->text, 0);
		buffer_char(out, '\n');
	}
	interner_free(&totals->known);
	vec_free(&totals->all);
}

void label_list_print(const struct fleet_sums *sums, struct buffer *out)
{
	struct label_totals events = { 0 }, labels = { 0 };
	AUTO_FREE string_list texts = { 0 };

	for (size_t i = 0; i < sums->weights.count; i++) {
		const struct fleet_row *row = sums_row(sums, i);
		const char *event = sums_event_name(sums, row->series);
		const u64 samples = sums->weights.items[i].samples;

		add_to(&events, event, row->time, samples);
		texts.count = 0;
		if (!is_loss_event(event))
			sums_list_labels(sums, row->series, &texts);
		vec_for_each(text, &texts)
			add_to(&labels, *text, row->time, samples);
	}
	print_and_free(&events, "Event", out);
	buffer_char(out, '\n');
	print_and_free(&labels, "Label", out);
}
