#include "base/cursor.h"
#include "base/parallel.h"
#include "base/text.h"
#include "support/tracing.h"
#include "support/unit.h"

#define FORMAT_ID 7
#define KERNEL_STRING 0xc0001000
#define KERNEL_FUNCTION 0xc0002000

/* The sample of every test. The host's compiler evaluates the same expressions on it. */
struct record {
	u16 common_type;
	s8 tiny;
	u8 byte;
	s16 half;
	u16 port;
	s32 number;
	u32 mask;
	s64 wide;
	u64 huge;
	u32 words[3];
	char comm[8];
	u32 name, near; /* both lead to `tail` */
	u8 tail[28];
};

static const struct test_kernel kernels[] = {
	{ false, 8, "0xc0001000 : \"Start \"idle\"\\n\"\n" },
	{ true, 8, "0xc0001000 : \"Start \"idle\"\\n\"\n" },
	{ false, 4, "0xc0001000 : \"Start \"idle\"\\n\"\n" },
	{ true, 4, "0xc0001000 : \"Start \"idle\"\\n\"\n" },
};

#define FIELD(declaration, member, is_signed)                           \
	{                                                               \
		declaration, offsetof(struct record, member),           \
			sizeof(((struct record *)0)->member), is_signed \
	}

static const struct {
	const char *declaration;
	size_t offset, size;
	bool is_signed;
} fields[] = {
	FIELD("unsigned short common_type", common_type, false),
	FIELD("s8 tiny", tiny, true),
	FIELD("u8 byte", byte, false),
	FIELD("short half", half, true),
	FIELD("__be16 port", port, false),
	FIELD("int number", number, true),
	FIELD("unsigned int mask", mask, false),
	FIELD("s64 wide", wide, true),
	FIELD("const void * huge", huge, false),
	FIELD("u32 words[WORD_COUNT]", words, false),
	FIELD("char comm[8]", comm, false),
	FIELD("__data_loc char[] name", name, false),
	FIELD("__rel_loc u8[] near", near, false),
};

static struct buffer format_file(const char *print_format)
{
	struct buffer text = { 0 };

	buffer_printf(&text, "name: probe\nID: %d\nformat:\n", FORMAT_ID);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		buffer_printf(&text, "\tfield:%s;\toffset:%zu;\tsize:%zu;\tsigned:%d;\n",
			      fields[i].declaration, fields[i].offset, fields[i].size,
			      fields[i].is_signed);
	buffer_printf(&text, "\nprint fmt: %s\n", print_format);
	return text;
}

static struct tracing_data *parse(struct test_kernel kernel, const char *print_format)
{
	CLEANUP(buffer_free) struct buffer text = format_file(print_format);
	struct tracing_data *data;

	assert_no_error(parse_format_file(kernel, bytes_of(buffer_text(&text)), &data));
	return data;
}

#define STORE(member) \
	store_number((u8 *)&record.member, (u64)record.member, sizeof(record.member), big_endian)

static struct record encoded(struct record record, bool big_endian)
{
	record.name = sizeof(record.tail) << 16 | offsetof(struct record, tail);
	record.near = sizeof(record.tail) << 16;
	STORE(half), STORE(port), STORE(number), STORE(mask), STORE(wide), STORE(huge);
	STORE(words[0]), STORE(words[1]), STORE(words[2]), STORE(name), STORE(near);
	return record;
}

static const char *name_address(void *context UNUSED, u64 address, u64 *start, const char **dso)
{
	*start = KERNEL_FUNCTION;
	*dso = NULL;
	return address - KERNEL_FUNCTION < 0x100 ? "do_idle" : NULL;
}

