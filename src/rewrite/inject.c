#include "rewrite/inject.h"

#include "base/built_with.h"
#include "finder/cache_store.h"
#include "perfdata/reader.h"
#include "perfdata/supplements.h"
#include "perfdata/writer.h"
#include "profile/hits.h"
#include "profile/stored_chain.h"
#include "rewrite/jit_mappings.h"
#include "symbols/kernel_evidence.h"

/* Deeper than any reader's default, since the copy is gone afterwards. */
#define DEEPEST_CHAIN (LARGEST_RECORD / sizeof(u64))

struct injection {
	struct profile *profile;
	const struct inject_options *options;
	const struct destination *destination;
	struct writer *writer;

	VEC(bool) is_listed;      /* by DSO */
	struct interner listed;   /* paths */
	struct encoder build_ids; /* the feature section */
	size_t clock_steps_sent;
	struct attachment_walk attachments_sent;
	struct jit_mappings jit;
	atomic_size_t unwound, cut_for_good;
};

/* Without that flag the kernel's own chain has user frames, which would come twice. */
static bool has_stack_copies(const struct event *event)
{
	const u64 needed = SAMPLE_CALLCHAIN | SAMPLE_REGS_USER | SAMPLE_STACK_USER;

	return (event->attr.sample_type & needed) == needed &&
	       event->attr.flags & ATTR_EXCLUDE_CALLCHAIN_USER;
}

struct error *inject_check(const struct recording *recording, const struct inject_options *options)
{
	bool has_copies = false;

	if (recording->features[FEATURE_AUXTRACE].data)
		return error_new("%s: has a hardware trace, which afar cannot copy",
				 recording->path);
	if (options->jit_folder && recording_progress(recording) < 0)
		return error_new("--jit needs whole jitdump files, which a pipe brings only at its "
				 "end; save it to a file first");
	vec_for_each(event, &recording->events)
		has_copies |= has_stack_copies(*event);
	if (options->unwind_copies && !has_copies)
		return error_new("%s: was not recorded with --call-graph dwarf, so it has no stack "
				 "copies to convert",
				 recording->path);
	return NULL;
}

/* The writer makes these itself, or they describe a layout that the output does not have. */
static bool is_framing(enum record_type type)
{
	return type == RECORD_FINISHED_ROUND || type == RECORD_HEADER_ATTR ||
	       type == RECORD_HEADER_FEATURE || type == RECORD_HEADER_TRACING_DATA ||
	       type == RECORD_HEADER_EVENT_TYPE || type == RECORD_COMPRESSED ||
	       type == RECORD_COMPRESSED2;
}

static u32 count_kernel_frames(const struct sample_fields *fields, bool big_endian)
{
	u32 count = 0;

	for (u64 i = 0; i < fields->chain_length; i++) {
		u64 word = load_u64(fields->chain + 8 * i, big_endian);

		if (word == CHAIN_USER)
			break;
		count += word < CHAIN_FIRST_MARKER;
	}
	return count;
}

/* False if it has no copy: a kernel thread's sample, or one that was unwound already. */
static bool add_unwound(struct injection *injection, const struct sample *sample,
			struct encoder *out)
{
	const struct recording *recording = injection->profile->recording;
	u64 addresses[DEEPEST_CHAIN];
	struct unwound_chain chain = { addresses, 0, chain_end_of_stack(sample->stack_end) };
	struct sample_fields fields;

	if (sample->stack_end == STACK_NOT_UNWOUND ||
	    !has_stack_copies(recording->events.items[sample->record.event]))
		return false;
	sample_all_fields(sample, recording, &fields);
	if (!fields.user_registers.values)
		return false;
	for (u32 i = count_kernel_frames(&fields, out->big_endian); i < sample->frame_count; i++)
		addresses[chain.count++] = sample->frames[i].address;
	chain.chained_count = sample->chained_count;
	encode_unwound_sample(out, &sample->record, &fields, chain);
	injection->unwound++;
	injection->cut_for_good +=
		chain.end == CHAIN_END_FILE_MISSING || chain.end == CHAIN_END_NO_RULE;
	return true;
}

static struct error *encode_batch(void *context, struct batch *batch)
{
	struct injection *injection = context;
	struct encoder out = { batch->text, injection->profile->recording->big_endian };
	struct error *error = NULL;

