/* Takes each record through the processor, and hands its state on to the next. */
#include <sys/sysmacros.h>

#include "record/machine.h"
#include "record/samples/visit.h"
#include "record/synthesis.h"
#include "sys/proc.h"

static enum kernel_symbols kernel_symbols_for(const struct event_list *event_list)
{
	bool samples_kernel = false, points_at_data = false;

	vec_for_each(event, &event_list->events) {
		samples_kernel |= !(event->attr.flags & ATTR_EXCLUDE_KERNEL);
		points_at_data |= !!(event->attr.sample_type & (SAMPLE_ADDR | SAMPLE_RAW));
	}
	return !samples_kernel  ? KERNEL_SYMBOLS_NONE
	       : points_at_data ? KERNEL_SYMBOLS_ALL
				: KERNEL_SYMBOLS_OF_CODE;
}

/* Takes over `kernel`. */
static struct record_processor *new_processor(const struct event_list *event_list,
					      const struct open_events *events,
					      struct live_kernel *kernel, const char *cache_root,
					      struct warnings *warnings)
{
	struct record_processor *processor = NEW(struct record_processor);

	processor->event_list = event_list;
	processor->events = events;
	processor->kernel = kernel;
	processor->files = mapped_files_new(cache_root, &processor->size_limit, warnings);
	processor->jit.warnings = warnings;
	processor->jit.limit = &processor->size_limit;
	processor->clock_offset = time_namespace_offset(events->all.items[0]->attr.clockid);
	processor->arch = machine_arch();
	processor->tasks = tasks_new(&processor->dsos);
	processor->scratch = HOST_ENCODER;
	return processor;
}

struct record_processor *record_processor_new(const struct event_list *event_list,
					      const struct open_events *events,
					      const char *cache_root, struct warnings *warnings)
{
	return new_processor(event_list, events,
			     live_kernel_new(kernel_symbols_for(event_list), warnings), cache_root,
			     warnings);
}

struct record_processor *record_processor_succeed(struct record_processor *earlier,
						  const char *cache_root)
{
	struct live_kernel *kernel = earlier->kernel;

	if (earlier->counts.kernel_symbol_changes || earlier->counts.lost)
		return record_processor_new(earlier->event_list, earlier->events, cache_root,
					    earlier->jit.warnings);
	earlier->kernel = NULL;
	return new_processor(earlier->event_list, earlier->events, kernel, cache_root,
			     earlier->jit.warnings);
}

void record_processor_forget_rules(struct record_processor *processor)
{
	unwinder_free(processor->unwinder);
	free(processor->frames);
	free(processor->addresses);
	free(processor->stack_pointers);
	processor->unwinder = NULL;
	processor->frames = NULL;
	processor->addresses = processor->stack_pointers = NULL;
	mapped_files_forget_tables(processor->files);
}

void record_processor_free(struct record_processor *processor)
{
	if (!processor)
		return;
	record_processor_forget_rules(processor);
	missed_mappings_free(&processor->missed);
	encoder_free(&processor->scratch);
	vec_free(&processor->jit_hit_rounds);
	map_free(&processor->live_processes);
	carry_over_free(processor->carry_over);
	tasks_free(processor->tasks);
	dsos_free(&processor->dsos);
	jit_files_free(&processor->jit);
	mapped_files_free(processor->files);
	if (processor->kernel)
		live_kernel_free(processor->kernel);
	free(processor);
}

void record_processor_begin(struct record_processor *processor, struct writer *writer,
			    enum name_route route)
{
	processor->writer = writer;
	processor->names = (struct name_sender){ route,
						 writer,
						 processor->kernel,
						 processor->files,
						 &processor->jit,
						 processor->runtimes,
						 monotonic_now(),
						 processor->round };
	if (has_runtimes(processor))
		runtimes_begin(processor->runtimes);
	processor->size_limit.spent = 0;
	processor->size_limit.room = size_limit_room_for_files(&processor->size_limit, 0);
	processor->counts = (struct processed_counts){ 0 };
	memset(processor->recent_hits, 0, sizeof(processor->recent_hits));
	memset(&processor->busy_processes, 0, sizeof(processor->busy_processes));
	vec_free(&processor->jit_hit_rounds);
	live_kernel_begin(processor->kernel, route == NAMES_TO_FILE, &processor->scratch,
			  processor->events->all.items[0]);
	write_scratch(processor);
}

