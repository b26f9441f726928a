#include "probe/points/markers.h"

#include <ctype.h>

#include "base/text.h"
#include "base/wildcard.h"
#include "probe/points/fetch.h"
#include "probe/symbols.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3
#define NOTE_ALIGNMENT 4

/* On ARM an operand has blanks of its own, inside brackets. */
static void split_operands(const char *at, struct arena *arena, struct marker *marker)
{
	while (*(at += strspn(at, " ")) && marker->operand_count < MOST_MARKER_OPERANDS) {
		size_t length = strcspn(at, " [");

		if (at[length] == '[') {
			length += strcspn(at + length, "]");
			length += strcspn(at + length, " ");
		}
		marker->operands[marker->operand_count++] = arena_text(arena, at, length);
		at += length;
	}
}

static const struct marker *parse_marker(struct probe_target *target, struct cursor *note)
{
	const struct elf_file *image = target->binary->image;
	const struct elf_section *base = elf_find_section(image, ".stapsdt.base");
	struct marker *marker = ARENA_NEW(&target->arena, struct marker);
	unsigned size = elf_word_size(image);
	u64 address = cursor_uint(note, size), linked_base = cursor_uint(note, size);
	u64 semaphore = cursor_uint(note, size);
	/* Prelinking moves the sections, but not what the notes say. */
	u64 shift = base ? base->address - linked_base : 0;

	marker->address = address + shift;
	marker->semaphore = semaphore ? semaphore + shift : 0;
	marker->provider = cursor_string(note);
	marker->name = cursor_string(note);
	split_operands(cursor_string(note), &target->arena, marker);
	return marker;
}

struct error *read_markers(struct probe_target *target, marker_list *markers)
{
	if (target->kind != TARGET_PROGRAM)
		return error_new("only programs and libraries have SDT markers; give one with -x");

	const struct elf_file *image = target->binary->image;
	const struct elf_section *section = elf_find_section(image, ".note.stapsdt");
	struct bytes bytes;

	TRY(elf_section_bytes(image, section, &bytes));
	for (struct cursor notes = cursor_over(bytes, image->big_endian); cursor_left(&notes);) {
		u64 start = section->offset + cursor_offset(&notes);
		u64 owner_size = cursor_u32(&notes), size = cursor_u32(&notes),
		    type = cursor_u32(&notes);
		struct cursor owner = cursor_part(&notes, ROUND_UP(owner_size, NOTE_ALIGNMENT));
		struct cursor note = cursor_part(&notes, ROUND_UP(size, NOTE_ALIGNMENT));

		if (type == NOTE_TYPE && !strcmp(cursor_string(&owner), NOTE_OWNER))
			vec_push(markers, parse_marker(target, &note));
		if (note.failed)
			return error_at(image->path, start, "an SDT marker is cut short");
	}
	return NULL;
}

struct error *find_marker_sites(struct probe_target *target, const struct probe_point *point,
				site_list *sites)
{
	AUTO_FREE marker_list markers = { 0 };
	struct error *error = read_markers(target, &markers);

	vec_for_each(each, &markers) {
		const struct marker *marker = *each;

		if (wildcard_matches(point->function, marker->name) &&
		    (!point->file || wildcard_matches(point->file, marker->provider)))
			vec_push(sites, (struct probe_site){ marker->address, UNKNOWN_VIEW,
							     .marker = marker });
	}
	if (!error && !sites->count)
		return error_new("%s has no such marker; -F '%%*' lists those that it has",
				 target->file);
	return error;
}

static bool parse_register(const struct arch *arch, const char *text, size_t length,
			   struct fetch *fetch)
{
	AUTO_FREE char *name = xasprintf("%s%.*s", isdigit((u8)*text) ? "r" : "",
					 (int)length - (*text == '%'), text + (*text == '%'));
	const char *known = arch->register_alias ? arch->register_alias(name) : name;

