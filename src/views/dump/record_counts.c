#include "views/dump/record_counts.h"

#include "views/dump/features.h"

void record_histogram_add(struct record_histogram *histogram, const struct batch *batch)
{
	for (size_t i = 0; i < batch->count; i++) {
		const struct record *record = &batch->samples[i].record;
		const struct event *event = batch->samples[i].event;
		struct lost_fields lost;

		if (record->type == RECORD_SAMPLE) {
			vec_slot(&histogram->events, event->index)->samples++;
		} else if (record->type == RECORD_LOST_SAMPLES &&
			   lost_decode(record, event, &lost)) {
			struct event_record_counts *counts =
				vec_slot(&histogram->events, event->index);

			if (record_misc(record, event->big_endian) & MISC_LOST_SAMPLES_BPF)
				counts->dropped_by_bpf += lost.count;
			else
				counts->lost += lost.count;
		}
	}
}

/* With a `total`, the row also shows its share of that. */
static void print_row(const char *name, u64 count, u64 total, struct buffer *out)
{
	if (!count)
		return;
	buffer_printf(out, "%20s events: %10" PRIu64, name, count);
	if (total)
		buffer_printf(out, "  (%4.1f%%)", 100.0 * (double)count / (double)total);
	buffer_char(out, '\n');
}

static void print_types(const struct recording *recording, struct buffer *out)
{
	const u64 *by_type = recording->counts.by_type;
	u64 total = 0;

	for (unsigned type = 0; type <= RECORD_TYPE_COUNT; type++)
		total += by_type[type];
	buffer_string(out, "\nAggregated stats:");
	if (by_type[RECORD_AUXTRACE_INFO])
		buffer_string(out, " (excludes AUX area (e.g. instruction trace) decoded / "
				   "synthesized events)");
	buffer_printf(out, "\n%20s events: %10" PRIu64 "\n", "TOTAL", total);
	for (unsigned type = 0; type < RECORD_TYPE_COUNT; type++)
		if (record_type_name(type))
			print_row(record_type_name(type), by_type[type], total, out);
}

static void print_skipped(const struct recording *recording, struct buffer *out)
{
	const struct record_counts *counts = &recording->counts;
	u64 features = 0;

	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		features += recording->features[feature].data && !feature_name(feature) &&
			    feature != FEATURE_AFAR;
	if (!counts->unknown_type && !counts->unknown_event && !features)
		return;
	buffer_printf(out,
		      "Skipped as unknown:\n%27s: %10" PRIu64 "\n%27s: %10" PRIu64
		      "\n%27s: %10" PRIu64 "\n",
		      "records", counts->unknown_type, "samples of no event", counts->unknown_event,
		      "features", features);
}

void record_histogram_print(const struct record_histogram *histogram,
			    const struct recording *recording, struct buffer *out)
{
	print_types(recording, out);
	for (size_t i = 0; i < histogram->events.count; i++) {
		const struct event_record_counts *counts = &histogram->events.items[i];

		if (!counts->samples && !counts->lost && !counts->dropped_by_bpf)
			continue;
		buffer_name(out, recording->events.items[i]->name, 0);
		buffer_string(out, " stats:\n");
		print_row("SAMPLE", counts->samples, 0, out);
		print_row("LOST_SAMPLES", counts->lost, 0, out);
		print_row("LOST_SAMPLES (BPF)", counts->dropped_by_bpf, 0, out);
	}
	print_skipped(recording, out);
}
