#include "views/dump/dump_sample.h"

#include "views/dump/memory_access.h"

#define CHAIN_GUEST ((u64)-2048)
#define CHAIN_GUEST_KERNEL ((u64)-2176)
#define CHAIN_GUEST_USER ((u64)-2560)
#define BRANCH_TYPE_EXTENDED 15

/* The entries of a chain that say whose addresses follow. */
static const struct {
	u64 entry;
	const char *name;
} markers[] = {
	{ CHAIN_HYPERVISOR, "HV" },
	{ CHAIN_KERNEL, "KERNEL" },
	{ CHAIN_USER, "USER" },
	{ CHAIN_USER_DEFERRED, "USER_DEFERRED" },
	{ CHAIN_GUEST, "GUEST" },
	{ CHAIN_GUEST_KERNEL, "GUEST_KERNEL" },
	{ CHAIN_GUEST_USER, "GUEST_USER" },
};

static void begin_entry(u64 index, u64 address, struct buffer *out)
{
	buffer_printf(out, "..... %2" PRIu64 ": %016" PRIx64, index, address);
}

static void dump_chain(const struct sample_fields *fields, const struct event *event,
		       struct buffer *out)
{
	buffer_printf(out, "... FP chain: nr:%" PRIu64 "\n", fields->chain_length);
	for (u64 i = 0; i < fields->chain_length; i++) {
		u64 entry = load_u64(fields->chain + i * sizeof(u64), event->big_endian);

		begin_entry(i, entry, out);
		array_for_each(marker, markers, ARRAY_SIZE(markers))
			if (marker->entry == entry)
				buffer_printf(out, " (PERF_CONTEXT_%s)", marker->name);
		buffer_char(out, '\n');
	}
}

const char *branch_type_name(const struct branch *branch)
{
	static const char *const names[] = { "",         "COND", "UNCOND",  "IND",    "CALL",
					     "IND_CALL", "RET",  "SYSCALL", "SYSRET", "COND_CALL",
					     "COND_RET", "ERET", "IRQ",     "SERROR", "NO_TX" };
	static const char *const extended[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",     "ARCH_4",     "ARCH_5"
	};

	if (branch->type != BRANCH_TYPE_EXTENDED)
		return names[branch->type];
	return branch->new_type < ARRAY_SIZE(extended) ? extended[branch->new_type] : "";
}

static void dump_branches(const struct sample_fields *fields, const struct event *event,
			  struct buffer *out)
{
	static const char *const speculations[] = { "", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH",
						    "SPEC_CORRECT_PATH" };

	buffer_printf(out, "... branch stack: nr:%" PRIu64 "\n", fields->branch_count);
	for (u64 i = 0; i < fields->branch_count; i++) {
		struct branch branch = sample_branch(fields, event, i);

		begin_entry(i, branch.from, out);
		buffer_printf(out, " -> %016" PRIx64 " %u cycles %c%c%c%c 0 %s %s\n", branch.to,
			      branch.cycles, branch.mispredicted ? 'M' : ' ',
			      branch.predicted ? 'P' : ' ', branch.aborted ? 'A' : ' ',
			      branch.in_transaction ? 'T' : ' ', branch_type_name(&branch),
			      speculations[branch.speculation]);
	}
	if (!fields->branch_counters)
		return;
	buffer_printf(out, "... branch stack counters: nr:%" PRIu64 "\n", fields->branch_count);
	for (u64 i = 0; i < fields->branch_count; i++) {
		begin_entry(i,
			    load_u64(fields->branch_counters + i * sizeof(u64), event->big_endian),
			    out);
		buffer_char(out, '\n');
	}
}

/* The newest call's target, and then where each call was made. */
static void dump_branch_calls(const struct sample_fields *fields, const struct event *event,
			      struct buffer *out)
{
	u64 count = fields->branch_count ? fields->branch_count + 1 : 0;

	buffer_printf(out, "... branch callstack: nr:%" PRIu64 "\n", count);
	for (u64 i = 0; i < count; i++) {
		begin_entry(i,
			    i ? sample_branch(fields, event, i - 1).from
			      : sample_branch(fields, event, 0).to,
			    out);
		buffer_char(out, '\n');
	}
}

static void dump_registers(const struct profile *profile, const char *kind,
			   const struct registers *registers, struct buffer *out)
{
	const struct arch *arch = profile->origin.arch;
	const char *abi = registers->abi & REGISTERS_64_BIT ? "64-bit"
			  : registers->abi                  ? "32-bit"
							    : "none";

	buffer_printf(out, "... %s regs: mask 0x%" PRIx64 " ABI %s\n", kind, registers->mask, abi);
	for (unsigned index = 0; index < 64; index++) {
		const char *name =
			arch && index < arch->register_count ? arch->register_names[index] : NULL;
		u64 value;

		if (registers_get(registers, index, profile->recording->big_endian, &value))
			buffer_printf(out, ".... %-5s 0x%016" PRIx64 "\n", name ? name : "unknown",
				      value);
	}
}

