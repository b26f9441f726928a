/* What the writer writes, the reader reads: as a file and as a pipe, in both byte orders. */
#include <sys/mman.h>
#include <unistd.h>

#include "perfdata/opening.h"
#include "perfdata/rewrite.h"
#include "perfdata/writer.h"
#include "support/unit.h"

#define SAMPLES 3000
#define LARGE_FILE 130000 /* more than two pieces */
#define FIELDS                                                                               \
	(SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TIME | SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | \
	 SAMPLE_STACK_USER | SAMPLE_WEIGHT)

static u64 ids[] = { 11, 22 };

static struct event event_with(unsigned index, const char *name, bool big_endian)
{
	struct event event = { index,
			       name,
			       { .size = 128,
				 .sample_type = FIELDS,
				 .sample_regs_user = 3,
				 .flags = ATTR_SAMPLE_ID_ALL },
			       .big_endian = big_endian,
			       .ids = { &ids[index], 1 },
			       .group_size = index ? 1 : 2,
			       .group_name = "both" };

	event.layout = attr_layout(&event.attr);
	return event;
}

/* One kernel frame, two registers, 64 bytes of stack of which `valid` count, and a weight. */
static struct record encode_sample(struct encoder *out, u64 time, u64 valid)
{
	const u64 words[] = { ids[time % 2], 0x1000,           time, 2, CHAIN_KERNEL,
			      0x1000,        REGISTERS_64_BIT, 1,    2, 64 };

	out->out.size = 0;
	encode_record_start(out, RECORD_SAMPLE, CPU_MODE_KERNEL);
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		encode_u64(out, words[i]);
	buffer_repeat(&out->out, 's', 64);
	encode_u64(out, valid);
	encode_u64(out, 77);
	encode_record_end(out, 0);
	return (struct record){ .bytes = (u8 *)out->out.data, .size = (u32)out->out.size };
}

static void write_recording(struct writer_options options, bool finishes)
{
	CLEANUP(encoder_free) struct encoder out = { .big_endian = options.big_endian };
	struct event first = event_with(0, "first", options.big_endian);
	struct event second = event_with(1, "second", options.big_endian);
	AUTO_FREE u8 *large = xcalloc(LARGE_FILE, 1);
	struct writer *writer;

	options.events = (struct event *[]){ &first, &second };
	options.event_count = 2;
	assert_no_error(writer_new(&options, &writer));
	encode_feature_string(&out, "board");
	writer_set_feature(writer, FEATURE_HOSTNAME, encoder_bytes(&out));
	out.out.size = 0;
	large[LARGE_FILE - 1] = 9;
	encode_attachment(&out, &(struct attachment){ ATTACHMENT_FILE, 5, .name = "/bin/x",
						      .content = { large, LARGE_FILE } });
	writer_set_feature(writer, FEATURE_AFAR, encoder_bytes(&out));
	assert_no_error(writer_start(writer));
	for (u64 time = 1; time <= SAMPLES; time++) {
		encode_sample(&out, time, 64);
		writer_add(writer, encoder_bytes(&out));
	}
	assert_no_error(finishes ? writer_finish(writer) : writer_flush(writer));
	writer_free(writer);
}

static void check_recording(struct recording *recording)
{
	const struct attachment *file =
		attachments_find(&recording->attachments, ATTACHMENT_FILE, NULL);
	struct record record;
	struct record_run run = { &record, 1, SIZE_MAX };
	u64 samples = 0;

	assert_string_equal(recording->host_name, "board");
	assert_string_equal(recording->events.items[1]->name, "second");
	assert_string_equal(recording->events.items[1]->leader->group_name, "both");
	assert_int_equal(file->content.size, LARGE_FILE);
	assert_int_equal(file->content.data[LARGE_FILE - 1], 9);
	while (assert_no_error(recording_read(recording, &run)), run.count) {
		if (record.type != RECORD_SAMPLE)
			continue;
		assert_int_equal(record.time, ++samples);
		assert_int_equal(record.event, samples % 2);
	}
	assert_int_equal(samples, SAMPLES);
}

TEST(every_form_reads_back)
{
	for (unsigned form = 0; form < 16; form++) {
		bool is_stream = form & 1, big_endian = form & 2, compresses = form & 4,
		     finishes = form & 8;
		int fd = memfd_create("recording", 0);
		struct recording *recording;

		write_recording((struct writer_options){ { fd, "recording", is_stream },
							 big_endian,
							 compresses },
				finishes);
		assert_no_error(recording_open_fd(fd, "recording", NULL, &recording));
		assert_int_equal(recording->is_incomplete, !finishes && !is_stream);
		check_recording(recording);
		recording_close(recording);
	}
}

static struct sample_fields decoded(const struct encoder *encoder, const struct event *event)
{
	struct record record = { .bytes = (u8 *)encoder->out.data, .size = (u32)encoder->out.size };
	struct sample_fields fields;

	assert_int_equal(load_u16(record.bytes + 6, event->big_endian), record.size);
	assert_true(sample_decode(&record, event, &fields));
	assert_int_equal(fields.weight, 77);
	return fields;
}

TEST(trimming_keeps_the_valid_bytes_and_later_fields)
{
	struct event event = event_with(0, "first", true);

	for (u64 valid = 0; valid <= 64; valid++) {
		CLEANUP(encoder_free)
		struct encoder whole = { .big_endian = true }, trimmed = whole;
		struct record record = encode_sample(&whole, 2, valid);
		struct sample_fields fields = decoded(&whole, &event);

		encode_trimmed_sample(&trimmed, &record, &fields, (struct chain_tail){ 0 });
		fields = decoded(&trimmed, &event);
		assert_int_equal(fields.stack.size, valid);
		assert_int_equal(fields.stack_capacity, ROUND_UP(valid, 8));
	}
}

TEST(an_unwound_chain_keeps_its_end_and_fits_its_record)
{
	static const u64 addresses[9000] = { 0x2000, 0x3000 };
	const struct unwound_chain chains[] = { { addresses, 2, CHAIN_END_ROOT },
						{ addresses, 2, CHAIN_END_COPY_EXHAUSTED },
						{ addresses, ARRAY_SIZE(addresses),
						  CHAIN_END_ROOT } };
	struct event event = event_with(0, "first", true);

	for (unsigned end = 0; end < ARRAY_SIZE(chains); end++) {
		CLEANUP(encoder_free)
		struct encoder whole = { .big_endian = true }, unwound = whole;
		struct record record = encode_sample(&whole, 2, 64);
		struct sample_fields fields = decoded(&whole, &event);

		encode_unwound_sample(&unwound, &record, &fields, chains[end]);
		fields = decoded(&unwound, &event);
		assert_int_equal(unwound_chain_end(&fields, true), end);
		assert_int_equal(load_u64(fields.chain + 16, true), CHAIN_USER);
		assert_int_equal(load_u64(fields.chain + 32, true), 0x3000);
		assert_null(fields.user_registers.values);
		assert_int_equal(fields.stack_capacity, 0);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_form_reads_back),
		cmocka_unit_test(trimming_keeps_the_valid_bytes_and_later_fields),
		cmocka_unit_test(an_unwound_chain_keeps_its_end_and_fits_its_record),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