void record_processor_note_gap(struct record_processor *processor)
{
	if (!processor->missed.may_be_any)
		memset(processor->recent_hits, 0, sizeof(processor->recent_hits));
	missed_mappings_note_gap(&processor->missed);
}

void record_processor_meet(struct record_processor *processor, struct record *record)
{
	const struct event *event = processor->events->all.items[record->event];
	struct mmap_fields mmap;

	if (record->type == RECORD_LOST)
		record_processor_note_gap(processor);
	if (has_runtimes(processor))
		runtimes_meet(processor->runtimes, record, event);
	if (record->type != RECORD_MMAP2 || !mmap_decode(record, event, &mmap))
		return;

	struct file_identity identity =
		mapped_files_meet(processor->files, &mmap,
				  time_on_clock(processor, event, record->time, CLOCK_REALTIME));

	if (identity.is_hidden_from_perf)
		mmap2_set_code_id((u8 *)record->bytes, &identity.id);
	else if (identity.id.size)
		mmap2_set_build_id((u8 *)record->bytes, &identity.id, HOST_BIG_ENDIAN);
	jit_files_meet(&processor->jit, &mmap);
	if (has_runtimes(processor) && identity.fd)
		runtimes_meet_mapping(processor->runtimes, &mmap, record->time, &identity.id,
				      *identity.fd);
}

static void make_up_for_missed_mappings(struct visit *visit)
{
	struct record_processor *processor = visit->processor;
	const struct sample_fields *fields = &visit->fields;
	const struct mapping *mapping = address_space_find(visit->space, fields->ip);

	if ((mapping && mapping->executable) || (fields->misc & MISC_CPU_MODE) != CPU_MODE_USER ||
	    !missed_mappings_are_due(&processor->missed, fields->pid))
		return;

	CLEANUP(encoder_free) struct encoder records = HOST_ENCODER;

	synthesize_process(&records, processor->events->all.items[0], fields->pid,
			   open_events_map_data(processor->events), fields->time);
	record_processor_follow(processor, &records);
	visit->space = space_of(processor, fields);
}

/* Changes the sample in place, or else leaves another form of it in `scratch`. */
static void take_sample(struct record_processor *processor, struct record *record,
			const struct event *event)
{
	struct visit visit = { processor, event };

	tally_sample(&processor->counts.samples, record->time);
	if (!sample_decode(record, event, &visit.fields))
		return;
	visit.space = space_of(processor, &visit.fields);
	if (unlikely(processor->missed.may_be_any))
		make_up_for_missed_mappings(&visit);
	visit_hit_recorded_addresses(&visit);

	bool has_copy =
		event->attr.sample_type & SAMPLE_STACK_USER && visit.fields.user_registers.values;

	if (has_copy && processor->event_list->events.items[event->index].is_unwound) {
		has_copy = !visit_replace_copy_by_frames(&visit, record);
	} else if (has_copy) {
		visit_cut_off_secrets(&visit, record);
		visit_hit_plain_copy(&visit);
	}
	name_sender_precede_sample(&processor->names, has_copy);
}