	fetch->base = FROM_REGISTER;
	for (fetch->register_index = 0; fetch->register_index < arch->register_count;
	     fetch->register_index++) {
		const char *listed = arch->register_names[fetch->register_index];

		if (listed && !strcasecmp(listed, known))
			return true;
	}
	return false;
}

/* All `length` characters, where none at all are 0. */
static bool parse_number(const char *text, size_t length, s64 *number)
{
	char *end = (char *)text;

	*number = length ? strtoll(text, &end, 0) : 0;
	return end == text + length;
}

/* SYMBOL, SYMBOL+N or N+SYMBOL, as x86-64 writes them before (%rip). */
static bool parse_symbol(const struct probe_target *target, const char *text, size_t length,
			 struct fetch *fetch)
{
	size_t left = MIN(strcspn(text, "+"), length), right = length - MIN(left + 1, length);
	bool starts_with_number = isdigit((u8)*text);
	AUTO_FREE char *name =
		starts_with_number ? xstrndup(text + length - right, right) : xstrndup(text, left);
	const struct symbol_entry *symbol = probe_symbol_named(target, name);

	if (!symbol ||
	    !(starts_with_number ? parse_number(text, left, &fetch->addend)
				 : parse_number(text + length - right, right, &fetch->addend)))
		return false;
	fetch->base = FROM_FILE;
	fetch_add(fetch, (s64)symbol->start);
	return true;
}

/* [REGISTER], [REGISTER, N] or [REGISTER, #N] */
static bool parse_bracketed(const struct arch *arch, const char *text, struct fetch *fetch)
{
	size_t length = strcspn(text, ",]");
	const char *offset = text + length + strspn(text + length, ", #");

	return ends_with(offset, "]") && parse_register(arch, text, length, fetch) &&
	       parse_number(offset, strlen(offset) - 1, &fetch->addend);
}

static bool parse_assembly(const struct probe_target *target, const char *text, struct fetch *fetch)
{
	const struct arch *arch = target->arch;
	const char *open = strchr(text, '(');

	fetch->is_address = *text == '[' || open;
	if (*text == '[')
		return parse_bracketed(arch, text + 1, fetch);
	if (open && !strcmp(open, "(%rip)"))
		return parse_symbol(target, text, (size_t)(open - text), fetch);
	if (open)
		return ends_with(open, ")") && !strchr(open, ',') &&
		       parse_number(text, (size_t)(open - text), &fetch->addend) &&
		       parse_register(arch, open + 1, strlen(open) - 2, fetch);

	if (arch->registers_have_dollars && *text == '$')
		return !strcmp(text, "$0") || parse_register(arch, text, strlen(text), fetch);

	bool is_marked = arch->numbers_are_registers ? *text == 'i' : *text == '$' || *text == '#';

	if (is_marked || (!arch->numbers_are_registers && (isdigit((u8)*text) || *text == '-')))
		return parse_number(text + is_marked, strlen(text) - is_marked, &fetch->addend);
	return parse_register(arch, text, strlen(text), fetch);
}

const char *marker_operand(struct probe_target *target, const struct probe_site *site, size_t index,
			   const char **type)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct fetch fetch = { 0 };

	if (index >= site->marker->operand_count)
		return NULL;

	const char *operand = site->marker->operands[index], *at_sign = strchr(operand, '@');
	/* Negative if it is signed. Old markers give no size. */
	long size = at_sign ? strtol(operand, NULL, 10) : target->arch->word_size;

	if (size < -8 || size > 8 || __builtin_popcountl(labs(size)) != 1 ||
	    !parse_assembly(target, at_sign ? at_sign + 1 : operand, &fetch) ||
	    !succeeded(fetch_write(target, site, fetch, false, &text)))
		return NULL;
	*type = arena_printf(&target->arena, ":%c%ld", size < 0 ? 's' : 'u', 8 * labs(size));
	return arena_strdup(&target->arena, buffer_text(&text));
}
