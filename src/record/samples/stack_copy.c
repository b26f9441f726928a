#include "record/samples/stack_copy.h"

#include <elf.h>
#include <wchar.h>

#include "arch/abi.h"
#include "perfdata/rewrite.h"

/* No code is mapped below this. */
#define LOWEST_CODE (4 * KIB)
/* How far from the copy a word still counts as pointing into the same stack. */
#define STACK_REACH MIB
/* Stands for any other word. It is neither an address nor zero, which would mark a root. */
#define SCRUBBED_WORD 1

struct copy {
	struct bytes bytes;
	u64 address, program_counter;
	size_t word_size;
	const struct unwind_abi *abi;
	const struct address_space *space;
};

static bool describe_copy(const struct arch *kernel, const struct sample_fields *fields,
			  const struct address_space *space, struct copy *copy)
{
	const struct registers *registers = &fields->user_registers;
	const struct arch *arch = kernel;

	if (arch && registers->abi & REGISTERS_32_BIT && arch->word_size == 8)
		arch = arch->compat;
	if (!arch || !arch->abi)
		return false;
	*copy = (struct copy){ fields->stack, .word_size = arch->word_size, arch->abi, space };
	if (!registers_get(registers, arch->abi->stack_pointer, HOST_BIG_ENDIAN, &copy->address) ||
	    !registers_get(registers, kernel->abi->program_counter, HOST_BIG_ENDIAN,
			   &copy->program_counter))
		return false;
	if (arch->word_size == 4) {
		copy->address &= UINT32_MAX;
		copy->program_counter &= UINT32_MAX;
	}
	return copy->address % sizeof(u32) == 0;
}

static u64 word_at(const u8 *at, size_t word_size)
{
	return word_size == 8 ? load_u64(at, HOST_BIG_ENDIAN) : load_u32(at, HOST_BIG_ENDIAN);
}

/*
 * Whether `type` is the place of AT_RANDOM in an auxiliary vector, where it follows AT_SECURE. If
 * so, gives how far into the copy it points.
 */
static bool is_random_entry(const struct copy *copy, size_t type, size_t word_size, u64 *offset)
{
	const u8 *bytes = copy->bytes.data;

	if (type < 2 * word_size || type > copy->bytes.size ||
	    copy->bytes.size - type < 2 * word_size ||
	    word_at(bytes + type, word_size) != AT_RANDOM ||
	    word_at(bytes + type - 2 * word_size, word_size) != AT_SECURE ||
	    word_at(bytes + type - word_size, word_size) > 1)
		return false;
	*offset = word_at(bytes + type + word_size, word_size) - copy->address;
	return *offset > type && *offset <= copy->bytes.size;
}

/*
 * Above a first thread's frames the kernel has put the auxiliary vector, then the bytes that
 * AT_RANDOM points at, and then the strings. So a copy that reaches them holds the vector too.
 */
static bool find_strings(const struct copy *copy, u64 *offset)
{
	_Static_assert(sizeof(wchar_t) == sizeof(u32), "wmemchr() searches for 32-bit numbers");
	const wchar_t *first = (const wchar_t *)copy->bytes.data;
	const wchar_t *end = first + copy->bytes.size / sizeof(*first);

	for (const wchar_t *at = first; (at = wmemchr(at, AT_RANDOM, (size_t)(end - at))); at++) {
		size_t low_half = (size_t)(at - first) * sizeof(*first);

		/* An x32 program has 64-bit registers and a 32-bit vector. */
		if (is_random_entry(copy, low_half, 4, offset) ||
		    is_random_entry(copy, low_half - (HOST_BIG_ENDIAN ? 4 : 0), 8, offset))
			return true;
	}
	return false;
}

static bool is_code(const struct mapping *mapping)
{
	return mapping && mapping->executable;
}

static bool points_into_code(const struct copy *copy, u64 word)
{
	return word >= LOWEST_CODE && is_code(address_space_find(copy->space, word));
}

/* Some kernels put the leaf's own return address ahead of those in the records. */
static bool starts_with_own_return(const struct copy *copy, const struct sample_fields *fields,
				   u64 first)
{
	u64 own = 0;

	if (copy->abi->link_register != NO_REGISTER)
		registers_get(&fields->user_registers, copy->abi->link_register, HOST_BIG_ENDIAN,
			      &own);
	else if (copy->bytes.size >= copy->word_size)
		own = word_at(copy->bytes.data, copy->word_size);
	return first == own;
}

struct chain_tail stack_copy_chain_tail(const struct arch *kernel,
					const struct sample_fields *fields)
{
	/* The marker and the sampled address come before the first return address. */
	u64 first = chain_length_before_user(fields, HOST_BIG_ENDIAN) + 2, next = first, record;
	struct copy copy;

	if (first >= fields->chain_length || !describe_copy(kernel, fields, NULL, &copy) ||
	    !copy.abi->frame_record || copy.bytes.size < copy.word_size ||
	    !registers_get(&fields->user_registers, copy.abi->frame_pointer, HOST_BIG_ENDIAN,
			   &record))
		return (struct chain_tail){ 0 };

	const struct frame_record *layout = copy.abi->frame_record;
	const u64 last_slot = copy.bytes.size - copy.word_size;
	/* The kernel takes signatures off, and they lie above these bits. */
	const u64 compared = copy.abi->signs_pointers ? UINT32_MAX : UINT64_MAX;

	for (; next < fields->chain_length; next++) {
		const u8 *entry = fields->chain + next * sizeof(u64);
		u64 address = load_u64(entry, HOST_BIG_ENDIAN);
		u64 link_slot = record + (u64)layout->link_offset - copy.address;
		u64 return_slot = record + (u64)layout->return_offset - copy.address;

		if (link_slot > last_slot || return_slot > last_slot) {
			if (next == first && kernel->chain != CHAIN_LACKS_LEAF_CALLER &&
			    starts_with_own_return(&copy, fields, address))
				break;
			return (struct chain_tail){ record, entry,
						    (size_t)(fields->chain_length - next) };
		}
		if ((word_at(copy.bytes.data + return_slot, copy.word_size) ^ address) & compared)
			break;
		record = word_at(copy.bytes.data + link_slot, copy.word_size);
	}
	return (struct chain_tail){ 0 };
}