static void check_on(struct test_kernel kernel, struct record record, const char *print_format,
		     const char *expected)
{
	struct tracing_data *data = parse(kernel, print_format);
	struct kernel_address_symbolizer symbolizer = { name_address, NULL };
	CLEANUP(buffer_free) struct buffer out = { 0 };

	record = encoded(record, kernel.big_endian);
	trace_format_print(tracing_data_format(data, FORMAT_ID),
			   (struct bytes){ (u8 *)&record, sizeof(record) }, &symbolizer, &out);
	if (strcmp(buffer_text(&out), expected))
		fail_msg("%.200s\n gave: %s\n  not: %s", print_format, out.data, expected);
	tracing_data_free(data);
}

static void check(struct record record, const char *print_format, const char *expected)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++)
		check_on(kernels[i], record, print_format, expected);
}

static struct record random_record(u64 *seed)
{
	u64 values[10];

	for (size_t i = 0; i < ARRAY_SIZE(values); i++) {
		s64 bits = (s64)random_next(seed);

		values[i] = (u64)(bits >> random_next(seed) % 64);
	}
	return (struct record){ 0,
				(s8)values[0],
				(u8)values[1],
				(s16)values[2],
				(u16)values[3],
				(s32)values[4],
				(u32)values[5],
				(s64)values[6],
				values[7],
				{ (u32)values[8], (u32)values[9], 3 },
				"worker" };
}

