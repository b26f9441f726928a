#include "views/dump/memory_access.h"

/* The parts of perf_mem_data_src. In most of them, bit 0 means "not available". */
struct data_source {
	unsigned operation, level, snoop, lock, tlb;
	unsigned level_number, is_remote, snoop_extension, block, hops;
};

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

static struct data_source split_source(u64 word)
{
	struct data_source source;

	source.operation = take_bits(&word, 5);
	source.level = take_bits(&word, 14);
	source.snoop = take_bits(&word, 5);
	source.lock = take_bits(&word, 2);
	source.tlb = take_bits(&word, 7);
	source.level_number = take_bits(&word, 4);
	source.is_remote = take_bits(&word, 1);
	source.snoop_extension = take_bits(&word, 2);
	source.block = take_bits(&word, 3);
	source.hops = take_bits(&word, 3);
	return source;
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

static void print_level(const struct data_source *source, struct buffer *out)
{
	unsigned places = source->level >> FIRST_PLACE_BIT;

	if (source->level_number && source->level_number != LEVEL_NUMBER_NOT_AVAILABLE) {
		if (source->is_remote)
			buffer_string(out, "Remote ");
		if (source->hops < ARRAY_SIZE(distances))
			buffer_string(out, distances[source->hops]);
		buffer_string(out, numbered_levels[source->level_number]);
	} else {
		print_alternatives(places, level_places, out);
		if (!places)
			return;
	}
	buffer_char(out, ' ');
	if (source->level & (HIT | MISS))
		buffer_string(out, source->level & HIT ? "hit" : "miss");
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

void print_data_source(u64 word, struct buffer *out)
{
	struct data_source source = split_source(word);

	buffer_string(out, "|OP ");
	buffer_string(out, source.operation ? operations[__builtin_ctz(source.operation)] : "No");
	buffer_string(out, "|LVL ");
	print_level(&source, out);
	buffer_string(out, "|SNP ");
	print_alternatives(source.snoop >> 1 | source.snoop_extension << 4, snoops, out);
	buffer_string(out, "|TLB ");
	print_tlb(source.tlb, out);
	buffer_string(out, "|LCK ");
	buffer_string(out, lock_name(source.lock));
	buffer_string(out, "|BLK ");
	print_block(source.block, out);
}

void print_page_size(u64 size, struct buffer *out)
{
	const char *unit = "BKMG";

	if (!size) {
		buffer_string(out, "N/A");
		return;
	}
	for (; size >= 2 * KIB && unit[1]; unit++)
		size /= KIB;
	buffer_unsigned(out, size, 0);
	buffer_char(out, *unit);
}
