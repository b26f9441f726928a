/* A sample as the dictionary that a perf script's handler gets. */
#include "base/text.h"
#include "profile/hits.h"
#include "views/dump/memory_access.h"
#include "views/python/perf_script.h"

#define UNKNOWN "[unknown]"
/* A perf_mem_data_src that says "not available" in each of its parts. */
#define NO_DATA_SOURCE UINT64_C(0x1e05080021)

struct entry_writer {
	struct profile *profile;
	struct batch *batch;
	const struct sample *sample;
	struct pickle *pickle;
	struct sample_fields fields;
	struct buffer scratch;
};

static void add_number(struct entry_writer *writer, const char *key, u64 value)
{
	pickle_name(writer->pickle, key);
	pickle_unsigned(writer->pickle, value);
}

static void add_name(struct entry_writer *writer, const char *key, const char *name)
{
	pickle_name(writer->pickle, key);
	pickle_name(writer->pickle, name);
}

static void add_flag(struct entry_writer *writer, const char *key, bool value)
{
	pickle_name(writer->pickle, key);
	pickle_bool(writer->pickle, value);
}

static struct bytes take_scratch(struct entry_writer *writer)
{
	struct bytes bytes = { (const u8 *)writer->scratch.data, writer->scratch.size };

	writer->scratch.size = 0;
	return bytes;
}

static void add_scratch(struct entry_writer *writer, const char *key)
{
	pickle_name(writer->pickle, key);
	pickle_text(writer->pickle, take_scratch(writer));
}

static void open_entry(struct entry_writer *writer, const char *key)
{
	pickle_name(writer->pickle, key);
	pickle_open(writer->pickle);
}

static const struct event *recorded_event(const struct entry_writer *writer)
{
	return writer->profile->recording->events.items[writer->sample->record.event];
}

static void add_counters(struct entry_writer *writer)
{
	const struct event *event = recorded_event(writer);
	const struct counter_values *counters = &writer->fields.counters;

	if (event->attr.read_format & READ_TIME_ENABLED)
		add_number(writer, "time_enabled", counters->time_enabled);
	if (event->attr.read_format & READ_TIME_RUNNING)
		add_number(writer, "time_running", counters->time_running);
	open_entry(writer, "values");
	for (u64 i = 0; i < MAX(counters->count, 1); i++) {
		struct counter_value counter = counters->count
						       ? sample_counter(&writer->fields, event, i)
						       : (struct counter_value){ 0 };

		pickle_open(writer->pickle);
		pickle_unsigned(writer->pickle, counter.id);
		pickle_unsigned(writer->pickle, counter.value);
		pickle_unsigned(writer->pickle, counter.lost);
		pickle_close(writer->pickle, PICKLE_TUPLE);
	}
	pickle_close(writer->pickle, PICKLE_LIST);
}

/* The record of a group's sampled read has the leader's id. */
static u64 id_of(const struct entry_writer *writer)
{
	for (u64 i = 0; i < writer->fields.counters.count; i++) {
		u64 id = sample_counter(&writer->fields, recorded_event(writer), i).id;

		if (recording_event_by_id(writer->profile->recording, id) == writer->sample->event)
			return id ?: writer->fields.id;
	}
	return writer->fields.id;
}

static void add_numbers(struct entry_writer *writer)
{
	const struct sample *sample = writer->sample;
	const struct sample_fields *fields = &writer->fields;
	u64 type = recorded_event(writer)->attr.sample_type;
	u64 source = type & SAMPLE_DATA_SRC ? fields->data_source : NO_DATA_SOURCE;

	open_entry(writer, "sample");
	add_number(writer, "id", id_of(writer));
	add_number(writer, "stream_id", fields->stream_id);
	add_number(writer, "pid", (u32)sample->pid);
	add_number(writer, "tid", (u32)sample->tid);
	add_number(writer, "cpu", sample->cpu);
	add_number(writer, "ip", sample->ip.address);
	add_number(writer, "time", sample->time);
	add_number(writer, "period", sample->period);
	add_number(writer, "phys_addr", fields->physical_address);
	add_number(writer, "addr", fields->address);
	add_counters(writer);
	add_number(writer, "weight", fields->weight);
	add_number(writer, "ins_lat", fields->instruction_latency);
	add_number(writer, "transaction", fields->transaction);
	add_number(writer, "datasrc", source);
	print_data_source(source, &writer->scratch);
	add_scratch(writer, "datasrc_decode");
	add_number(writer, "cpumode", sample->mode);
	pickle_close(writer->pickle, PICKLE_DICTIONARY);
}

static struct build_id build_id_of(struct profile *profile, const struct dso *dso)
{
	struct build_id id = dsos_build_id(&profile->dsos, dso);
	const struct binary *binary = id.size ? NULL : profile_binary(profile, dso);

	return binary && binary->image ? binary->image->build_id : id;
}

static void add_place(struct entry_writer *writer)
{
	const struct sample *sample = writer->sample;
	const struct location *place = sample->ip.location;

	if (!place->dso)
		return;

	bool in_kernel = dso_is_in_kernel(place->dso);
	const struct address_space *space = in_kernel ? sample->kernel_space : sample->user_space;
	const struct mapping *mapping =
		space ? address_space_find(space, sample->ip.address) : NULL;
	struct build_id id = build_id_of(writer->profile, place->dso);

	add_name(writer, "dso", place->dso->path);
	buffer_string(&writer->scratch, build_id_format(&id).hex);
	add_scratch(writer, "dso_bid");
	if (mapping) {
		add_number(writer, "dso_map_start", mapping->start);
		add_number(writer, "dso_map_end", mapping->last + 1 ?: UINT64_MAX);
		add_number(writer, "map_pgoff", in_kernel ? 0 : mapping->offset);
	}
	if (place->symbol) {
		add_name(writer, "symbol", place->symbol->name);
		add_number(writer, "symoff", place->offset - place->symbol->start);
	}
}

