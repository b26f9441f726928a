#include "probe/points/types.h"

#include "base/text.h"

/* Of types that refer to types. It ends loops in malformed DWARF. */
#define DEEPEST_TYPE 64
#define DEEPEST_ANONYMOUS_MEMBER 16
#define LARGEST_FETCH 8

static const struct entry *type_of(const struct entry *entry)
{
	return attribute_entry(entry_attribute(entry, DW_AT_type));
}

static bool is_qualifier(u16 tag)
{
	return tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
	       tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

static bool is_reference(u16 tag)
{
	return tag == DW_TAG_reference_type || tag == DW_TAG_rvalue_reference_type;
}

static bool is_record(const struct entry *type)
{
	return type && (type->tag == DW_TAG_structure_type || type->tag == DW_TAG_union_type ||
			type->tag == DW_TAG_class_type);
}

static bool has_tag(const struct entry *type, u16 tag)
{
	return type && type->tag == tag;
}

static const struct entry *plain_type_of(const struct entry *entry)
{
	for (unsigned depth = 0; depth < DEEPEST_TYPE; depth++) {
		entry = type_of(entry);
		if (!entry || (!is_qualifier(entry->tag) && entry->tag != DW_TAG_typedef))
			return entry;
	}
	return NULL;
}

struct object object_of(const struct entry *variable)
{
	return (struct object){ .type = plain_type_of(variable) };
}

static void write_name(const struct entry *type, unsigned depth, struct buffer *out)
{
	if (!type || depth == DEEPEST_TYPE) {
		buffer_string(out, "void");
		return;
	}

	const char *name = entry_name(type);
	const char *suffix = type->tag == DW_TAG_pointer_type ? "*"
			     : type->tag == DW_TAG_array_type ? "[]"
			     : is_reference(type->tag)        ? "&"
			     : is_qualifier(type->tag)        ? ""
							      : NULL;

	if (suffix) {
		write_name(type_of(type), depth + 1, out);
		buffer_string(out, suffix);
		return;
	}
	buffer_string(out, type->tag == DW_TAG_structure_type     ? "struct "
			   : type->tag == DW_TAG_union_type       ? "union "
			   : type->tag == DW_TAG_enumeration_type ? "enum "
								  : "");
	buffer_string(out, name                                  ? name
			   : type->tag == DW_TAG_subroutine_type ? "(function)"
								 : "(anonymous)");
}

void write_type_name(const struct entry *variable, struct buffer *out)
{
	write_name(type_of(variable), 0, out);
}

/* "TYPE COMPLAINT" */
static struct error *type_error(const struct entry *type, const char *complaint, const char *detail)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };

	write_name(type, 0, &name);
	return error_new("%s %s%s", buffer_text(&name), complaint, detail);
}

/* 0 if it is not a constant. */
static u64 element_count(const struct entry *subrange)
{
	struct attribute count = entry_own_attribute(subrange, DW_AT_count);
	struct attribute bound =
		count.owner ? count : entry_own_attribute(subrange, DW_AT_upper_bound);

	if (!bound.owner || bound.is_block || is_unit_reference(bound.value.form))
		return 0;
	return bound.value.number + !count.owner;
}

static unsigned dimension_count(const struct entry *array)
{
	unsigned count = 0;

	for_each_child(child, array)
		count += child->tag == DW_TAG_subrange_type;
	return count;
}

/* Leaves out an array's first `dimension` dimensions. 0 if it is not known. */
static u64 size_of(const struct entry *type, unsigned dimension)
{
	u64 factor = 1;

	for (unsigned depth = 0; has_tag(type, DW_TAG_array_type) && depth < DEEPEST_TYPE;
	     depth++) {
		unsigned index = 0;

		for_each_child(child, type)
			if (child->tag == DW_TAG_subrange_type && index++ >= dimension)
				factor *= element_count(child);
		type = plain_type_of(type);
		dimension = 0;
	}
	if (has_tag(type, DW_TAG_pointer_type) || (type && is_reference(type->tag)))
		return factor * type->tree->unit->encoding.address_size;
	return type ? factor * entry_number(type, DW_AT_byte_size) : 0;
}

u64 object_size(const struct object *object)
{
	return size_of(object->type, object->dimension);
}

bool object_contains(const struct object *object, const struct access *access)
{
	return access->kind == ACCESS_INDEX ? has_tag(object->type, DW_TAG_array_type)
					    : is_record(object->type);
}

static void follow_pointer(struct object *object)
{
	fetch_load(&object->fetch);
	object->fetch.is_address = true;
	object->type = plain_type_of(object->type);
}

/* DWARF 2 gives it as an expression that adds a constant. False for a virtual base. */
static bool member_offset(const struct entry *member, u64 *offset)
{
	struct attribute location = entry_own_attribute(member, DW_AT_data_member_location);
	struct cursor code = cursor_over(location.block, false);

	*offset = location.value.number;
	if (!location.is_block)
		return true;
	if (cursor_u8(&code) != DW_OP_plus_uconst)
		return false;
	*offset = cursor_uleb(&code);
	return !cursor_left(&code);
}

