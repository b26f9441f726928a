/* How each recording begins and ends. */

#include "base/built_with.h"
#include "record/guests/guest_kernels.h"
#include "record/lifecycle/state.h"
#include "record/machine.h"
#include "record/synthesis.h"
#include "record/syscalls/open_files.h"

#define MAP_COPIES_SHARE_OF_TABLES 4
#define NAME_BEFORE_EXEC "afar-exec"

static enum name_route route_of_names(const struct recorder *recorder)
{
	return !recorder->is_stream            ? NAMES_TO_FILE
	       : recorder->options->stays_here ? NAMES_TO_THIS_MACHINE
					       : NAMES_TO_PIPE;
}

/* By a dump's start, the descriptors may stand for other files. */
static void attach_open_files(const struct recorder *recorder, struct encoder *attachments)
{
	if (BUILT_WITH(trace) && recorder->options->open_files && !recorder->options->keeps_history)
		open_files_attach(recorder->options->open_files, recorder->target, attachments);
}

static void describe_at_start(struct recorder *recorder, struct bytes marks)
{
	CLEANUP(encoder_free) struct encoder attachments = HOST_ENCODER, build_ids = HOST_ENCODER;
	struct writer *writer = recorder->writer;

	machine_describe(writer, recorder->event_list, &recorder->options->command_line);
	if (recorder->clock)
		machine_describe_clock(
			writer, clock_watch_begin(recorder->clock,
						  recorder->end_time ?: recorder_now(recorder)));
	if (recorder->tracepoints.out.size)
		writer_set_feature(writer, FEATURE_TRACING_DATA,
				   encoder_bytes(&recorder->tracepoints));
	if (recorder->options->sampling.branches)
		writer_set_feature(writer, FEATURE_BRANCH_STACK, (struct bytes){ 0 });
	encode_bytes(&attachments, marks);
	machine_attach_time_zone(&attachments);
	attach_open_files(recorder, &attachments);
	name_sender_promise(route_of_names(recorder), recorder->processor->kernel, &attachments);
	live_kernel_list_loaded(recorder->processor->kernel, !recorder->is_stream, &build_ids);
	if (BUILT_WITH(kvm) && recorder->options->guests)
		guest_kernels_list_build_ids(recorder->options->guests, &build_ids);
	writer_set_feature(writer, FEATURE_BUILD_ID, encoder_bytes(&build_ids));
	writer_set_feature(writer, FEATURE_AFAR, encoder_bytes(&attachments));
}

void recorder_start_measuring(struct recorder *recorder)
{
	const struct target *target = recorder->target;

	recorder->has_begun = true;
	if (target->kind == TARGET_COMMAND) {
		synthesize_name(&recorder->snapshot, first_event(recorder), target->tasks.items[0],
				target->tasks.items[0], NAME_BEFORE_EXEC, 0);
		return;
	}
	/* Events on running tasks are on already, but what came so far may lack its mappings. */
	if (target_is_attached(target)) {
		ring_reader_take(recorder->reader, &recorder->rounds[0]);
		recorder->rounds[0].size = 0;
	} else if (!recorder->options->sampling.starts_later) {
		recorder_set_enabled(recorder, true);
	}
	recorder_describe_running_tasks(recorder);
}

struct error *recorder_replace_writer(struct recorder *recorder,
				      const struct destination *destination,
				      unsigned compression_level)
{
	const struct writer_options options = {
		direct_output_begin(&recorder->output, destination,
				    recorder->status.room.budget.backlog),
		HOST_BIG_ENDIAN, compression_level, recorder->described.items,
		recorder->described.count
	};

	writer_free(recorder->writer);
	recorder->writer = NULL;
	recorder->is_stream = destination->is_stream;
	return writer_new(&options, &recorder->writer);
}

void recorder_begin_records(struct recorder *recorder, enum name_route route)
{
	recorder->processor->jit.copies.limit =
		(size_t)MIN(recorder->status.room.budget.tables / MAP_COPIES_SHARE_OF_TABLES,
			    LARGEST_MAP_COPIES);
	record_processor_begin(recorder->processor, recorder->writer, route);
}

struct error *recorder_start_file(struct recorder *recorder, const struct destination *destination,
				  struct bytes marks)
{
	CLEANUP(encoder_free) struct encoder guests = HOST_ENCODER;

	TRY(recorder_replace_writer(recorder, destination, recorder->options->compression_level));
	describe_at_start(recorder, marks);
	TRY(writer_start(recorder->writer));
	recorder_begin_records(recorder, route_of_names(recorder));
	if (BUILT_WITH(kvm) && recorder->options->guests)
		guest_kernels_map(recorder->options->guests, first_event(recorder), &guests);
	writer_add(recorder->writer, encoder_bytes(&guests));
	return NULL;
}

struct error *recorder_begin(struct recorder *recorder, const struct destination *destination)
{
	CLEANUP(encoder_free) struct encoder carried = HOST_ENCODER, waits = HOST_ENCODER;

