#include "views/dump/memory_access.h"

#include "text/quantity.h"

/* In most parts of perf_mem_data_src, bit 0 means "not available". */
#define NOT_AVAILABLE 1U
#define HIT 2U
#define MISS 4U
#define FIRST_PLACE_BIT 3
#define LOCKED 2U
#define BLOCKED_BY_DATA 2U
#define BLOCKED_BY_ADDRESS 4U
#define LEVEL_NUMBER_NOT_AVAILABLE 15

static const char *const operations[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC" };
static const char *const snoops[] = { "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
static const char *const tlb_places[] = { "L1", "L2", "Walker", "Fault" };

static const char *const level_places[] = {
	"L1",
	"LFB/MAB",
	"L2",
	"L3",
	"Local RAM",
	"Remote RAM (1 hop)",
	"Remote RAM (2 hops)",
	"Remote Cache (1 hop)",
	"Remote Cache (2 hops)",
	"I/O",
	"Uncached",
};

static const char *const numbered_levels[LEVEL_NUMBER_NOT_AVAILABLE] = {
	NULL,   "L1",       "L2",  "L3",  "L4",        "L2 MHB",  "Memory-side Cache",
	"L0",   "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
	"PMEM",
};

static const char *const distances[] = {
	"", "core, same node ", "node, same socket ", "socket, same board ", "board ",
};

static unsigned take_bits(u64 *word, unsigned count)
{
	unsigned bits = (unsigned)(*word & (BIT(count) - 1));

	*word >>= count;
	return bits;
}

/* `names` has one for each bit that can be set. */
static void print_alternatives(unsigned bits, const char *const *names, struct buffer *out)
{
	if (!bits)
		buffer_string(out, "N/A");
	for (; bits; bits &= bits - 1) {
		buffer_string(out, names[__builtin_ctz(bits)]);
		if (bits & (bits - 1))
			buffer_string(out, " or ");
	}
}

static void print_level(unsigned level, unsigned number, bool is_remote, unsigned hops,
			struct buffer *out)
{
	unsigned places = level >> FIRST_PLACE_BIT;

	if (number && number != LEVEL_NUMBER_NOT_AVAILABLE) {
		if (is_remote)
			buffer_string(out, "Remote ");
		if (hops < ARRAY_SIZE(distances))
			buffer_string(out, distances[hops]);
		buffer_string(out, numbered_levels[number]);
	} else {
		print_alternatives(places, level_places, out);
		if (!places)
			return;
	}
	buffer_char(out, ' ');
	if (level & (HIT | MISS))
		buffer_string(out, level & HIT ? "hit" : "miss");
}

static void print_tlb(unsigned tlb, struct buffer *out)
{
	print_alternatives(tlb >> FIRST_PLACE_BIT, tlb_places, out);
	if (tlb & HIT)
		buffer_string(out, " hit");
	if (tlb & MISS)
		buffer_string(out, " miss");
}

static const char *lock_name(unsigned lock)
{
	if (lock & NOT_AVAILABLE)
		return "N/A";
	return lock & LOCKED ? "Yes" : "No";
}

static void print_block(unsigned block, struct buffer *out)
{
	if (!block || block & NOT_AVAILABLE) {
		buffer_string(out, " N/A");
		return;
	}
	if (block & BLOCKED_BY_DATA)
		buffer_string(out, " Data");
	if (block & BLOCKED_BY_ADDRESS)
		buffer_string(out, " Addr");
}

void print_access_part(u64 word, enum access_part part, struct buffer *out)
{
	unsigned operation = take_bits(&word, 5), level = take_bits(&word, 14);
	unsigned snoop = take_bits(&word, 5), lock = take_bits(&word, 2), tlb = take_bits(&word, 7);
	unsigned level_number = take_bits(&word, 4), is_remote = take_bits(&word, 1);
	unsigned snoop_extension = take_bits(&word, 2), block = take_bits(&word, 3);
	unsigned hops = take_bits(&word, 3);

	if (part == ACCESS_OPERATION)
		buffer_string(out, operation ? operations[__builtin_ctz(operation)] : "No");
	else if (part == ACCESS_LEVEL)
		print_level(level, level_number, is_remote, hops, out);
	else if (part == ACCESS_SNOOP)
		print_alternatives(snoop >> 1 | snoop_extension << 4, snoops, out);
	else if (part == ACCESS_TLB)
		print_tlb(tlb, out);
	else if (part == ACCESS_LOCK)
		buffer_string(out, lock_name(lock));
	else
		print_block(block, out);
}

void print_data_source(u64 word, struct buffer *out)
{
	static const char *const labels[] = { "|OP ", "|LVL ", "|SNP ", "|TLB ", "|LCK ", "|BLK " };

	for (enum access_part part = ACCESS_OPERATION; part <= ACCESS_BLOCK; part++) {
		buffer_string(out, labels[part]);
		print_access_part(word, part, out);
	}
}

void print_page_size(u64 size, struct buffer *out)
{
	if (size)
		buffer_byte_size(out, size, 2 * KIB);
	else
		buffer_string(out, "N/A");
}