/* Looks into anonymous members and base classes too, and adds the member's place to `offset`. */
static const struct entry *find_member(const struct entry *record, const char *name, unsigned depth,
				       u64 *offset)
{
	for (int is_inner = 0; is_inner <= 1; is_inner++) {
		for_each_child(child, record) {
			u64 own;

			if ((child->tag != DW_TAG_member && child->tag != DW_TAG_inheritance) ||
			    entry_own_attribute(child, DW_AT_declaration).owner ||
			    !member_offset(child, &own))
				continue;

			const char *own_name = entry_name(child);
			const struct entry *found =
				own_name && !strcmp(own_name, name) ? child : NULL;
			const struct entry *inner =
				is_inner && !own_name ? plain_type_of(child) : NULL;

			if (is_record(inner) && inner != record && depth < DEEPEST_ANONYMOUS_MEMBER)
				found = find_member(inner, name, depth + 1, &own);
			if (found) {
				*offset += own;
				return found;
			}
		}
	}
	return NULL;
}

/* DWARF counts bits in the order of memory, or before version 4 from the top of a word. */
static struct error *narrow_to_bits(struct object *object, const struct entry *member,
				    bool big_endian)
{
	struct attribute from_top = entry_own_attribute(member, DW_AT_bit_offset);
	u64 count = entry_number(member, DW_AT_bit_size), width = 8 * size_of(object->type, 0);
	u64 first = entry_number(member, DW_AT_data_bit_offset);

	if (!count)
		return NULL;
	if (!width || width > 8 * LARGEST_FETCH || count > width)
		return type_error(object->type, "cannot hold that bit field", "");
	if (from_top.owner)
		first = big_endian ? from_top.value.number : width - from_top.value.number - count;

	/* In a packed struct it may straddle two aligned words. */
	u64 skipped = first % width + count <= width ? first / width * width : first / 8 * 8;

	first -= skipped;
	if (first + count > width)
		return type_error(object->type, "cannot hold that bit field", "");
	fetch_add(&object->fetch, (s64)skipped / 8);
	object->bit_count = count;
	object->bit_shift = big_endian ? width - first - count : first;
	return NULL;
}

static struct error *access_member(struct object *object, const struct access *access,
				   bool big_endian)
{
	bool is_pointer = has_tag(object->type, DW_TAG_pointer_type);
	u64 offset = 0;

	if (is_pointer && access->kind == ACCESS_DOT)
		return type_error(object->type, "is a pointer: write ->", access->member);
	if (is_record(object->type) && access->kind == ACCESS_ARROW)
		return type_error(object->type, "is not a pointer: write .", access->member);
	if (is_pointer)
		follow_pointer(object);
	if (!is_record(object->type))
		return type_error(object->type, "has no members", "");
	if (entry_own_attribute(object->type, DW_AT_declaration).owner)
		return type_error(
			object->type,
			"is only declared in this source file, so its members are not known", "");

	const struct entry *member = find_member(object->type, access->member, 0, &offset);

	if (!member)
		return type_error(object->type, "has no member ", access->member);
	fetch_add(&object->fetch, (s64)offset);
	object->type = plain_type_of(member);
	return narrow_to_bits(object, member, big_endian);
}

static struct error *access_element(struct object *object, s64 index)
{
	if (has_tag(object->type, DW_TAG_pointer_type)) {
		follow_pointer(object);
	} else if (!has_tag(object->type, DW_TAG_array_type)) {
		return type_error(object->type, "is neither an array nor a pointer", "");
	} else if (++object->dimension >= dimension_count(object->type)) {
		object->type = plain_type_of(object->type);
		object->dimension = 0;
	}

	u64 size = object_size(object);

	if (!size && index)
		return type_error(object->type, "has no known size", "");
	fetch_add(&object->fetch, (s64)(size * (u64)index));
	return NULL;
}

struct error *object_access(struct object *object, const struct access *access, bool big_endian)
{
	if (object->type && is_reference(object->type->tag))
		follow_pointer(object);
	return access->kind == ACCESS_INDEX ? access_element(object, access->index)
					    : access_member(object, access, big_endian);
}

static struct error *lead_to_text(struct object *object)
{
	const struct entry *type = object->type;
	bool is_pointer = has_tag(type, DW_TAG_pointer_type);
	const struct entry *character =
		is_pointer || has_tag(type, DW_TAG_array_type) ? plain_type_of(type) : NULL;

	if (is_pointer)
		follow_pointer(object);
	if (!object->fetch.is_address || (character ? size_of(character, 0) != 1 : !is_pointer))
		return type_error(
			type, "is not a string: that takes a pointer to char, or an array of char",
			"");
	return NULL;
}

static char sign_letter(const struct entry *type)
{
	u64 encoding = entry_number(type, DW_AT_encoding);

	return encoding == DW_ATE_signed || encoding == DW_ATE_signed_char ? 's' : 'x';
}

struct error *object_write_type(struct object *object, const char *cast, struct buffer *out)
{
	if (cast && cast[1]) {
		buffer_printf(out, ":%s", cast);
		return ends_with(cast, "string") ? lead_to_text(object) : NULL;
	}

	u64 size = has_tag(object->type, DW_TAG_array_type) ? 0 : size_of(object->type, 0);

	/* Of what has no such size, the kernel fetches the first word. */
	size = MIN(size, LARGEST_FETCH);
	if (!size || size & (size - 1))
		return cast ? type_error(object->type,
					 "has no size that the kernel can fetch; give one, as in ",
					 "x32")
			    : NULL;
	if (object->bit_count)
		buffer_printf(out, ":b%u@%u/%" PRIu64, object->bit_count, object->bit_shift,
			      8 * size);
	else
		buffer_printf(out, ":%c%" PRIu64, cast ? *cast : sign_letter(object->type),
			      8 * size);
	return NULL;
}
