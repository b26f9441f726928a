/*
 * Prints seeded random samples of each format file with afar and with libtraceevent.
 *   usage: compare_tracepoints little|big LONG_SIZE FORMAT_FILE...
 * Gives one line a file: "same", "differs" or "refused" (by libtraceevent), and an example.
 */
#include <event-parse.h>
#include <stdio.h>

#include "base/cursor.h"
#include "base/file.h"
#include "support/tracing.h"
#include "support/unit.h"

#define SAMPLES 50
#define SAMPLE_SIZE (16 * KIB)
#define DYNAMIC_START (8 * KIB)
#define DYNAMIC_SIZE 128

static void fill_array(const struct trace_field *field, u8 *at, size_t size, u64 *seed)
{
	for (size_t i = 0; i < size; i++)
		at[i] = (u8)('a' + random_next(seed) % 26);
	if (size)
		at[field->is_string ? random_next(seed) % size : size - 1] = '\0';
}

/* No value is negative: libtraceevent takes every field as unsigned, which C does not. */
static u64 random_value(const struct trace_field *field, u64 *seed)
{
	bool may_be_length = strstr(field->name, "len") || strstr(field->name, "size") ||
			     strstr(field->name, "num") || strstr(field->name, "count");
	u64 bits = may_be_length ? 3 : 1 + random_next(seed) % (8 * MIN(field->size, 8) - 1);

	return random_next(seed) >> (64 - bits);
}

static void fill_sample(const struct trace_format *format, u8 *raw, u64 *seed)
{
	u32 next = DYNAMIC_START;

	memset(raw, 0, SAMPLE_SIZE);
	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];

		if ((u64)field->offset + field->size > DYNAMIC_START || next == SAMPLE_SIZE)
			continue;

		u8 *at = raw + field->offset;

		if (field->is_dynamic) {
			u32 base = field->is_relative ? field->offset + field->size : 0;

			store_u32(at, DYNAMIC_SIZE << 16 | (next - base), format->big_endian);
			fill_array(field, raw + next, DYNAMIC_SIZE, seed);
			next += DYNAMIC_SIZE;
		} else if (field->element_size || field->size > 8) {
			fill_array(field, at, field->size, seed);
		} else {
			store_number(at, random_value(field, seed), field->size,
				     format->big_endian);
		}
	}
}

static void compare_samples(const char *path, const struct trace_format *format,
			    struct tep_event *event)
{
	static u8 raw[SAMPLE_SIZE];
	CLEANUP(buffer_free) struct buffer ours = { 0 };
	bool refused = !event || event->flags & TEP_EVENT_FL_FAILED, same = true;
	struct tep_record record = { .data = raw, .size = SAMPLE_SIZE };
	struct trace_seq theirs;
	u64 seed = 1;

	trace_seq_init(&theirs);
	for (int i = 0; i < SAMPLES && same; i++) {
		fill_sample(format, raw, &seed);
		store_u16(raw, (u16)format->id, format->big_endian);
		ours.size = 0;
		trace_format_print(format, (struct bytes){ raw, SAMPLE_SIZE }, NULL, &ours);
		if (refused)
			break;
		trace_seq_reset(&theirs);
		tep_print_event(event->tep, &theirs, &record, "%s", TEP_PRINT_INFO);
		trace_seq_terminate(&theirs);
		same = !strcmp(buffer_text(&ours), theirs.buffer);
	}
	printf("%s\t%s\t%s\t%s\n",
	       refused ? "refused"
	       : same  ? "same"
		       : "differs",
	       path, buffer_text(&ours), same ? "" : theirs.buffer);
	trace_seq_destroy(&theirs);
}

static void compare_file(const char *path, struct test_kernel kernel)
{
	struct file_content file;
	struct tep_handle *oracle = tep_alloc();
	struct tep_event *event = NULL;

	assert_no_error(file_read(path, MIB, &file));

	const char *text = (const char *)file.bytes.data;
	u64 id = strtoull(strstr(text, "ID:") + strlen("ID:"), NULL, 10);
	struct tracing_data *data;

	assert_no_error(parse_format_file(kernel, file.bytes, &data));
	tep_set_file_bigendian(oracle, kernel.big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(oracle, kernel.long_size);
	tep_parse_format(oracle, &event, text, file.bytes.size, "test");
	compare_samples(path, tracing_data_format(data, id), event);
	tep_free(oracle);
	tracing_data_free(data);
	file_release(&file);
}

int main(int count, char **arguments)
{
	if (count < 4) {
		fputs("usage: compare_tracepoints little|big LONG_SIZE FORMAT_FILE...\n", stderr);
		return 2;
	}

	struct test_kernel kernel = { !strcmp(arguments[1], "big"),
				      arguments[2][0] == '4' ? 4 : 8 };

	tep_set_loglevel(TEP_LOG_NONE);
	for (int i = 3; i < count; i++)
		compare_file(arguments[i], kernel);
	return 0;
}