/* The arguments are both a print format and a call of the host's printf. */
#define CHECK_LIKE_C(...)                                          \
	do {                                                       \
		AUTO_FREE char *expected = xasprintf(__VA_ARGS__); \
		check(*REC, #__VA_ARGS__, expected);               \
	} while (0)

TEST(expressions_have_the_values_that_c_gives)
{
	for (u64 round = 0, seed = 1; round < 30; round++) {
		const struct record record = random_record(&seed), *REC = &record;

		CHECK_LIKE_C("%d %d %d", REC->tiny + REC->byte * 3 - REC->half, -REC->port,
			     ~REC->tiny);
		CHECK_LIKE_C("%d %d %u", REC->number / 7, REC->number % -7, REC->mask / 3 % 100);
		CHECK_LIKE_C("%d %u %u", REC->number >> 3, REC->mask >> 3, REC->mask << 9 >> 9);
		CHECK_LIKE_C("%d%d%d", REC->number < 0, REC->tiny >= REC->half,
			     REC->wide <= REC->mask);
		CHECK_LIKE_C("%d%d", !REC->byte || (REC->half > 4 && REC->port != 1),
			     !!(REC->mask & 4) == 1);
		CHECK_LIKE_C("%llu %lld", (unsigned long long)(REC->mask + REC->number),
			     (long long)REC->number * 2);
		CHECK_LIKE_C("%d %d %d", (u8)REC->number, (short)REC->huge,
			     (bool)(REC->mask & 0x100));
		CHECK_LIKE_C("%llx", (long long)(REC->byte & 1 ? REC->tiny : REC->wide) ^
					     (1ULL << 40 | 017));
		CHECK_LIKE_C("%s|%c",
			     REC->half < 0 ? "below"
			     : REC->half   ? REC->comm
					   : "ze"
					     "ro",
			     REC->byte & 1 ? 'y' : '-');
		CHECK_LIKE_C("%u %u %u", (REC)->words[REC->byte % 3], *(REC->words + 1),
			     *&REC->words[2]);
		CHECK_LIKE_C("%d %d", (int)(sizeof(REC->words) / sizeof(u32)),
			     (int)sizeof REC->half);
		CHECK_LIKE_C("%lld %lld", -0x80000000 + 0LL, -2147483648 + 0LL);
		CHECK_LIKE_C("%d", ({
				     int a = REC->half;
				     typeof(a) b = (u8)(REC->tiny);
				     a < b ? a : b;
			     }));
		CHECK_LIKE_C("%x",
			     __builtin_constant_p(REC->port) ? 0 : __builtin_bswap16(REC->port));
	}
}

TEST(conversions_match_printf)
{
	for (u64 round = 0, seed = 2; round < 30; round++) {
		const struct record record = random_record(&seed), *REC = &record;

		CHECK_LIKE_C("[%5d|%-5d|%05d|%+d|% i|%.3d]", REC->tiny, REC->tiny, REC->tiny,
			     REC->half, REC->half, REC->tiny);
		CHECK_LIKE_C("%#x %08x %-6X| %#o %#010x 100%%", REC->mask, REC->mask, REC->port,
			     REC->byte, REC->port);
		CHECK_LIKE_C("%hhd %hu %016llx", (s8)REC->number, (u16)REC->number,
			     (unsigned long long)REC->huge);
		CHECK_LIKE_C("%*d|%-*.*s|%9s|%.2s", REC->tiny / 8, REC->half, REC->byte % 9,
			     REC->tiny % 9, REC->comm, REC->comm, "abc");
	}
}

TEST(a_long_has_the_size_of_the_kernel_not_of_the_recorder)
{
	const char *format = "\"%lx %zu %Lx\", (long)REC->number, sizeof(long), -1UL";

	check_on(kernels[1], (struct record){ .number = -1 }, format,
		 "ffffffffffffffff 8 ffffffffffffffff");
	check_on(kernels[3], (struct record){ .number = -1 }, format, "ffffffff 4 ffffffff");
}

TEST(flags_and_symbols)
{
	const char *flags = "\"%s\", __print_flags(REC->number, \"|\", { 3, \"RW\" }, { 1, \"R\" },"
			    "{ UNRESOLVED, \"?\" }, { 1 << 31, \"TOP\" }, { 0, ((void *)0) })";
	const char *symbols = "\"%-6s.\", __print_symbolic(REC->number, { -2, \"ENOENT\" },"
			      "{ TIMER_SOFTIRQ, \"TIMER\" }, { 0, \"OK\" }, { })";

	check((struct record){ .number = 0 }, flags, "");
	check((struct record){ .number = 3 }, flags, "RW");
	check((struct record){ .number = INT32_MIN + 0x11 }, flags, "R|TOP|0x10");
	check((struct record){ .number = -2 }, symbols, "ENOENT.");
	check((struct record){ .number = 1 }, symbols, "TIMER .");
	check((struct record){ .number = -3 }, symbols, "0xfffffffd.");
}

TEST(arrays_and_strings)
{
	struct record record = { .mask = KERNEL_STRING,
				 .words = { 1, 0x20, 3 },
				 .comm = "full8chr",
				 .tail = "a\033b\n" };

	check(record, "\"%s %s\", REC->comm, __get_str(name)", "full8chr a\\x1bb");
	check(record,
	      "\"%s %s\", __print_hex(__get_rel_dynamic_array(near), 3), "
	      "__print_hex_str(REC->comm, 99)",
	      "61 1b 62 66756c6c38636872");
	check(record,
	      "\"%s %u\", __print_array(REC->words, 2, sizeof(u32)), __get_dynamic_array_len(name)",
	      "{0x1,0x20} 28");
	check(record, "\"%u %u\", ((u32 *)REC->words)[1], REC->words[3]", "32 0");
	check(record, "\"%s, %s\", REC->mask, REC->mask + 1", "Start \"idle\", c0001001");
	check(record, "\"[%.*s]\", REC->byte, REC->byte ? __get_str(name) : ((void *)0)", "[]");
}

TEST(bitmaps_are_arrays_of_longs)
{
	for (size_t i = 0; i < ARRAY_SIZE(kernels); i++) {
		struct record record = { 0 };

		store_number(record.tail, 0x10f, kernels[i].long_size, kernels[i].big_endian);
		check_on(kernels[i], record,
			 "\"%s %*pb %*pbl\", __get_cpumask(name), 36, __get_str(name), 3, "
			 "__get_str(name)",
			 "0-3,8 0,0000010f 0-2");
	}
}

static void check_pointee(const char *conversion, struct record record, const char *expected)
{
	AUTO_FREE char *format = xasprintf("\"%s\", __get_dynamic_array(name)", conversion);

	check(record, format, expected);
}

TEST(pointer_extensions)
{
	struct record counting = { .tail = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14,
					     15 } };

	check((struct record){ .mask = KERNEL_FUNCTION + 0x1c },
	      "\"%ps %pS %ps %p %p\", REC->mask, (void *)REC->mask, 0x10, REC->mask, 0",
	      "do_idle do_idle+0x1c 0x10 0xc000201c (nil)");
	check_pointee("%pI4", counting, "0.1.2.3");
	check_pointee("%pi4l", counting, "003.002.001.000");
	check_pointee("%pI6", counting, "0001:0203:0405:0607:0809:0a0b:0c0d:0e0f");
	check_pointee("%pM", counting, "00:01:02:03:04:05");
	check_pointee("%pmR", counting, "050403020100");
	check_pointee("%pU", counting, "00010203-0405-0607-0809-0a0b0c0d0e0f");
	check_pointee("%pUL", counting, "03020100-0504-0706-0809-0A0B0C0D0E0F");
	check_pointee("%3phC", counting, "00:01:02");
	check_pointee("%pI6c", (struct record){ 0 }, "::");
	check_pointee("%pI6c", (struct record){ .tail = { 0xfe, 0x80, [5] = 1, [15] = 2 } },
		      "fe80:0:1::2");
	check_pointee("%pI6c", (struct record){ .tail = { [10] = 0xff, 0xff, 10, 0, 0, 1 } },
		      "::ffff:10.0.0.1");
}

