#include "fleet/summing.h"

#include "stacks/frame_key.h"
#include "sys/kernel_file.h"
#include "text/container_name.h"

#define GENERATED_PATH "[JIT]"
#define UNKNOWN_NAME "[unknown]"

static struct fleet_file file_of(struct summing *summing, const struct dso *dso)
{
	static const u8 kinds[] = { [DSO_FILE] = CODE_FILE,
				    [DSO_VDSO] = CODE_VDSO,
				    [DSO_ANONYMOUS] = CODE_ANONYMOUS,
				    [DSO_JIT] = CODE_GENERATED,
				    [DSO_KERNEL] = CODE_KERNEL,
				    [DSO_KERNEL_MODULE] = CODE_KERNEL_MODULE,
				    [DSO_KERNEL_SYMBOL] = CODE_KERNEL_SYMBOL };
	const struct build_id id = dsos_lasting_id(&summing->profile->dsos, dso);
	/* The paths of maps and dumps have a pid in them, and that of a module a release. */
	const char *path = dso->kind == DSO_JIT && dso->pid ? GENERATED_PATH
			   : dso->kind == DSO_KERNEL_MODULE ? dso->short_name
							    : dso->path;
	struct fleet_file file = { kinds[dso->kind], sums_add_text(summing->sums, path) };

	file.id = sums_add_text(summing->sums, build_id_format(&id).hex);
	return file;
}

static void add_calls(struct fleet_sums *sums, const struct location *location,
		      struct buffer *entry)
{
	const u32 count = MAX(location->source_count, 1);

	for (u32 i = 0; i < count; i++) {
		const struct source_frame source =
			location->source_count ? location->source[i] : (struct source_frame){ 0 };
		const char *name = i + 1 < count ? source.function : location->symbol->mangled ?: location->symbol->name;
		struct fleet_call call = { sums_add_text(sums, name), .line = source.line };

		call.source = sums_add_text(sums, source.file);
		buffer_add(entry, &(u32){ sums_add(sums, ENTRY_CALL, &call, sizeof(call)) },
			   sizeof(u32));
	}
}

/* An unmapped address may be any word of the stack, so it stays here. */
static u32 add_frame(struct summing *summing, const struct sample *sample,
		     const struct frame *frame)
{
	struct fleet_sums *sums = summing->sums;
	const struct location *location = frame->location;
	const struct arch *arch = summing->profile->origin.arch;
	const struct fleet_file file =
		location->dso ? file_of(summing, location->dso)
			      : (struct fleet_file){ frame_mode(sample, frame) == CPU_MODE_KERNEL
							     ? CODE_UNMAPPED_IN_KERNEL
							     : CODE_UNMAPPED };
	struct fleet_frame head = { sums_add(sums, ENTRY_FILE, &file, sizeof(file)) };
	CLEANUP(buffer_free) struct buffer entry = { 0 };

	if (file.id) {
		/* The reader of a store does not know the processor. */
		u64 offset = location->is_return && arch
				     ? arch_code_address(arch->compat ?: arch, location->offset)
				     : location->offset;

		head.offset_low = (u32)offset;
		head.offset_high = (u32)(offset >> 32);
		head.is_return = location->is_return;
	}
	/* Each process lays its generated code out anew, so offsets there would keep stacks apart.
	 */
	if (location->symbol && !file.id && file.kind != CODE_GENERATED)
		head.offset_low = (u32)(location->offset - location->symbol->start);
	buffer_add(&entry, &head, sizeof(head));
	if (location->symbol && !file.id)
		add_calls(sums, location, &entry);
	return sums_add(sums, ENTRY_FRAME, entry.data, entry.size);
}

static void push_frame(struct summing *summing, const struct sample *sample,
		       const struct frame *frame)
{
	u32 *known = vec_slot(&summing->frames, frame->location->id);

	if (!*known || !frame->location->dso)
		*known = 1 + add_frame(summing, sample, frame);
	vec_push(&summing->stack, *known - 1);
}

static bool has_program(const struct sample *sample)
{
	return sample->mode == CPU_MODE_USER || sample->user_space->mappings ||
	       sample->user_space->before_exec;
}

static u32 add_stack(struct summing *summing, const struct sample *sample)
{
	const bool is_apart =
		!sample->frame_count || sample->frames->location != sample->ip.location;
	const struct fleet_stack head = {
		sums_add_text(summing->sums, sample->comm_is_known ? sample->comm : UNKNOWN_NAME),
		(has_program(sample) ? TRAIT_HAS_PROGRAM : 0) | (is_apart ? TRAIT_PLACE_APART : 0) |
			(sample->frame_count && sample->has_restored_caller ? TRAIT_RESTORED_CALLER
									    : 0),
		sample->mode, sample->stack_end, MIN(sample->chained_count, sample->frame_count)
	};

	summing->stack.count = 0;
	vec_slot(&summing->stack, sizeof(head) / sizeof(u32) - 1);
	memcpy(summing->stack.items, &head, sizeof(head));
	if (is_apart)
		push_frame(summing, sample, &sample->ip);
	array_for_each(frame, sample->frames, sample->frame_count)
		push_frame(summing, sample, frame);
	return sums_add(summing->sums, ENTRY_STACK, summing->stack.items,
			summing->stack.count * sizeof(u32));
}

static void remember(struct summing *summing, struct map *by_pid, s32 pid, const char *name)
{
	map_put(by_pid, (u32)pid, (void *)interner_string(&summing->names, name));
}

