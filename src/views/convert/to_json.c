#include "views/convert/to_json.h"

#include <time.h>

#include "text/json.h"

struct json_conversion {
	struct profile *profile;
	struct atomic_file *output;
	u64 samples;
};

static void add_feature_text(struct json_writer *json, const char *key,
			     const struct recording *recording, enum feature feature)
{
	struct cursor in = cursor_over(recording->features[feature], recording->big_endian);

	json_text(json, key, feature_string(&in));
}

static void add_headers(struct json_writer *json, const struct recording *recording)
{
	const time_t written = (time_t)recording->modified;
	struct tm parts;
	char date[64] = "";

	if (written && gmtime_r(&written, &parts))
		strftime(date, sizeof(date), "%FT%TZ", &parts);
	json_open(json, "headers", '{');
	json_unsigned(json, "header-version", 1);
	json_text(json, "captured-on", *date ? date : NULL);
	json_unsigned(json, "data-offset", recording->data_offset);
	json_unsigned(json, "data-size", recording->data_size);
	json_unsigned(json, "feat-offset", recording->data_offset + recording->data_size);
	add_feature_text(json, "hostname", recording, FEATURE_HOSTNAME);
	add_feature_text(json, "os-release", recording, FEATURE_OSRELEASE);
	add_feature_text(json, "arch", recording, FEATURE_ARCH);
	add_feature_text(json, "cpu-desc", recording, FEATURE_CPUDESC);
	add_feature_text(json, "cpuid", recording, FEATURE_CPUID);
	json_unsigned(json, "nrcpus-online", recording->cpus_online);
	json_unsigned(json, "nrcpus-avail", recording->cpus_available);
	add_feature_text(json, "perf-version", recording, FEATURE_VERSION);
	JSON_ARRAY(json, "cmdline", json_text, i, recording->command_line.count,
		   recording->command_line.items[i]);
	json_close(json, '}');
}

static void add_frame(struct json_writer *json, const struct frame *frame)
{
	const struct location *location = frame->location;

	json_open(json, NULL, '{');
	json_address(json, "ip", frame->address);
	if (location->symbol)
		json_text(json, "symbol", location->symbol->name);
	if (location->dso)
		json_text(json, "dso", location->dso->short_name);
	json_close(json, '}');
}

/* As in perf, every value is text. */
static void add_trace_field(struct json_writer *json, const struct trace_format *format,
			    const struct trace_field *field, struct bytes raw)
{
	CLEANUP(buffer_free) struct buffer value = { 0 };
	struct bytes bytes = trace_field_bytes(format, field, raw);

	if (field->is_string) {
		buffer_add(&value, bytes.data, bytes.size);
	} else if (field->element_size || field->is_dynamic || field->size > sizeof(u64)) {
		buffer_string(&value, "ARRAY[");
		for (size_t i = 0; i < bytes.size; i++)
			buffer_printf(&value, "%s%02x", i ? ", " : "", bytes.data[i]);
		buffer_char(&value, ']');
	} else if (field->is_signed) {
		buffer_signed(&value, (s64)trace_field_number(format, field, raw), 0);
	} else {
		buffer_unsigned(&value, trace_field_number(format, field, raw), 0);
	}
	/* The name is the recording's, so it needs the escapes that json_key() leaves out. */
	json_text(json, NULL, field->name);
	buffer_char(json->out, ':');
	json_string(json->out, buffer_text(&value));
}

static void add_sample(const struct profile *profile, const struct sample *sample,
		       struct buffer *out)
{
	const struct trace_format *format = profile_trace_format(profile, sample->event);
	struct json_writer json = { out };

	buffer_string(out, ",\n");
	json_open(&json, NULL, '{');
	json_unsigned(&json, "timestamp", sample->time);
	json_signed(&json, "pid", sample->pid);
	json_signed(&json, "tid", sample->tid);
	if (sample->cpu != NO_CPU)
		json_unsigned(&json, "cpu", sample->cpu);
	json_text(&json, "comm", sample->comm);
	json_open(&json, "callchain", '[');
	if (!sample->frame_count)
		add_frame(&json, &sample->ip);
	for (u32 i = 0; i < sample->frame_count; i++)
		add_frame(&json, &sample->frames[i]);
	json_close(&json, ']');
	for (size_t i = 0; format && i < format->field_count; i++)
		if (!format->fields[i].is_common)
			add_trace_field(&json, format, &format->fields[i], sample->raw);
	json_close(&json, '}');
}

static struct error *format_batch(void *context, struct batch *batch)
{
	const struct json_conversion *conversion = context;

	array_for_each(sample, batch->samples, batch->count)
		add_sample(conversion->profile, sample, &batch->text);
	return NULL;
}

static struct error *write_batch(void *context, struct batch *batch)
{
	struct json_conversion *conversion = context;
	const size_t first_comma = !conversion->samples;

	conversion->samples += batch->count;
	return atomic_file_write(conversion->output, batch->text.data + first_comma,
				 batch->text.size - first_comma);
}

struct error *convert_to_json(struct profile *profile, struct atomic_file *output, u64 *samples)
{
	struct json_conversion conversion = { profile, output };
	struct json_writer json = { &output->text };

	json_open(&json, NULL, '{');
	json_unsigned(&json, "linux-perf-json-version", 1);
	add_headers(&json, profile->recording);
	json_open(&json, "samples", '[');
	TRY(profile_run(profile, &(struct pass){ .needs = NEED_STACKS | NEED_SYMBOLS,
						 .work = format_batch,
						 .finish = write_batch,
						 .context = &conversion }));
	buffer_string(&output->text, "\n]}\n");
	*samples = conversion.samples;
	return NULL;
}