TEST(socket_addresses)
{
	const char *format = "\"%pISpc\", __get_sockaddr(name)";

	check_on(kernels[0], (struct record){ .tail = { 2, 0, 0, 80, 192, 0, 2, 1 } }, format,
		 "192.0.2.1:80");
	check_on(kernels[1], (struct record){ .tail = { 0, 10, 1, 187, [23] = 1 } }, format,
		 "[::1]:443");
	check((struct record){ 0 }, format, "(einval)");
}

TEST(format_strings_as_the_kernel_writes_them)
{
	struct record record = { .byte = 5, .comm = "sh" };

	check(record, "\"comm=\\\"%s\\\"\", REC->comm", "comm=\"sh\"");
	check(record, "\"comm=\"%s\", n=%d\", REC->comm, REC->byte", "comm=\"sh\", n=5");
	check(record, "\"a\tb\n\033%d\n\", REC->byte", "a b \\x1b5");
	check(record, "\"%d age=%lu\", REC->byte, jiffies - REC->byte", "5 age=?");
	check(record, "\"%d %d\", REC->byte / REC->tiny, REC->byte % 0", "0 0");
}

#define EACH_FIELD                                                                           \
	"tiny=-1 byte=5 half=0 port=0 number=0 mask=0 wide=0 huge=0x10 words={0x1,0x0,0x0} " \
	"comm=sh name= near={0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,"       \
	"0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0,0x0}"

TEST(what_cannot_be_compiled_shows_each_field)
{
	static const char *const formats[] = { "",
					       "\"%d\"",
					       "\"%d\", REC->absent",
					       "\"%d\", (1",
					       "\"%n\", 1",
					       "\"%s\", decode(REC->byte)",
					       "\"%d\", 1, 2",
					       "\"100%\"" };
	static const char *const repeated[] = { "(", "-", "REC->byte + ", "1 ? 1 : ", "({" };
	struct record record = { .tiny = -1, .byte = 5, .huge = 16, .words = { 1 }, .comm = "sh" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++)
		check(record, formats[i], EACH_FIELD);
	for (size_t i = 0; i < ARRAY_SIZE(repeated); i++) {
		CLEANUP(buffer_free) struct buffer deep = { 0 };

		buffer_string(&deep, "\"%d\", ");
		for (int depth = 0; depth < 10000; depth++)
			buffer_string(&deep, repeated[i]);
		buffer_char(&deep, '1');
		check_on(kernels[0], record, buffer_text(&deep), EACH_FIELD);
	}
}