static void take_other(struct record_processor *processor, const struct record *record,
		       const struct event *event)
{
	struct task_fields task;
	struct comm_fields comm;
	struct mmap_fields mmap;
	struct lost_fields lost;

	tasks_apply(processor->tasks, record, event);
	processor->counts.kernel_symbol_changes += record->type == RECORD_KSYMBOL;
	if (record->type == RECORD_LOST && lost_decode(record, event, &lost))
		processor->counts.lost += lost.count;
	if (record->type == RECORD_COMM && comm_decode(record, event, &comm)) {
		map_put(&processor->live_processes, (u32)comm.pid, processor);
		if (comm.is_exec)
			jit_files_new_program(
				&processor->jit, comm.pid, record->time,
				time_on_clock(processor, event, record->time, CLOCK_REALTIME));
	}
	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
	    mmap_decode(record, event, &mmap) && mmap.executable)
		busy_processes_forget(&processor->busy_processes, mmap.pid);
	if (record->type == RECORD_FORK && task_decode(record, event, &task)) {
		map_put(&processor->live_processes, (u32)task.pid, processor);
		if (task.pid == task.tid) {
			busy_processes_forget(&processor->busy_processes, task.pid);
			jit_files_new_program(
				&processor->jit, task.pid, record->time,
				time_on_clock(processor, event, record->time, CLOCK_REALTIME));
		}
	}
}

void record_processor_inherit(struct record_processor *processor, struct record_processor *earlier,
			      u64 time, struct bytes waiting)
{
	CLEANUP(encoder_free) struct encoder records = HOST_ENCODER, waits = HOST_ENCODER;

	carry_over_write(earlier->carry_over, processor->events->all.items[0], time, &records,
			 &waits);
	processor->carry_over = earlier->carry_over;
	earlier->carry_over = NULL;
	processor->runtimes = earlier->runtimes;
	carry_over_move(processor->carry_over, processor->tasks, time);

	size_t carried_size = records.out.size;

	encode_bytes(&records, waiting);
	for (size_t at = 0; at < records.out.size;) {
		struct record record =
			open_events_record(processor->events, (const u8 *)records.out.data + at);
		const struct event *event = processor->events->all.items[record.event];
		bool is_carried = at < carried_size;
		struct mmap_fields mmap;

		at += record.size;
		if (is_carried)
			take_other(processor, &record, event);
		if (record.type != RECORD_MMAP2 || !mmap_decode(&record, event, &mmap))
			continue;
		mapped_files_inherit(processor->files, earlier->files, &mmap,
				     !task_is_gone(mmap.pid));
		jit_files_meet(&processor->jit, &mmap);
		if (is_carried)
			carry_over_take(processor->carry_over, &record, event);
	}
}

struct record_processor *record_processor_replace(struct record_processor *earlier,
						  const char *cache_root,
						  bool (*next_record)(void *, struct record *),
						  void *context)
{
	struct record_processor *processor =
		new_processor(earlier->event_list, earlier->events, earlier->kernel, cache_root,
			      earlier->jit.warnings);
	struct mmap_fields mmap;

	for (struct record record; next_record(context, &record);) {
		if (record.type != RECORD_MMAP2 ||
		    !mmap_decode(&record, processor->events->all.items[record.event], &mmap))
			continue;
		mapped_files_inherit(processor->files, earlier->files, &mmap, true);
		jit_files_inherit(&processor->jit, &earlier->jit, mmap.pid);
	}
	processor->watcher = earlier->watcher;
	processor->runtimes = earlier->runtimes;
	if (earlier->missed.may_be_any)
		missed_mappings_note_gap(&processor->missed);
	earlier->kernel = NULL;
	record_processor_free(earlier);
	return processor;
}

void record_processor_retake(struct record_processor *processor, const struct record *record)
{
	struct visit visit = { processor, processor->events->all.items[record->event] };

	if (record->type != RECORD_SAMPLE) {
		take_other(processor, record, visit.event);
		return;
	}
	tally_sample(&processor->counts.samples, record->time);
	if (!sample_decode(record, visit.event, &visit.fields))
		return;
	visit.space = space_of(processor, &visit.fields);
	visit_hit_recorded_addresses(&visit);

	bool has_copy = visit.event->attr.sample_type & SAMPLE_STACK_USER &&
			visit.fields.user_registers.values;

	if (has_copy && processor->event_list->events.items[record->event].is_unwound) {
		processor->counts.unfinished += visit.fields.stack.size > 0;
		visit_hit_words_of_copy(&visit);
	} else if (has_copy) {
		visit_hit_plain_copy(&visit);
	}
	name_sender_precede_sample(&processor->names, has_copy);
}