/* A process has the name of its first thread. */
static void follow_names(struct summing *summing, const struct sample *sample)
{
	struct comm_fields comm;

	if (sample->record.type == RECORD_COMM &&
	    comm_decode(&sample->record, sample->event, &comm) && comm.pid == comm.tid) {
		remember(summing, &summing->programs, comm.pid, comm.name);
		map_remove(&summing->containers, (u32)comm.pid);
	} else if (sample->pid == sample->tid && sample->comm_is_known) {
		remember(summing, &summing->programs, sample->pid, sample->comm);
	}
}

/* Lines are "NUMBER:CONTROLLERS:PATH". Samples go by perf_event's hierarchy, or else by version 2.
 */
static const char *cgroup_of_process(struct summing *summing, s32 pid)
{
	if (!map_get(&summing->containers, (u32)pid)) {
		AUTO_FREE char *text = kernel_file_text("/proc/%d/cgroup", pid);
		const char *found = NULL;

		for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
			char *path = strchr(line, '/'), *controller = strstr(line, "perf_event");

			if (path && ((controller && controller < path) ||
				     (!found && starts_with(line, "0::"))))
				found = path;
		}
		remember(summing, &summing->containers, pid, found ?: "/");
	}
	return map_get(&summing->containers, (u32)pid);
}

/* "/" if it is unknown. */
static const char *cgroup_of(struct summing *summing, const struct sample *sample)
{
	struct profile *profile = summing->profile;
	struct sample_fields fields;

	if (sample->event->attr.sample_type & SAMPLE_CGROUP && !sample->event->is_derived) {
		sample_all_fields(sample, profile->recording, &fields);

		const char *path = tasks_cgroup_path(profile->tasks, fields.cgroup);

		if (*path == '/')
			return path;
	}
	return summing->is_of_this_machine ? cgroup_of_process(summing, sample->pid) : "/";
}

/* What tells series apart. Equal texts are mostly equal pointers. */
struct sample_source {
	const struct event *event;
	const char *program, *cgroup;
	size_t program_length;
};

static u32 add_series(struct summing *summing, const struct sample_source *source)
{
	const struct event_attr *attr = &source->event->attr;
	const char *host_name = summing->profile->recording->host_name;
	CLEANUP(buffer_free) struct buffer container = { 0 };
	AUTO_FREE char *host = xasprintf("host=%s", is_known(host_name) ? host_name : UNKNOWN_NAME);
	AUTO_FREE char *program =
		xasprintf("program=%.*s", (int)source->program_length, source->program);
	AUTO_FREE string_list labels = { 0 };
	const struct fleet_series event = {
		sums_add_text(summing->sums, source->event->name), attr->type, (u32)attr->config,
		(u32)(attr->config >> 32),
		(attr->sample_type & (SAMPLE_CALLCHAIN | SAMPLE_STACK_USER) ? SERIES_HAS_STACKS
									    : 0) |
			(source->event->is_derived ? SERIES_IS_DERIVED : 0)
	};

	array_for_each(label, summing->labels->items, summing->labels->count)
		vec_push(&labels, *label);
	vec_push(&labels, host);
	vec_push(&labels, program);
	if (strcmp(source->cgroup, "/")) {
		buffer_string(&container, "container=");
		buffer_container_name(&container, source->cgroup);
		vec_push(&labels, buffer_text(&container));
	}
	return sums_add_series(summing->sums, &event, &labels);
}

static u32 series_of(struct summing *summing, const struct sample *sample)
{
	const char *program = map_get(&summing->programs, (u32)sample->pid);
	struct sample_source source = { sample->event, is_known(program) ? program : UNKNOWN_NAME,
					cgroup_of(summing, sample) };

	/* The kernel has a "kworker/3:1" for each CPU, and more. */
	source.program_length =
		has_program(sample) ? strlen(source.program) : 1 + strcspn(source.program + 1, "/");

	u32 id = interner_add(&summing->sources, &source, sizeof(source));

	if (id == summing->series.count)
		vec_push(&summing->series, add_series(summing, &source));
	return summing->series.items[id];
}

static struct error *add_samples(void *context, struct batch *batch)
{
	struct summing *summing = context;

	array_for_each(sample, batch->samples, batch->count) {
		struct fleet_row row = { 0 };

		follow_names(summing, sample);
		if (sample->record.type != RECORD_SAMPLE)
			continue;
		if (summing->time_of)
			row.time = summing->time_of(summing->context, sample);
		row.series = series_of(summing, sample);
		row.stack = add_stack(summing, sample);
		sums_add_row(summing->sums, row, (struct weight){ sample->period, 1 });
	}
	return NULL;
}

struct pass summing_pass(struct summing *summing)
{
	return (struct pass){ .needs = NEED_STACKS | NEED_SYMBOLS | NEED_INLINES | NEED_RECORDS |
				       NEED_ONLY_FLEETING_NAMES,
			      .work = add_samples,
			      .sequential = true,
			      .context = summing };
}

void summing_forget_sums(struct summing *summing)
{
	vec_free(&summing->frames);
	interner_free(&summing->sources);
	vec_free(&summing->series);
	vec_free(&summing->stack);
	map_free(&summing->containers);
}

void summing_free(struct summing *summing)
{
	summing_forget_sums(summing);
	map_free(&summing->programs);
	interner_free(&summing->names);
}
