/* afar kvm record and afar kvm stat record, which a board has too. */
#include "cli/guest_options.h"
#include "cmd/kvm.h"
#include "cmd/record.h"
#include "record/guests/guest_kernels.h"
#include "sys/tracefs.h"

#define FIELD(name) offsetof(struct kvm_record_settings, name)

struct kvm_record_settings {
	struct record_settings record;
	struct guest_options guests;
	struct guest_kernels kernels;
};

static struct error *add_if_present(struct event_list *event_list, const char *name,
				    bool *is_present)
{
	CLEANUP(arena_free) struct arena arena = { 0 };
	AUTO_FREE tracepoint_list matches = { 0 };

	TRY(event_list_find_tracefs(event_list));
	tracefs_match(event_list->tracefs, "kvm", name, &arena, &matches);
	*is_present = matches.count;
	return matches.count ? event_list_add(event_list, arena_printf(&arena, "kvm:%s", name))
			     : NULL;
}

struct error *kvm_add_exit_events(struct event_list *event_list)
{
	bool is_present;

	TRY(add_if_present(event_list, "kvm_entry", &is_present));
	if (!is_present)
		return error_new(
			"this kernel has no tracepoint kvm:kvm_entry: KVM is not loaded, or "
			"this is neither x86 nor arm64");
	TRY(event_list_add(event_list, "kvm:kvm_exit"));
	TRY(add_if_present(event_list, "kvm_mmio", &is_present));
	return add_if_present(event_list, "kvm_pio", &is_present);
}

static struct error *settle_output(struct kvm_record_settings *settings)
{
	settings->record.output =
		settings->record.output ?: guest_options_file_name(&settings->guests);
	return guest_options_check(&settings->guests);
}

static struct error *prepare_samples(struct record_settings *record)
{
	struct kvm_record_settings *settings = (struct kvm_record_settings *)record;

	TRY(settle_output(settings));
	TRY(guest_options_choose_events(&settings->guests, &record->event_list));
	record->recorder.guests = &settings->kernels;
	return guest_kernels_read(&settings->kernels, &settings->guests.files,
				  record->recorder.warnings);
}

/* An exit whose entry was not recorded would be paired with a later one. */
static struct error *prepare_exits(struct record_settings *record)
{
	const struct sampling_options *sampling = &record->recorder.sampling;

	TRY(settle_output((struct kvm_record_settings *)record));
	if (sampling->frequency || sampling->period > 1 || record->toggles.count > 2)
		return error_new("exits are timed by all of their events, so -F, -c and a -D with "
				 "several ranges do not apply");
	if (record->target.cpus)
		warnings_add(record->recorder.warnings,
			     "-C: times are right only for virtual CPUs that are pinned there");
	return kvm_add_exit_events(&record->event_list);
}

static struct error *run_record(int argc, char **argv, int *status)
{
	struct kvm_record_settings settings = { .guests = GUESTS_BY_DEFAULT };
	struct error *error = record_as(&kvm_record_command, &settings.record, prepare_samples,
					argc, argv, status);

	guest_kernels_free(&settings.kernels);
	return error;
}

static struct error *run_stat_record(int argc, char **argv, int *status)
{
	struct kvm_record_settings settings = { .guests = GUESTS_BY_DEFAULT };

	return record_as(&kvm_stat_record_command, &settings.record, prepare_exits, argc, argv,
			 status);
}

static const struct option sample_options[] = {
	{ OPTION_GROUP, .offset = FIELD(guests), .group = guest_option_group },
	{ OPTION_GROUP, .group = record_options },
	{ 0 },
};

const struct command kvm_record_command = {
	.name = "record",
	.title = "kvm record",
	.summary = "Sample guests, and with --host the host too",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = sample_options,
	.options_come_first = true,
	.run = run_record,
};

static const struct option exit_options[] = {
	{ OPTION_GROUP, .offset = FIELD(guests), .group = guest_side_options },
	{ OPTION_GROUP, .group = record_options },
	{ 0 },
};

const struct command kvm_stat_record_command = {
	.name = "record",
	.title = "kvm stat record",
	.summary = "Record each time that a guest stops and goes on",
	.usage = "[OPTIONS] [--] [COMMAND...]",
	.options = exit_options,
	.options_come_first = true,
	.run = run_stat_record,
};