bool record_processor_is_full(const struct record_processor *processor)
{
	return size_limit_is_reached(&processor->size_limit, writer_size(processor->writer));
}

/* Leaves the other form in `scratch`. A file that no path leads to has the inode 0. */
static void replace_build_id_by_inode(struct record_processor *processor,
				      const struct record *record, const struct event *event)
{
	struct mmap_fields mmap;
	struct stat status;

	if (record->type != RECORD_MMAP2 ||
	    !(record_misc(record, HOST_BIG_ENDIAN) & MISC_MMAP_BUILD_ID) ||
	    !mmap_decode(record, event, &mmap))
		return;
	if (*mmap.path != '/' || stat(mmap.path, &status))
		status = (struct stat){ 0 };
	encode_bytes(&processor->scratch, (struct bytes){ record->bytes, record->size });
	mmap2_set_inode((u8 *)processor->scratch.out.data, major(status.st_dev),
			minor(status.st_dev), status.st_ino);
}

static void take(struct record_processor *processor, struct record *record, bool may_lend)
{
	const struct event *event = processor->events->all.items[record->event];

	open_events_rename_late(processor->events, record);
	if (unlikely(processor->watcher) &&
	    !processor->watcher->see(processor->watcher, record, event, processor->tasks))
		return;
	if (record->type != RECORD_SAMPLE) {
		take_other(processor, record, event);
		if (processor->writes_inodes)
			replace_build_id_by_inode(processor, record, event);
		if (has_runtimes(processor))
			runtimes_take(processor->runtimes, record, event);
	} else if (record_processor_is_full(processor)) {
		return;
	} else {
		take_sample(processor, record, event);
	}

	struct record written = *record;

	if (processor->scratch.out.size) {
		written.bytes = (const u8 *)processor->scratch.out.data;
		written.size = (u32)processor->scratch.out.size;
	}
	if (processor->carry_over)
		carry_over_take(processor->carry_over, &written, event);
	if (processor->scratch.out.size)
		write_scratch(processor);
	else if (may_lend)
		writer_lend(processor->writer, (struct bytes){ record->bytes, record->size });
	else
		writer_add(processor->writer, (struct bytes){ record->bytes, record->size });
}

void record_processor_take(struct record_processor *processor, struct record *record)
{
	take(processor, record, record->type == RECORD_SAMPLE);
}

void record_processor_take_early(struct record_processor *processor, struct record *sample)
{
	take(processor, sample, false);
}

void record_processor_follow(struct record_processor *processor, const struct encoder *records)
{
	for (size_t at = 0; at < records->out.size;) {
		struct record record =
			open_events_record(processor->events, (const u8 *)records->out.data + at);

		at += record.size;
		record_processor_meet(processor, &record);
		record_processor_take(processor, &record);
	}
}

static void reserve_for_files(struct record_processor *processor)
{
	struct size_limit *limit = &processor->size_limit;

	limit->room = size_limit_room_for_files(limit, writer_size(processor->writer));
	if (!limit->bytes || record_processor_is_full(processor))
		return;
	limit->reserved = jit_files_size_due(&processor->jit, limit->room);
	limit->reserved += mapped_files_size_due(processor->files, limit->room - limit->reserved);
}

void record_processor_end_round(struct record_processor *processor)
{
	busy_processes_weigh_all(&processor->busy_processes, processor->tasks, processor->files);
	reserve_for_files(processor);
	if (has_runtimes(processor))
		runtimes_end_round(processor->runtimes);
	processor->has_looked_for_modules = false;
	tasks_next_epoch(processor->tasks);
	tasks_release_epochs(processor->tasks, ++processor->round);
}
