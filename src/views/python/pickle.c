#include "views/python/pickle.h"

#include "base/cursor.h"
#include "base/text.h"

#define PROTOCOL 5

/* As the module pickletools documents them. */
enum pickle_opcode {
	OPCODE_MARK = '(',
	OPCODE_STOP = '.',
	OPCODE_BYTES = 'B',
	OPCODE_INT32 = 'J',
	OPCODE_NONE = 'N',
	OPCODE_STRING = 'T',
	OPCODE_RECALL = 'j',
	OPCODE_PROTOCOL = 0x80,
	OPCODE_TRUE = 0x88,
	OPCODE_FALSE = 0x89,
	OPCODE_LONG = 0x8a,
	OPCODE_MEMOIZE = 0x94,
	OPCODE_BYTEARRAY = 0x96,
};

/* With an operand of `size` bytes. */
static void put(struct pickle *pickle, enum pickle_opcode opcode, u64 operand, size_t size)
{
	char *at = buffer_room(pickle->out, 1 + sizeof(operand));

	*at = (char)opcode;
	store_u64(at + 1, operand, false);
	pickle->out->size += 1 + size;
}

struct pickle pickle_begin(struct buffer *out)
{
	struct pickle pickle = { out };

	put(&pickle, OPCODE_PROTOCOL, PROTOCOL, 1);
	return pickle;
}

void pickle_end(struct pickle *pickle)
{
	put(pickle, OPCODE_STOP, 0, 0);
	map_free(&pickle->names);
}

void pickle_open(struct pickle *pickle)
{
	put(pickle, OPCODE_MARK, 0, 0);
}

void pickle_close(struct pickle *pickle, enum pickle_container container)
{
	put(pickle, (enum pickle_opcode)container, 0, 0);
}

void pickle_bool(struct pickle *pickle, bool value)
{
	put(pickle, value ? OPCODE_TRUE : OPCODE_FALSE, 0, 0);
}

static void put_long(struct pickle *pickle, u64 value, bool is_negative)
{
	u8 digits[sizeof(value) + 1] = { [sizeof(value)] = is_negative ? 0xff : 0 };

	store_u64(digits, value, false);
	put(pickle, OPCODE_LONG, sizeof(digits), 1);
	buffer_add(pickle->out, digits, sizeof(digits));
}

void pickle_signed(struct pickle *pickle, s64 value)
{
	if (value >= INT32_MIN && value <= INT32_MAX)
		put(pickle, OPCODE_INT32, (u64)value, 4);
	else
		put_long(pickle, (u64)value, value < 0);
}

void pickle_unsigned(struct pickle *pickle, u64 value)
{
	if (value <= INT32_MAX)
		put(pickle, OPCODE_INT32, value, 4);
	else
		put_long(pickle, value, false);
}

void pickle_bytes(struct pickle *pickle, struct bytes bytes)
{
	put(pickle, OPCODE_BYTES, bytes.size, 4);
	buffer_add(pickle->out, bytes.data, bytes.size);
}

void pickle_bytearray(struct pickle *pickle, struct bytes bytes)
{
	put(pickle, OPCODE_BYTEARRAY, bytes.size, 8);
	buffer_add(pickle->out, bytes.data, bytes.size);
}

void pickle_text(struct pickle *pickle, struct bytes text)
{
	put(pickle, OPCODE_STRING, text.size, 4);
	buffer_add(pickle->out, text.data, text.size);
}

void pickle_name(struct pickle *pickle, const char *name)
{
	uintptr_t known = (uintptr_t)map_get(&pickle->names, (uintptr_t)name);

	if (!name) {
		put(pickle, OPCODE_NONE, 0, 0);
	} else if (known) {
		put(pickle, OPCODE_RECALL, known - 1, 4);
	} else {
		pickle_text(pickle, bytes_of(name));
		put(pickle, OPCODE_MEMOIZE, 0, 0);
		/* NOLINTNEXTLINE(performance-no-int-to-ptr): a map holds pointers */
		map_put(&pickle->names, (uintptr_t)name, (void *)(pickle->names.count + 1));
	}
}
