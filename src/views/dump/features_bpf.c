/* The features that list the BPF programs which were loaded, and their type information. */
#include "views/dump/features.h"

/* Offsets in the kernel's struct bpf_prog_info. Its pointers are stored as offsets in `arrays`. */
enum {
	INFO_ID = 4,
	INFO_NAME = 64,
	INFO_FUNCTION_COUNT = 104,
	INFO_ADDRESSES = 112,
	INFO_SIZES = 120,
	INFO_BTF_ID = 128,
	INFO_FUNCTION_INFO_SIZE = 132,
	INFO_FUNCTION_INFOS = 136,
	INFO_TAG_COUNT = 180,
	INFO_TAGS = 184,
	INFO_SIZE_WITH_TAGS = 192,
};

#define PROGRAM_NAME_SIZE 16

struct bpf_program {
	struct bytes info, arrays;
	bool big_endian;
};

static u32 info_u32(const struct bpf_program *program, size_t offset)
{
	return load_u32(program->info.data + offset, program->big_endian);
}

static struct cursor info_array(const struct bpf_program *program, size_t offset)
{
	struct cursor array = cursor_over(program->arrays, program->big_endian);

	cursor_seek(&array, load_u64(program->info.data + offset, program->big_endian));
	return array;
}

/* Failed if there is none. */
static struct cursor find_btf(const struct recording *recording, u32 id)
{
	struct cursor in = cursor_over(recording->features[FEATURE_BPF_BTF], recording->big_endian);

	for (u32 count = cursor_u32(&in); count && !in.failed; count--) {
		u32 listed_id = cursor_u32(&in);
		struct cursor btf = cursor_part(&in, cursor_u32(&in));

		if (listed_id == id)
			return btf;
	}
	cursor_fail(&in);
	return in;
}

static void skip_btf_type(struct cursor *types)
{
	/* By kind: the bytes that follow a type once, and for each of its members. */
	static const struct {
		u8 once, each;
	} tails[32] = { [1] = { 4, 0 },  [3] = { 12, 0 }, [4] = { 0, 12 }, [5] = { 0, 12 },
			[6] = { 0, 8 },  [13] = { 0, 8 }, [14] = { 4, 0 }, [15] = { 0, 12 },
			[17] = { 4, 0 }, [19] = { 0, 12 } };

	cursor_skip(types, 4);

	u32 info = cursor_u32(types), kind = info >> 24 & 31, members = info & 0xffff;

	cursor_skip(types, 4 + tails[kind].once + (u64)members * tails[kind].each);
}

/* The name of each type, by id from 1. */
static string_list read_btf_names(struct cursor btf)
{
	string_list names = { 0 };

	cursor_skip(&btf, 4); /* magic, version and flags */

	u64 header_size = cursor_u32(&btf), types_at = cursor_u32(&btf);
	u64 types_size = cursor_u32(&btf), strings_at = cursor_u32(&btf);

	cursor_seek(&btf, header_size + types_at);
	for (struct cursor types = cursor_part(&btf, types_size); cursor_left(&types);
	     skip_btf_type(&types)) {
		struct cursor type = types, strings = btf;

		cursor_seek(&strings, header_size + strings_at + cursor_u32(&type));
		vec_push(&names, cursor_string(&strings));
	}
	return names;
}

static void print_function_name(const struct bpf_program *program, const string_list *btf_names,
				u32 index, struct buffer *out)
{
	const char *short_name = (const char *)program->info.data + INFO_NAME;
	struct cursor infos = info_array(program, INFO_FUNCTION_INFOS);

	cursor_skip(&infos, (u64)index * info_u32(program, INFO_FUNCTION_INFO_SIZE) + 4);

	u32 type = cursor_u32(&infos);

	if (type && type <= btf_names->count) {
		buffer_char(out, '_');
		buffer_name(out, btf_names->items[type - 1], 0);
	} else if (info_u32(program, INFO_FUNCTION_COUNT) > 1) {
		buffer_string(out, "_F");
	} else if (*short_name) {
		buffer_char(out, '_');
		buffer_untrusted(out, short_name, strnlen(short_name, PROGRAM_NAME_SIZE));
	}
}

/* False if its arrays are too short. */
static bool print_functions(const struct recording *recording, const struct bpf_program *program,
			    struct buffer *out)
{
	const u32 count = info_u32(program, INFO_FUNCTION_COUNT);
	struct cursor addresses = info_array(program, INFO_ADDRESSES);
	struct cursor sizes = info_array(program, INFO_SIZES),
		      tags = info_array(program, INFO_TAGS);
	AUTO_FREE string_list btf_names =
		read_btf_names(find_btf(recording, info_u32(program, INFO_BTF_ID)));

	/* A tag is shown byte by byte. */
	tags.big_endian = true;
	buffer_string(out, count == 1 ? " " : "\n");
	for (u32 i = 0; i < count && !tags.failed; i++) {
		if (count > 1)
			buffer_printf(out, "# \tsub_prog %u: ", i);
		buffer_printf(out, "bpf_prog_%016" PRIx64, cursor_u64(&tags));
		print_function_name(program, &btf_names, i, out);
		buffer_printf(out, " addr 0x%" PRIx64 " size %u\n", cursor_u64(&addresses),
			      cursor_u32(&sizes));
	}
	return !addresses.failed && !sizes.failed && !tags.failed;
}

void print_bpf_programs(const struct recording *recording, struct cursor *in, struct buffer *out)
{
	u32 count = cursor_u32(in);

	if (!count)
		buffer_string(out, "# bpf_prog_info empty\n");
	for (; count && !in->failed; count--) {
		struct bpf_program program = { .big_endian = in->big_endian };
		u32 info_size = cursor_u32(in), arrays_size = cursor_u32(in);

		cursor_skip(in, 8); /* which arrays are there */
		program.info = cursor_bytes(in, info_size);
		program.arrays = cursor_bytes(in, arrays_size);
		if (program.info.size < INFO_ID + sizeof(u32)) {
			cursor_fail(in);
			return;
		}
		buffer_printf(out, "# bpf_prog_info %u:", info_u32(&program, INFO_ID));
		if (program.info.size < INFO_SIZE_WITH_TAGS || !info_u32(&program, INFO_TAG_COUNT))
			buffer_char(out, '\n');
		else if (!print_functions(recording, &program, out))
			cursor_fail(in);
	}
}

void print_btf(struct cursor *in, struct buffer *out)
{
	u32 count = cursor_u32(in);

	if (!count)
		buffer_string(out, "# btf info empty\n");
	for (; count && !in->failed; count--) {
		buffer_printf(out, "# btf info of id %u\n", cursor_u32(in));
		cursor_skip(in, cursor_u32(in));
	}
}