/* An inlined function has the bounds of the symbol that holds it. */
static void add_chain_entry(struct entry_writer *writer, struct frame frame, u32 depth)
{
	const struct location *place = frame.location;
	const struct source_frame *source = place->source_count ? &place->source[depth] : NULL;
	const char *name = place->symbol ? place->symbol->name : NULL;

	if (source && depth + 1 < place->source_count)
		name = source->function;
	pickle_open(writer->pickle);
	add_number(writer, "ip", frame.address);
	if (name && place->symbol) {
		open_entry(writer, "sym");
		add_number(writer, "start", place->symbol->start);
		add_number(writer, "end", place->symbol->start + place->symbol->size);
		add_name(writer, "name", name);
		pickle_close(writer->pickle, PICKLE_DICTIONARY);
		add_number(writer, "sym_off", place->offset - place->symbol->start);
	}
	if (source && source->file) {
		buffer_printf(&writer->scratch, "%s:%u", path_base_name(source->file),
			      source->line);
		add_scratch(writer, "sym_srcline");
	}
	if (place->dso)
		add_name(writer, "dso", place->dso->path);
	pickle_close(writer->pickle, PICKLE_DICTIONARY);
}

static void add_chain(struct entry_writer *writer)
{
	open_entry(writer, "callchain");
	for (u32 i = 0; i < writer->sample->frame_count; i++) {
		struct frame frame = writer->sample->frames[i];

		for (u32 depth = 0; depth < MAX(frame.location->source_count, 1); depth++)
			add_chain_entry(writer, frame, depth);
	}
	pickle_close(writer->pickle, PICKLE_LIST);
}

static const struct location *locate(struct entry_writer *writer, u64 address)
{
	return batch_locate(writer->batch, writer->sample, address).location;
}

static void add_branch(struct entry_writer *writer, struct branch branch)
{
	const struct dso *from = locate(writer, branch.from)->dso;
	const struct dso *to = locate(writer, branch.to)->dso;

	add_number(writer, "from", branch.from);
	add_number(writer, "to", branch.to);
	add_flag(writer, "mispred", branch.mispredicted);
	add_flag(writer, "predicted", branch.predicted);
	add_flag(writer, "in_tx", branch.in_transaction);
	add_flag(writer, "abort", branch.aborted);
	add_number(writer, "cycles", branch.cycles);
	add_name(writer, "from_dsoname", from ? from->path : UNKNOWN);
	add_name(writer, "to_dsoname", to ? to->path : UNKNOWN);
}

static void add_symbol_and_offset(struct entry_writer *writer, const char *key, u64 address)
{
	const struct location *place = locate(writer, address);

	if (place->symbol)
		buffer_printf(&writer->scratch, "%s+0x%" PRIx64, place->symbol->name,
			      place->offset - place->symbol->start);
	else
		buffer_string(&writer->scratch, UNKNOWN);
	add_scratch(writer, key);
}

static void add_named_branch(struct entry_writer *writer, struct branch branch)
{
	add_symbol_and_offset(writer, "from", branch.from);
	add_symbol_and_offset(writer, "to", branch.to);
	add_name(writer, "pred", branch.predicted ? "P" : branch.mispredicted ? "M" : "-");
	add_name(writer, "in_tx", branch.in_transaction ? "X" : "-");
	add_name(writer, "abort", branch.aborted ? "A" : "-");
}

static void add_branches(struct entry_writer *writer, const char *key,
			 void (*add)(struct entry_writer *writer, struct branch branch))
{
	open_entry(writer, key);
	for (u64 i = 0; i < writer->fields.branch_count; i++) {
		pickle_open(writer->pickle);
		add(writer, sample_branch(&writer->fields, recorded_event(writer), i));
		pickle_close(writer->pickle, PICKLE_DICTIONARY);
	}
	pickle_close(writer->pickle, PICKLE_LIST);
}

static void add_registers(struct entry_writer *writer, const char *key,
			  const struct registers *registers)
{
	const struct arch *arch = writer->profile->origin.arch;
	u64 value;

	for (unsigned i = 0; registers->abi != REGISTERS_NONE && i < 64; i++) {
		const char *name =
			arch && i < arch->register_count ? arch->register_names[i] : NULL;

		if (registers_get(registers, i, writer->profile->recording->big_endian, &value))
			buffer_printf(&writer->scratch, "%5s:0x%" PRIx64 " ", name ?: "unknown",
				      value);
	}
	add_scratch(writer, key);
}

void perf_script_sample(struct profile *profile, struct batch *batch, const struct sample *sample,
			struct pickle *pickle)
{
	struct entry_writer writer = { profile, batch, sample, pickle };

	sample_all_fields(sample, profile->recording, &writer.fields);
	pickle_open(pickle);
	add_name(&writer, "ev_name", sample->event->name);
	attr_encode(&sample->event->attr, HOST_BIG_ENDIAN, &writer.scratch);
	pickle_name(pickle, "attr");
	pickle_bytes(pickle, take_scratch(&writer));
	add_numbers(&writer);
	pickle_name(pickle, "raw_buf");
	pickle_bytes(pickle, sample->raw);
	add_name(&writer, "comm", sample->comm);
	add_place(&writer);
	add_chain(&writer);
	add_branches(&writer, "brstack", add_branch);
	add_branches(&writer, "brstacksym", add_named_branch);
	add_registers(&writer, "iregs", &writer.fields.interrupt_registers);
	add_registers(&writer, "uregs", &writer.fields.user_registers);
	pickle_close(pickle, PICKLE_DICTIONARY);
	buffer_free(&writer.scratch);
}
