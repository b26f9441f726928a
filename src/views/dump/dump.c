#include "views/dump/dump.h"

#include "perfdata/reader.h"
#include "views/dump/dump_sample.h"
#include "views/dump/features.h"
#include "views/dump/records.h"

#define BYTES_PER_LINE 16
#define CHARACTERS_PER_BYTE 3
#define TEXT_COLUMN (BYTES_PER_LINE * CHARACTERS_PER_BYTE + 2)

struct event_records {
	u64 samples, lost, dropped_by_bpf;
};

struct dump {
	const struct profile *profile;
	text_writer *write;
	u64 sampled;                        /* the sample_type bits of all events together */
	VEC(struct event_records) by_event; /* what the recording's own counts lack */
};

static void dump_line(const u8 *bytes, size_t offset, size_t count, struct buffer *out)
{
	static const char digits[] = "0123456789abcdef";

	buffer_string(out, ".  ");
	for (size_t limit = 0x1000; limit > 1 && offset < limit; limit >>= 4)
		buffer_char(out, '0');
	buffer_hex(out, offset, 0);
	buffer_string(out, ": ");
	buffer_repeat(out, ' ', TEXT_COLUMN + BYTES_PER_LINE);

	char *line = out->data + out->size - TEXT_COLUMN - BYTES_PER_LINE;

	for (size_t i = 0; i < count; i++) {
		u8 byte = bytes[offset + i];

		line[i * CHARACTERS_PER_BYTE + 1] = digits[byte >> 4];
		line[i * CHARACTERS_PER_BYTE + 2] = digits[byte & 15];
		line[TEXT_COLUMN + i] = (char)(byte >= ' ' && byte <= '~' ? byte : '.');
	}
	buffer_char(out, '\n');
}

static void dump_bytes(const struct recording *recording, const struct record *record,
		       struct buffer *out)
{
	buffer_printf(out, "\n%#" PRIx64 "@", record->offset);
	buffer_name(out, recording_file_name(recording, record), 0);
	buffer_printf(out, " [%#x]: event: %u\n.\n. ... raw event: size %u bytes\n", record->size,
		      record->type, record->size);
	for (size_t offset = 0; offset < record->size; offset += BYTES_PER_LINE)
		dump_line(record->bytes, offset, MIN(BYTES_PER_LINE, record->size - offset), out);
	buffer_char(out, '\n');
}

static void dump_cpu_and_time(const struct dump *dump, const struct sample *sample,
			      struct buffer *out)
{
	const struct record *record = &sample->record;
	const struct event *first = dump->profile->recording->events.items[0];

	if (record->type != RECORD_SAMPLE && !(first->attr.flags & ATTR_SAMPLE_ID_ALL)) {
		buffer_string(out, "-1 -1 ");
	} else {
		if (dump->sampled & SAMPLE_CPU)
			buffer_printf(out, "%d ",
				      record->type < RECORD_FIRST_FROM_TOOL ? (s32)sample->cpu : 0);
		if (dump->sampled & SAMPLE_TIME)
			buffer_printf(out, "%" PRIu64 " ", record->time);
	}
	buffer_printf(out, "%#" PRIx64 " [%#x]: ", record->offset, record->size);
}

/* perf words these differently in a dump than in a script. False for any other record. */
static bool dump_loss(const struct recording *recording, const struct record *record,
		      struct buffer *out)
{
	const struct event *event = recording->events.items[record->event];
	struct lost_fields lost;

	if ((record->type != RECORD_LOST && record->type != RECORD_LOST_SAMPLES) ||
	    !lost_decode(record, event, &lost))
		return false;
	if (record->type == RECORD_LOST)
		buffer_printf(out, "PERF_RECORD_LOST: id:%" PRIu64 ": lost:%" PRIu64 "\n", lost.id,
			      lost.count);
	else
		buffer_printf(
			out,
			"PERF_RECORD_LOST_SAMPLES: id:%" PRIu64 ": lost samples :%" PRIu64 "%s\n",
			record_trailer(record, event).id, lost.count,
			record_misc(record, event->big_endian) & MISC_LOST_SAMPLES_BPF ? " (BPF)"
										       : "");
	return true;
}

static struct error *format_batch(void *context, struct batch *batch)
{
	const struct dump *dump = context;
	const struct recording *recording = dump->profile->recording;

	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];

		/* One record with a group's counters stands for a sample of each member. */
		if (i && sample->record.bytes == sample[-1].record.bytes)
			continue;
		dump_bytes(recording, &sample->record, &batch->text);
		dump_cpu_and_time(dump, sample, &batch->text);
		if (sample->record.type == RECORD_SAMPLE)
			dump_sample(dump->profile, sample, &batch->text);
		else if (!dump_loss(recording, &sample->record, &batch->text))
			record_describe(recording, &sample->record, &batch->text);
	}
	return NULL;
}

static struct error *finish_batch(void *context, struct batch *batch)
{
	struct dump *dump = context;

	array_for_each(sample, batch->samples, batch->count) {
		const struct record *record = &sample->record;
		struct lost_fields lost;

		if (record->type == RECORD_SAMPLE) {
			vec_slot(&dump->by_event, sample->event->index)->samples++;
		} else if (record->type == RECORD_LOST_SAMPLES &&
			   lost_decode(record, sample->event, &lost)) {
			struct event_records *counts =
				vec_slot(&dump->by_event, sample->event->index);

			if (record_misc(record, sample->event->big_endian) & MISC_LOST_SAMPLES_BPF)
				counts->dropped_by_bpf += lost.count;
			else
				counts->lost += lost.count;
		}
	}
	return dump->write(&batch->text);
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

static void print_counts(const struct dump *dump, struct buffer *out)
{
	const struct recording *recording = dump->profile->recording;

	print_types(recording, out);
	for (size_t i = 0; i < dump->by_event.count; i++) {
		const struct event_records *counts = &dump->by_event.items[i];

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

static struct error *run(struct profile *profile, bool shows_records, text_writer *write)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct dump dump = { profile, write };
	const struct pass pass = {
		.needs = NEED_RECORDS | NEED_NOTHING_DERIVED,
		.work = shows_records ? format_batch : NULL,
		.finish = finish_batch,
		.context = &dump,
	};

	vec_for_each(event, &profile->recording->events)
		dump.sampled |= (*event)->attr.sample_type;

	struct error *error = profile_run(profile, &pass);

	if (!error)
		print_counts(&dump, &text);
	vec_free(&dump.by_event);
	return error ? error : write(&text);
}

struct error *dump_records(struct profile *profile, text_writer *write)
{
	return run(profile, true, write);
}

struct error *dump_statistics(struct profile *profile, text_writer *write)
{
	return run(profile, false, write);
}