TEST(fields_are_described_and_read_within_the_sample)
{
	struct tracing_data *data = parse(kernels[1], "\"\"");
	const struct trace_format *format = tracing_data_format(data, FORMAT_ID);
	const struct trace_field *half = trace_format_field(format, "half");
	const struct trace_field *name = trace_format_field(format, "name");
	struct record record = encoded((struct record){ .half = -2, .tail = "eth0" }, true);
	struct bytes raw = { (u8 *)&record, sizeof(record) }, cut = { raw.data, half->offset + 1 };

	assert_null(tracing_data_format(data, FORMAT_ID + 1));
	assert_null(trace_format_field(format, "absent"));
	assert_string_equal(format->system, "test");
	assert_string_equal(format->name, "probe");
	assert_true(format->fields[0].is_common && name->is_string && name->is_dynamic);
	assert_string_equal(trace_format_field(format, "comm")->type, "char[8]");
	assert_int_equal(trace_format_field(format, "words")->element_size, 4);
	assert_int_equal(trace_field_number(format, half, raw), -2);
	assert_int_equal(trace_field_bytes(format, name, raw).size, 4);
	assert_int_equal(trace_field_number(format, half, cut), 0);
	cut.size = offsetof(struct record, tail) + 2;
	assert_int_equal(trace_field_bytes(format, name, cut).size, 0);
	tracing_data_free(data);
}

TEST(damaged_sections_are_refused_with_the_cause)
{
	CLEANUP(buffer_free)
	struct buffer section = tracing_section(kernels[0], bytes_of("name: a\nID: 1\n"));
	struct tracing_data *data;

	for (size_t size = 0; size < section.size; size++)
		assert_error_mentions(
			tracing_data_parse((struct bytes){ (u8 *)section.data, size }, &data),
			size < 10 ? "magic number" : "ends inside");
	assert_error_mentions(parse_format_file(kernels[0], bytes_of("name: a\n"), &data),
			      "lacks its ID");
	assert_error_mentions(
		parse_format_file(kernels[0], bytes_of("ID: 1\nfield:int a; size:4;"), &data),
		"line 2: a field lacks its offset");
}

struct race {
	const struct trace_format *format;
	struct buffer out[16];
};

static void print_index(void *context, size_t index, unsigned worker UNUSED)
{
	struct race *race = context;
	struct record record = { .byte = (u8)index };

	trace_format_print(race->format, (struct bytes){ (u8 *)&record, sizeof(record) }, NULL,
			   &race->out[index]);
}

TEST(threads_share_a_format_from_its_first_use)
{
	struct tracing_data *data = parse(kernels[0], "\"%c\", 'a' + REC->byte");
	struct race race = { tracing_data_format(data, FORMAT_ID) };

	parallel_for(4, ARRAY_SIZE(race.out), print_index, &race);
	for (size_t i = 0; i < ARRAY_SIZE(race.out); i++) {
		assert_string_equal(buffer_text(&race.out[i]), ((char[]){ (char)('a' + i), '\0' }));
		buffer_free(&race.out[i]);
	}
	tracing_data_free(data);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(expressions_have_the_values_that_c_gives),
		cmocka_unit_test(conversions_match_printf),
		cmocka_unit_test(a_long_has_the_size_of_the_kernel_not_of_the_recorder),
		cmocka_unit_test(flags_and_symbols),
		cmocka_unit_test(arrays_and_strings),
		cmocka_unit_test(bitmaps_are_arrays_of_longs),
		cmocka_unit_test(pointer_extensions),
		cmocka_unit_test(socket_addresses),
		cmocka_unit_test(format_strings_as_the_kernel_writes_them),
		cmocka_unit_test(what_cannot_be_compiled_shows_each_field),
		cmocka_unit_test(fields_are_described_and_read_within_the_sample),
		cmocka_unit_test(damaged_sections_are_refused_with_the_cause),
		cmocka_unit_test(threads_share_a_format_from_its_first_use),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
