/* A whole recording, through every stage of a pass. */
#include <sys/mman.h>

#include "base/file.h"
#include "perfdata/opening.h"
#include "profile/profile.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static struct error *visit(void *context, struct batch *batch)
{
	const struct profile *profile = context;

	for (const struct sample *sample = batch->samples; sample < batch->samples + batch->count;
	     sample++) {
		const struct event *event = profile->recording->events.items[sample->record.event];
		const struct trace_format *format = profile_trace_format(profile, sample->event);
		struct sample_fields fields;

		buffer_name(&batch->text, sample->comm, 0);
		if (sample->record.type != RECORD_SAMPLE)
			continue;
		sample_all_fields(sample, profile->recording, &fields);
		for (u64 i = 0; i < fields.branch_count; i++)
			batch_locate(batch, sample, sample_branch(&fields, event, i).to);
		for (u32 i = 0; i < sample->frame_count; i++)
			buffer_hex(&batch->text, sample->frames[i].location->offset, 0);
		if (format)
			trace_format_print(format, sample->raw, NULL, &batch->text);
	}
	return NULL;
}

static struct error *read_all(int fd, struct warnings *warnings)
{
	/* Not a folder, so nothing is ever found in it. */
	const struct profile_options options = {
		.paths = { .symfs = "/dev/null", .build_id_dir = "/dev/null" }, .jobs = 1
	};
	struct recording *recording;
	struct profile *profile;

	TRY(recording_open_fd(fd, "input", warnings, &recording));
	TRY(profile_new(recording, &options, &profile));

	struct error *error = profile_run(
		profile, &(struct pass){ .needs = NEED_STACKS | NEED_SYMBOLS | NEED_RECORDS,
					 .work = visit,
					 .context = profile });

	profile_free(profile);
	return error;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	CLEANUP(warnings_free) struct warnings warnings = { 0 };
	int fd = memfd_create("input", MFD_CLOEXEC);

	error_free(write_all(fd, data, size, "input") ?: read_all(fd, &warnings));
	return 0;
}