	for (size_t i = 0; i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];
		const struct record *record = &sample->record;

		if (record->type == RECORD_AUXTRACE && !error)
			error = error_new("%s: has a hardware trace, which afar cannot copy",
					  injection->profile->recording->path);
		/* One record is a sample of each counter that it reads. */
		if (error || is_framing(record->type) ||
		    (i && sample[-1].record.bytes == record->bytes))
			continue;
		if (BUILT_WITH(jit_files) && injection->options->jit_folder)
			error = jit_mappings_add(&injection->jit, sample, &out);
		if (!injection->options->unwind_copies || !add_unwound(injection, sample, &out))
			encode_bytes(&out, (struct bytes){ record->bytes, record->size });
	}
	batch->text = out.out;
	return error;
}

/* That of the file which the finder took for it; for the kernel, else this machine's if it fits. */
static struct build_id find_build_id(struct profile *profile, const struct dso *dso)
{
	struct build_id id = dsos_build_id(&profile->dsos, dso);
	const struct binary *binary = id.size ? NULL : profile_binary(profile, dso);
	const struct elf_file *file = binary ? binary->image ?: binary->debug : NULL;

	if (file &&
	    (dso->kind != DSO_KERNEL || !kernel_vmlinux_refusal(profile_symbolizer(profile, dso))))
		return file->build_id;
	if (!binary || !dso_is_in_kernel(dso) || !runs_recorded_kernel(profile->finder, &id))
		return id;

	AUTO_FREE char *name = kernel_module_name(dso->path);

	return dso->kind == DSO_KERNEL ? running_kernel_build_id() : running_module_build_id(name);
}

/* Once the vdso has a build id, perf seeks it in the cache alone. */
static void cache_file(const struct injection *injection, const struct dso *dso)
{
	const struct binary *binary = injection->options->cache && !dso_is_in_kernel(dso)
					      ? profile_binary(injection->profile, dso)
					      : NULL;

	if (binary && binary->image && binary->image->build_id.size)
		warnings_add_error(
			injection->profile->warnings,
			cache_store_add(injection->options->cache, dso->path, binary->image));
}

static void list_dso(struct injection *injection, const struct dso *dso)
{
	if (!dso || *vec_slot(&injection->is_listed, dso->id))
		return;
	injection->is_listed.items[dso->id] = true;

	struct build_id_entry entry = { dso->path, find_build_id(injection->profile, dso), -1,
					dso_is_in_kernel(dso) ? CPU_MODE_KERNEL : CPU_MODE_USER };
	CLEANUP(encoder_free)
	struct encoder record = { .big_endian = injection->build_ids.big_endian };

	if (!entry.id.size && profile_binary(injection->profile, dso))
		warnings_add(injection->profile->warnings,
			     "%s: no build id was added, as no such file with one was found; give "
			     "--symfs",
			     dso->path);
	if (!entry.id.size || !interner_add_new(&injection->listed, entry.path))
		return;
	cache_file(injection, dso);
	encode_build_id_entry(&record, &entry);
	encode_bytes(&injection->build_ids, encoder_bytes(&record));
	if (injection->destination->is_stream)
		writer_add(injection->writer, encoder_bytes(&record));
}

/* A pipe tells of the clock's steps as they happen, so the copied features may lack them. */
static void send_clock_steps(struct injection *injection)
{
	const struct recording *recording = injection->profile->recording;
	CLEANUP(encoder_free) struct encoder section = { .big_endian = recording->big_endian };

	while (injection->clock_steps_sent < recording->clock_steps.count)
		encode_clock_step(&section,
				  recording->clock_steps.items[injection->clock_steps_sent++]);
	writer_add_supplement(injection->writer, encoder_bytes(&section));
}

/* Those that came through a pipe after its start. A file gets them at its end. */
static void send_late_attachments(struct injection *injection)
{
	const struct attachments *attachments = &injection->profile->recording->attachments;

	injection->attachments_sent.index = attachments->all.count;
	for (const struct attachment *part;
	     injection->destination->is_stream &&
	     (part = attachments_next(attachments, &injection->attachments_sent));)
		writer_add_attachment(injection->writer, part, NULL);
}