static void dump_counters(const struct sample_fields *fields, const struct event *event,
			  struct buffer *out)
{
	const u64 format = event->attr.read_format;

	buffer_string(out, "... sample_read:\n");
	if (format & READ_TIME_ENABLED)
		buffer_printf(out, "...... time enabled %016" PRIx64 "\n",
			      fields->counters.time_enabled);
	if (format & READ_TIME_RUNNING)
		buffer_printf(out, "...... time running %016" PRIx64 "\n",
			      fields->counters.time_running);
	if (format & READ_GROUP)
		buffer_printf(out, ".... group nr %" PRIu64 "\n", fields->counters.count);
	for (u64 i = 0; i < fields->counters.count; i++) {
		struct counter_value counter = sample_counter(fields, event, i);

		buffer_printf(out, "..... id %016" PRIx64 ", value %016" PRIx64, counter.id,
			      counter.value);
		if (format & READ_LOST)
			buffer_printf(out, ", lost %" PRIu64, counter.lost);
		buffer_char(out, '\n');
	}
}

static void dump_page_size(const char *kind, u64 size, struct buffer *out)
{
	buffer_printf(out, " .. %s page size:", kind);
	print_page_size(size, out);
	buffer_char(out, '\n');
}

static void dump_memory_fields(const struct sample_fields *fields, u64 type, struct buffer *out)
{
	if (type & SAMPLE_WEIGHT_STRUCT)
		buffer_printf(out, "... weight: %u,0x%x,0x%x\n", (u32)fields->weight,
			      (u16)fields->instruction_latency, (u16)fields->retire_latency);
	else if (type & SAMPLE_WEIGHT)
		buffer_printf(out, "... weight: %" PRIu64 "\n", fields->weight);
	if (type & SAMPLE_DATA_SRC)
		buffer_printf(out, " . data_src: 0x%" PRIx64 "\n", fields->data_source);
	if (type & SAMPLE_PHYS_ADDR)
		buffer_printf(out, " .. phys_addr: 0x%" PRIx64 "\n", fields->physical_address);
	if (type & SAMPLE_DATA_PAGE_SIZE)
		dump_page_size("data", fields->data_page_size, out);
	if (type & SAMPLE_CODE_PAGE_SIZE)
		dump_page_size("code", fields->code_page_size, out);
	if (type & SAMPLE_TRANSACTION)
		buffer_printf(out, "... transaction: %" PRIx64 "\n", fields->transaction);
}

static void dump_place(const struct sample *sample, struct buffer *out)
{
	const struct dso *dso = sample->ip.location->dso;
	const char *nowhere = sample->mode == CPU_MODE_HYPERVISOR ? "[hypervisor]" : "<not found>";

	buffer_string(out, " ... thread: ");
	buffer_name(out, sample->comm, 0);
	buffer_printf(out, ":%d\n ...... dso: ", sample->tid);
	buffer_name(out, dso ? dso->path : nowhere, 0);
	buffer_char(out, '\n');
}

void dump_sample(const struct profile *profile, const struct sample *sample, struct buffer *out)
{
	const struct event *event = profile->recording->events.items[sample->record.event];
	const u64 type = event->attr.sample_type;
	struct sample_fields fields;

	sample_all_fields(sample, profile->recording, &fields);
	buffer_printf(out,
		      "PERF_RECORD_SAMPLE(IP, 0x%x): %d/%d: %#" PRIx64 " period: %" PRIu64
		      " addr: %#" PRIx64 "\n",
		      fields.misc, fields.pid, fields.tid, fields.ip, fields.period,
		      fields.address);
	if (type & SAMPLE_CALLCHAIN)
		dump_chain(&fields, event, out);
	if (type & SAMPLE_BRANCH_STACK && event->attr.branch_sample_type & BRANCH_CALL_STACK)
		dump_branch_calls(&fields, event, out);
	else if (type & SAMPLE_BRANCH_STACK)
		dump_branches(&fields, event, out);
	if (type & SAMPLE_REGS_USER)
		dump_registers(profile, "user", &fields.user_registers, out);
	if (type & SAMPLE_REGS_INTR)
		dump_registers(profile, "intr", &fields.interrupt_registers, out);
	if (type & SAMPLE_STACK_USER)
		buffer_printf(out, "... ustack: size %zu, offset 0x%zx\n", fields.stack.size,
			      fields.stack.data
				      ? (size_t)(fields.stack.data - sample->record.bytes) -
						sizeof(u64)
				      : 0);
	dump_memory_fields(&fields, type, out);
	if (type & SAMPLE_READ)
		dump_counters(&fields, event, out);
	dump_place(sample, out);
}
