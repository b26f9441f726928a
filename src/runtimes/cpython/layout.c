#include "runtimes/cpython/layout.h"

#include "base/text.h"
#include "runtimes/process_memory.h"

#define RUNTIME_SECTION ".PyRuntime"
#define ABI_LETTERS "dmtu"
#define PUBLISHED_VERSION_AT 8
#define FIRST_PUBLISHING_MINOR 13
#define FINAL_RELEASE 0xf0
#define LARGEST_OFFSET (16 * MIB)

bool python_is_whole_file(const char *path)
{
	const char *name = path_base_name(path);
	const bool is_library = starts_with(name, "lib");
	const char *stem = name + (is_library ? strlen("lib") : 0);

	if (!starts_with(stem, "python"))
		return false;

	const char *version = stem + strlen("python");
	const char *rest = version + strspn(version, "0123456789.");

	if (rest > version && rest[-1] == '.')
		rest--;
	if (rest > version)
		rest += strspn(rest, ABI_LETTERS);
	return is_library ? starts_with(rest, ".so") : !*rest || !strcmp(rest, " (deleted)");
}

/* The symbol finds those that are too old, so that the user can be told. */
bool python_is_in_file(const struct elf_file *elf, const char *path)
{
	return elf_find_section(elf, RUNTIME_SECTION) ||
	       (python_is_whole_file(path) && runtime_file_symbol(elf, "Py_Initialize", NULL));
}

static u64 word_at(const struct elf_file *elf, u64 address)
{
	struct cursor word = cursor_over(elf_bytes_at(elf, address), elf->big_endian);

	return cursor_u64(&word);
}

static u32 minor_of(u64 version)
{
	return version >> 24 == 3 ? version >> 16 & 0xff : 0;
}

/* As PY_VERSION_HEX; 0 if nothing tells. */
static u64 find_version(const struct elf_file *elf, u64 runtime)
{
	u64 symbol = runtime_file_symbol(elf, "Py_Version", NULL);
	u64 published = word_at(elf, runtime + PUBLISHED_VERSION_AT);

	if (symbol)
		return word_at(elf, symbol);
	if (minor_of(published) >= FIRST_PUBLISHING_MINOR)
		return published;
	/* That function is new in 3.10, and Py_Version in 3.11. */
	return runtime_file_symbol(elf, "Py_NewRef", NULL) ? 0x030a0000 | FINAL_RELEASE : 0;
}

static struct field_window window_over(const struct python_layout *layout,
				       const enum python_field *fields, size_t count)
{
	u32 start = UINT32_MAX, end = 0;

	array_for_each(field, fields, count) {
		start = MIN(start, layout->at[*field] / 8 * 8);
		end = MAX(end, ROUND_UP(layout->at[*field] + (*field == FRAME_OWNER ? 1 : 8), 8));
	}
	return (struct field_window){ start, end - start };
}

struct field_window python_frame_window(const struct python_layout *layout)
{
	static const enum python_field fields[] = { FRAME_PREVIOUS, FRAME_CODE, FRAME_INSTRUCTION,
						    FRAME_OWNER };

	return window_over(layout, fields, ARRAY_SIZE(fields) - (layout->minor == 10));
}

struct field_window python_code_window(const struct python_layout *layout)
{
	static const enum python_field fields[] = { CODE_FIRST_LINE, CODE_FILE, CODE_NAME,
						    CODE_FULL_NAME, CODE_LINES };

	return window_over(layout, fields, ARRAY_SIZE(fields));
}

/* False unless the offsets are within bounds. */
static bool fill_layout(const struct elf_file *elf, const struct known_python *known,
			struct python_build *build)
{
	struct python_layout *layout = &build->layout;

	layout->minor = known->minor;
	for (enum python_field field = 0; field < PYTHON_FIELD_COUNT; field++) {
		u64 value = known->published_at[field]
				    ? word_at(elf, build->runtime + known->published_at[field])
				    : known->fixed[field];

		if (value > LARGEST_OFFSET)
			return false;
		layout->at[field] = (u32)value;
	}
	return layout->at[RUNTIME_INTERPRETERS] &&
	       layout->at[BYTES_DATA] == layout->at[BYTES_SIZE] + BYTES_SIZE_TO_DATA &&
	       layout->at[STRING_STATE] == layout->at[STRING_LENGTH] + STRING_LENGTH_TO_STATE &&
	       python_frame_window(layout).size <= LARGEST_WINDOW &&
	       python_code_window(layout).size <= LARGEST_WINDOW;
}

struct error *python_build_read(const struct elf_file *elf, struct python_build *build)
{
	const struct elf_section *section = elf_find_section(elf, RUNTIME_SECTION);
	const struct known_python *known = known_pythons;
	u64 eval_size = 0;

	*build = (struct python_build){ 0 };
	build->runtime = section ? section->address : runtime_file_symbol(elf, "_PyRuntime", NULL);

	u64 version = build->runtime ? find_version(elf, build->runtime) : 0;

	if (!minor_of(version))
		return error_new("it is older than 3.10, or its version is hidden");
	while (known->minor && known->minor != minor_of(version))
		known++;
	if (!known->minor)
		return error_new("version 3.%" PRIu32 " is unknown", minor_of(version));
	if ((version & FINAL_RELEASE) != FINAL_RELEASE)
		return error_new("it is a preview of 3.%" PRIu32, known->minor);
	if (!fill_layout(elf, known, build))
		return error_new("its description of its structures is malformed");
	if (build->layout.at[FREE_THREADED])
		return error_new("it is a free-threaded build");
	build->eval_start = runtime_file_symbol(elf, "_PyEval_EvalFrameDefault", &eval_size);
	build->eval_end = build->eval_start + eval_size;
	return NULL;
}