	recorder->status.losses = (struct losses){ 0 };
	TRY(recorder_start_file(recorder, destination, (struct bytes){ 0 }));
	if (!recorder->has_begun)
		recorder_start_measuring(recorder);
	else if (recorder->processor->carry_over)
		carry_over_write(recorder->processor->carry_over, first_event(recorder),
				 recorder->end_time, &carried, &waits);
	writer_add(recorder->writer, encoder_bytes(&carried));
	record_processor_follow(recorder->processor, &recorder->snapshot);
	buffer_free(&recorder->snapshot.out);
	recorder_describe_containers(recorder);
	writer_add_mark(recorder->writer, RECORD_FINISHED_INIT);
	record_processor_follow(recorder->processor, &waits);
	/* They were counted in the file before. */
	recorder->processor->counts.samples.count = recorder->processor->counts.unfinished = 0;
	return writer_flush(recorder->writer);
}

void recorder_limit_size(struct recorder *recorder, u64 bytes)
{
	struct size_limit *limit = &recorder->processor->size_limit;

	*limit = (struct size_limit){ bytes };
	limit->room = size_limit_room_for_files(limit, 0);
}

/* The kernel tells of a loss only with the next record that fits, so the last may be untold. */
static void write_total_losses(struct recorder *recorder)
{
	struct losses *losses = &recorder->status.losses;

	vec_for_each(selected, &recorder->event_list->events) {
		size_t index = (size_t)(selected - recorder->event_list->events.items);
		u64 *before = vec_slot(&recorder->lost_before, index), total = 0;
		struct counter_reading reading;

		vec_for_each(counter, &selected->counters) {
			error_free(counter_read(selected, counter, &reading));
			total += reading.lost;
		}
		total = MAX(total, *before);
		losses->in_kernel += total - *before;
		recorder_write_loss(
			recorder,
			recorder->events.all
				.items[watcher_hides(recorder->options->watcher, index) ? 0
											: index],
			RECORD_LOST_SAMPLES,
			total - *before + (index ? 0 : losses->pressure.dropped));
		*before = total;
	}
}

static void attach_pressure(const struct recorder *recorder, struct encoder *attachments)
{
	const struct pressure_counts *pressure = &recorder->status.losses.pressure;
	CLEANUP(encoder_free) struct encoder counts = HOST_ENCODER;

	if (!pressure->shortened && !pressure->dropped)
		return;
	encode_u64(&counts, pressure->shortened);
	encode_u64(&counts, pressure->dropped);
	encode_attachment(attachments, &(struct attachment){ ATTACHMENT_PRESSURE,
							     recorder->status.room.budget.total,
							     .content = encoder_bytes(&counts) });
}

/* A pipe has no features at its end. */
static void write_pressure(struct recorder *recorder)
{
	CLEANUP(encoder_free) struct encoder attachments = HOST_ENCODER;

	attach_pressure(recorder, &attachments);
	writer_add_supplement(recorder->writer, encoder_bytes(&attachments));
}

static void describe_at_end(struct recorder *recorder, u64 end_time, struct bytes marks)
{
	CLEANUP(encoder_free)
	struct encoder attachments = HOST_ENCODER, build_ids = HOST_ENCODER, times = HOST_ENCODER;
	const struct recorder_options *options = recorder->options;
	struct record_processor *processor = recorder->processor;

	encode_bytes(&attachments, marks);
	machine_attach_time_zone(&attachments);
	attach_open_files(recorder, &attachments);
	encode_attachment(&attachments, &(struct attachment){ ATTACHMENT_END_TIME, end_time });
	attach_pressure(recorder, &attachments);
	if (recorder->clock)
		clock_watch_attach(recorder->clock, true, &attachments);
	name_sender_finish(&processor->names, options->keeps_all_files, &build_ids, &attachments);
	if (options->lists_no_files) {
		build_ids.out.size = 0;
		live_kernel_list_build_ids(processor->kernel, false, &build_ids);
	}
	if (recorder->kcore)
		live_kernel_attach_code(processor->kernel, recorder->kcore, &attachments);
	/* If the cache cannot be written, the files have told so already. */
	if (options->cache_root)
		error_free(live_kernel_store(processor->kernel, options->cache_root));
	encode_u64(&times, processor->counts.samples.first_time);
	encode_u64(&times, processor->counts.samples.last_time);
	writer_set_feature(recorder->writer, FEATURE_SAMPLE_TIME, encoder_bytes(&times));
	if (BUILT_WITH(kvm) && recorder->options->guests)
		guest_kernels_list_build_ids(recorder->options->guests, &build_ids);
	writer_set_feature(recorder->writer, FEATURE_BUILD_ID, encoder_bytes(&build_ids));
	writer_set_feature(recorder->writer, FEATURE_AFAR, encoder_bytes(&attachments));
}

struct error *recorder_finish_file(struct recorder *recorder, struct bytes marks)
{
	if (recorder->is_stream)
		write_pressure(recorder);
	if (recorder->options->describes_tasks_at_end)
		recorder_describe_tasks_at_end(recorder);
	TRY(writer_flush(recorder->writer));
	describe_at_end(recorder, recorder->end_time, marks);
	TRY(direct_output_end(&recorder->output));
	return writer_finish(recorder->writer);
}

struct error *recorder_end(struct recorder *recorder, bool goes_on)
{
	TRY(recorder_catch_up(recorder, goes_on));
	write_total_losses(recorder);
	TRY(recorder_finish_file(recorder, (struct bytes){ 0 }));
	/* Mappings may be among the lost records, and /proc can make up for those. */
	if (goes_on && recorder->processor->counts.lost)
		recorder_take_snapshot(recorder, recorder_find_processes, 0);
	return NULL;
}
