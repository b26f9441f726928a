#include "perfdata/sample.h"

#define BRANCH_SIZE 24

static inline u64 word_if(struct cursor *in, bool present, u64 otherwise)
{
	return present ? cursor_u64(in) : otherwise;
}

static size_t counter_size(u64 format)
{
	return 8 + 8 * (size_t)__builtin_popcountll(format & (READ_ID | READ_LOST));
}

/* Cursors go by value to the rarer parts, so that the common ones can keep theirs in registers. */
static struct cursor decode_counters(struct cursor rest, u64 format,
				     struct counter_values *counters)
{
	struct cursor *in = &rest;
	bool is_group = format & READ_GROUP;

	counters->count = word_if(in, is_group, 1);
	if (!is_group)
		counters->first = cursor_take(in, 8);
	counters->time_enabled = word_if(in, format & READ_TIME_ENABLED, 0);
	counters->time_running = word_if(in, format & READ_TIME_RUNNING, 0);
	if (is_group)
		counters->first = cursor_take_array(in, counters->count, counter_size(format));
	else
		cursor_skip(in, counter_size(format) - 8);
	return rest;
}

struct counter_value sample_counter(const struct sample_fields *sample, const struct event *event,
				    u64 index)
{
	const u64 format = event->attr.read_format;
	const u8 *at = sample->counters.first + index * counter_size(format);
	struct counter_value counter = { load_u64(at, event->big_endian), sample->id, 0 };

	/* A lone value has its times between it and its id. */
	if (!(format & READ_GROUP))
		at += 8 * (size_t)__builtin_popcountll(format &
						       (READ_TIME_ENABLED | READ_TIME_RUNNING));
	if (format & READ_ID)
		counter.id = load_u64(at += 8, event->big_endian);
	if (format & READ_LOST)
		counter.lost = load_u64(at + 8, event->big_endian);
	return counter;
}

static void decode_branches(struct cursor *in, const struct event *event,
			    struct sample_fields *sample)
{
	sample->branch_count = cursor_u64(in);
	sample->branch_hardware_index =
		word_if(in, event->attr.branch_sample_type & BRANCH_HW_INDEX, 0);
	sample->branches = cursor_take_array(in, sample->branch_count, BRANCH_SIZE);
	if (event->has_branch_counters)
		sample->branch_counters = cursor_take_array(in, sample->branch_count, 8);
}

/* `position` is where a little-endian compiler puts the field. */
static unsigned bit_field(u64 word, unsigned position, unsigned width, bool big_endian)
{
	return (unsigned)(word >> (big_endian ? 64 - position - width : position) &
			  (BIT(width) - 1));
}

struct branch sample_branch(const struct sample_fields *sample, const struct event *event,
			    u64 index)
{
	const u8 *at = sample->branches + index * BRANCH_SIZE;
	const bool big = event->big_endian;
	u64 flags = load_u64(at + 16, big);

	return (struct branch){
		.from = load_u64(at, big),
		.to = load_u64(at + 8, big),
		.mispredicted = bit_field(flags, 0, 1, big),
		.predicted = bit_field(flags, 1, 1, big),
		.in_transaction = bit_field(flags, 2, 1, big),
		.aborted = bit_field(flags, 3, 1, big),
		.cycles = (u16)bit_field(flags, 4, 16, big),
		.type = (u8)bit_field(flags, 20, 4, big),
		.speculation = (u8)bit_field(flags, 24, 2, big),
		.new_type = (u8)bit_field(flags, 26, 4, big),
		.privilege = (u8)bit_field(flags, 30, 3, big),
	};
}

static void skip_vector_registers(struct cursor *in)
{
	u64 vectors = cursor_u64(in), vector_words = cursor_u64(in);
	u64 predicates = cursor_u64(in), predicate_words = cursor_u64(in);

	cursor_take_array(in, vectors, 8 * (size_t)MIN(vector_words, UINT16_MAX));
	cursor_take_array(in, predicates, 8 * (size_t)MIN(predicate_words, UINT16_MAX));
}

static void decode_registers(struct cursor *in, u64 mask, struct registers *registers)
{
	registers->abi = cursor_u64(in);
	registers->mask = mask;
	registers->values =
		registers->abi ? cursor_take_array(in, (u64)__builtin_popcountll(mask), 8) : NULL;
	if (registers->abi & REGISTERS_SIMD)
		skip_vector_registers(in);
}

bool registers_get(const struct registers *registers, unsigned index, bool big_endian, u64 *value)
{
	if (!registers->values || index >= 64 || !(registers->mask & BIT(index)))
		return false;

	size_t slot = (size_t)__builtin_popcountll(registers->mask & (BIT(index) - 1));

	*value = load_u64(registers->values + 8 * slot, big_endian);
	return true;
}