static void set_attachments(struct injection *injection)
{
	const struct recording *recording = injection->profile->recording;
	const struct clock_steps *steps = &recording->clock_steps;
	CLEANUP(encoder_free) struct encoder section = { .big_endian = recording->big_endian };
	CLEANUP(supplements_free) struct supplements joined = { 0 };
	struct attachment_walk walk = { 0 };

	if (!steps->count && !recording->attachments.first_late)
		return;
	for (const struct attachment *part;
	     (part = attachments_next(&recording->attachments, &walk));)
		if (part->kind != ATTACHMENT_CLOCK_STEP)
			supplements_join(&joined, part);
	supplements_encode(&joined, &section);
	for (size_t i = 0; i < steps->count; i++)
		encode_clock_step(&section, steps->items[i]);
	writer_set_feature(injection->writer, FEATURE_AFAR, encoder_bytes(&section));
}

static struct error *write_batch(void *context, struct batch *batch)
{
	struct injection *injection = context;

	for (size_t i = 0; injection->options->build_ids && i < batch->count; i++) {
		const struct sample *sample = &batch->samples[i];

		list_dso(injection, sample->ip.location->dso);
		for (u32 j = 0; j < sample->frame_count; j++)
			list_dso(injection, sample->frames[j].location->dso);
	}
	send_clock_steps(injection);
	send_late_attachments(injection);
	writer_add(injection->writer, buffer_bytes(&batch->text));
	writer_add_mark(injection->writer, RECORD_FINISHED_ROUND);
	return writer_flush(injection->writer);
}

static void set_build_ids(struct injection *injection)
{
	if (injection->build_ids.out.size)
		writer_set_feature(injection->writer, FEATURE_BUILD_ID,
				   encoder_bytes(&injection->build_ids));
}

static void copy_features(struct injection *injection)
{
	const struct recording *recording = injection->profile->recording;

	for (unsigned feature = 0; feature < FEATURE_LIMIT; feature++)
		if (recording->features[feature].data && feature != FEATURE_DIR_FORMAT &&
		    feature != FEATURE_BUILD_ID)
			writer_set_feature(injection->writer, feature,
					   recording->features[feature]);
	vec_for_each(entry, &recording->build_ids) {
		interner_add_new(&injection->listed, entry->path);
		encode_build_id_entry(&injection->build_ids, entry);
	}
	set_build_ids(injection);
}

static struct error *write_recording(struct injection *injection)
{
	const struct inject_options *options = injection->options;
	struct pass pass = {
		.needs = NEED_RECORDS | NEED_HIDDEN | NEED_INTERPRETER |
			 (options->build_ids || options->unwind_copies || options->jit_folder
				  ? NEED_STACKS
				  : 0),
		.max_stack = DEEPEST_CHAIN - 1,
		.work = encode_batch,
		.sequential = options->jit_folder,
		.finish = write_batch,
		.context = injection,
	};

	copy_features(injection);
	TRY(writer_start(injection->writer));
	TRY(profile_run(injection->profile, &pass));
	if (options->jit_folder && !injection->jit.functions.keys.count)
		warnings_add(
			injection->profile->warnings,
			"--jit: no sample lies in the code of a jitdump, so nothing was added");
	if (injection->cut_for_good)
		warnings_add(injection->profile->warnings,
			     "%zu of %zu stacks were cut for want of a file or an unwind rule, and "
			     "stay so "
			     "in the output; keep the input, and see 'afar doctor'",
			     (size_t)injection->cut_for_good, (size_t)injection->unwound);
	set_build_ids(injection);
	send_late_attachments(injection);
	set_attachments(injection);
	return writer_finish(injection->writer);
}

struct error *inject(struct profile *profile, const struct inject_options *options,
		     const struct destination *destination)
{
	const struct recording *recording = profile->recording;
	struct injection injection = { profile, options, destination,
				       .build_ids.big_endian = recording->big_endian,
				       .jit = { profile, options->jit_folder } };
	struct writer_options output = { .destination = *destination,
					 .big_endian = recording->big_endian,
					 .events = recording->events.items,
					 .event_count = recording->events.count };

	TRY(writer_new(&output, &injection.writer));

	struct error *error = write_recording(&injection);

	writer_free(injection.writer);
	if (BUILT_WITH(jit_files))
		jit_mappings_free(&injection.jit);
	vec_free(&injection.is_listed);
	interner_free(&injection.listed);
	encoder_free(&injection.build_ids);
	return error;
}