void stack_copy_encode_trimmed(const struct arch *kernel, struct encoder *encoder,
			       const struct record *record, const struct sample_fields *fields)
{
	const size_t start = encoder->out.size;

	/* Few samples have a tail, and after this the search for one finds the copy in the cache.
	 */
	encode_trimmed_sample(encoder, record, fields, (struct chain_tail){ 0 });

	struct chain_tail tail = stack_copy_chain_tail(kernel, fields);

	if (!tail.count)
		return;
	encoder->out.size = start;
	encode_trimmed_sample(encoder, record, fields, tail);
}

struct chain_tail stack_copy_public_tail(const struct sample_fields *fields,
					 const struct address_space *space)
{
	struct chain_tail tail = stored_chain_tail(fields, HOST_BIG_ENDIAN);
	const struct copy copy = { .space = space };
	size_t count = 0;

	while (count < tail.count &&
	       points_into_code(&copy,
				load_u64(tail.returns + count * sizeof(u64), HOST_BIG_ENDIAN)))
		count++;
	tail.count = count;
	return tail;
}

/* Takes off the signature that arm64 puts above the bits of an address. */
static u64 address_mask(const struct copy *copy)
{
	const struct mapping *last = mapping_tree_find_below(copy->space->mappings, UINT64_MAX);

	if (!copy->abi->signs_pointers || !last)
		return UINT64_MAX;
	return UINT64_MAX >> __builtin_clzll(last->last | copy->address | 1);
}

static bool holds_code_address(const struct copy *copy)
{
	const u64 mask = address_mask(copy);

	for (size_t at = 0; at + copy->word_size <= copy->bytes.size; at += copy->word_size)
		if (points_into_code(copy, word_at(copy->bytes.data + at, copy->word_size) & mask))
			return true;
	return false;
}

static bool is_all_text(struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++) {
		u8 byte = bytes.data[i];

		if (byte && byte < ' ' && !strchr("\t\n\r\033", byte))
			return false;
	}
	return true;
}

/*
 * Inside execve() the registers are still the old program's, and the memory already the new one's,
 * which has its strings and no vector yet. The record of the exec can come after such a sample.
 */
static bool may_be_of_next_program(const struct copy *copy)
{
	return !is_code(mapping_tree_find(copy->space->mappings, copy->program_counter)) ||
	       is_all_text(copy->bytes) || !holds_code_address(copy);
}

size_t stack_copy_public_size(const struct arch *kernel, const struct sample_fields *fields,
			      const struct address_space *space)
{
	struct copy copy;
	u64 strings;

	if (!describe_copy(kernel, fields, space, &copy))
		return 0;
	if (find_strings(&copy, &strings))
		return (size_t)strings / copy.word_size * copy.word_size;
	if ((fields->misc & MISC_CPU_MODE) != CPU_MODE_USER && may_be_of_next_program(&copy))
		return 0;
	return copy.bytes.size;
}

static bool marks_signal_frame(const struct unwind_abi *abi, u64 word)
{
	for (const struct signal_layout *layout = abi->signal_layouts;
	     layout && layout->mark != MARK_NONE; layout++)
		if (layout->mark == MARK_CONSTANT && word == layout->mark_value)
			return true;
	return false;
}

static bool can_be_needed(const struct copy *copy, u64 word, u64 mask)
{
	/* Assembly code can keep the size of its frame in the frame. */
	if (word < copy->bytes.size && word % copy->word_size == 0)
		return true;
	return word - (copy->address - STACK_REACH) < copy->bytes.size + 2 * STACK_REACH ||
	       points_into_code(copy, word & mask) || marks_signal_frame(copy->abi, word);
}

void stack_copy_scrub(const struct arch *kernel, const struct sample_fields *fields,
		      const struct address_space *space)
{
	u8 *at = (u8 *)fields->stack.data, *const end = at + fields->stack.size;
	struct copy copy;

	if (describe_copy(kernel, fields, space, &copy)) {
		const u64 mask = address_mask(&copy);

		for (; (size_t)(end - at) >= copy.word_size; at += copy.word_size) {
			if (can_be_needed(&copy, word_at(at, copy.word_size), mask))
				continue;
			if (copy.word_size == 8)
				store_u64(at, SCRUBBED_WORD, HOST_BIG_ENDIAN);
			else
				store_u32(at, SCRUBBED_WORD, HOST_BIG_ENDIAN);
		}
	}
	memset(at, 0, (size_t)(end - at));
}