static void decode_stack(struct cursor *in, struct sample_fields *sample)
{
	sample->stack_capacity = cursor_u64(in);
	sample->stack = cursor_bytes(in, sample->stack_capacity);
	if (!sample->stack_capacity)
		return;

	u64 valid = cursor_u64(in);

	if (valid > sample->stack.size)
		cursor_fail(in);
	else
		sample->stack.size = (size_t)valid;
}

static bool decode_later_fields(struct cursor rest, const struct event *event,
				struct sample_fields *sample)
{
	struct cursor *in = &rest;
	const u64 type = event->attr.sample_type;

	if (type & SAMPLE_BRANCH_STACK)
		decode_branches(in, event, sample);
	if (type & SAMPLE_REGS_USER)
		decode_registers(in, event->attr.sample_regs_user, &sample->user_registers);
	if (type & SAMPLE_STACK_USER)
		decode_stack(in, sample);
	sample->weight = word_if(in, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT), 0);
	if (type & SAMPLE_WEIGHT_STRUCT) {
		sample->instruction_latency = (u16)(sample->weight >> 32);
		sample->retire_latency = sample->weight >> 48;
		sample->weight = (u32)sample->weight;
	}
	sample->data_source = word_if(in, type & SAMPLE_DATA_SRC, 0);
	sample->transaction = word_if(in, type & SAMPLE_TRANSACTION, 0);
	if (type & SAMPLE_REGS_INTR)
		decode_registers(in, event->attr.sample_regs_intr, &sample->interrupt_registers);
	sample->physical_address = word_if(in, type & SAMPLE_PHYS_ADDR, 0);
	sample->cgroup = word_if(in, type & SAMPLE_CGROUP, 0);
	sample->data_page_size = word_if(in, type & SAMPLE_DATA_PAGE_SIZE, 0);
	sample->code_page_size = word_if(in, type & SAMPLE_CODE_PAGE_SIZE, 0);
	if (type & SAMPLE_AUX)
		sample->aux = cursor_bytes(in, cursor_u64(in));
	return !in->failed;
}

/* The words up to the period, which are known to be there. */
static inline void decode_fixed_fields(const u8 *at, const struct event *event,
				       struct sample_fields *sample)
{
	const u64 type = event->attr.sample_type;
	const bool big = event->big_endian;

/* Each word is read after stepping onto it, starting from the header. */
#define NEXT_WORD(field, otherwise) (type & (field) ? load_u64(at += 8, big) : (otherwise))
	sample->misc = load_u16(at + 4, big);
	sample->id = NEXT_WORD(SAMPLE_IDENTIFIER, UINT64_MAX);
	sample->ip = NEXT_WORD(SAMPLE_IP, 0);
	sample->pid = type & SAMPLE_TID ? (s32)load_u32(at += 8, big) : -1;
	sample->tid = type & SAMPLE_TID ? (s32)load_u32(at + 4, big) : -1;
	sample->time = NEXT_WORD(SAMPLE_TIME, 0);
	sample->address = NEXT_WORD(SAMPLE_ADDR, 0);
	sample->id = NEXT_WORD(SAMPLE_ID, sample->id);
	sample->stream_id = NEXT_WORD(SAMPLE_STREAM_ID, UINT64_MAX);
	sample->cpu = type & SAMPLE_CPU ? load_u32(at += 8, big) : NO_CPU;
	sample->period = NEXT_WORD(SAMPLE_PERIOD, event->attr.sample_period);
#undef NEXT_WORD
}

bool sample_decode_over(const struct record *record, const struct event *event,
			struct sample_fields *sample)
{
	const u64 type = event->attr.sample_type;

	if (unlikely(record->size < event->layout.sample_fixed_size))
		return false;
	decode_fixed_fields(record->bytes, event, sample);

	struct cursor in = { record->bytes, record->bytes + event->layout.sample_fixed_size,
			     record->bytes + record->size, event->big_endian };

	if (unlikely(type & SAMPLE_READ))
		in = decode_counters(in, event->attr.read_format, &sample->counters);
	if (type & SAMPLE_CALLCHAIN) {
		sample->chain_length = cursor_u64(&in);
		sample->chain = cursor_take_array(&in, sample->chain_length, 8);
	}
	if (type & SAMPLE_RAW)
		sample->raw = cursor_bytes(&in, cursor_u32(&in));
	if ((type & ~(u64)SAMPLE_IDENTIFIER) >= SAMPLE_BRANCH_STACK)
		return decode_later_fields(in, event, sample);
	return !in.failed;
}

bool sample_decode(const struct record *record, const struct event *event,
		   struct sample_fields *sample)
{
	*sample = (struct sample_fields){ 0 };
	return sample_decode_over(record, event, sample);
}
