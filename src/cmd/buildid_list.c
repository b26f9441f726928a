/* `afar buildid-list`: the build ids in a recording or a binary. */
#include "archive/unpacked.h"
#include "cli/guest_options.h"
#include "cli/reading.h"
#include "cli/terminal.h"
#include "cmd/commands.h"
#include "cmd/kvm.h"
#include "profile/hits.h"

#define ID_COLUMN (2 * BUILD_ID_MAX_SIZE)

struct buildid_list_settings {
	struct reading_settings reading;
	bool with_hits, kernel;
};

#define FIELD(name) offsetof(struct buildid_list_settings, name)

static const struct option options[] = {
	{ OPTION_FLAG, 'H', "with-hits", FIELD(with_hits), NULL,
	  "Only files that a sample or its recorded chain touches" },
	{ OPTION_FLAG, 'k', "kernel", FIELD(kernel), NULL, "The build id of the running kernel" },
	{ OPTION_MISSING, 'm', "kernel-maps" },
	{ OPTION_MISSING, 'v', "verbose" },
	{ OPTION_GROUP, .offset = FIELD(reading), .group = input_options },
	{ 0 },
};

/* Of compressed files only kernel modules are looked into: the others are archives. */
static struct elf_file *open_if_elf(const char *path)
{
	struct elf_file *elf = NULL;

	if (path && strcmp(path, "-") && (strstr(path, ".ko.") || !is_archive(path)))
		error_free(elf_open(path, &elf));
	return elf;
}

static struct error *print_one(const char *name, struct build_id id, struct buffer *out)
{
	if (!id.size)
		return error_new("%s: has no build id", name);
	buffer_printf(out, "%s\n", build_id_format(&id).hex);
	return NULL;
}

static struct error *print_recorded(const struct buildid_list_settings *settings,
				    struct buffer *out)
{
	CLEANUP(reading_close) struct reading reading = { 0 };
	AUTO_FREE build_id_list list = { 0 };

	TRY(reading_open(&reading, &settings->reading));
	TRY(profile_list_build_ids(reading.profile, settings->with_hits, &list));
	vec_for_each(entry, &list) {
		buffer_printf(out, "%-*s ", ID_COLUMN, build_id_format(&entry->id).hex);
		buffer_name(out, entry->path, 0);
		buffer_char(out, '\n');
	}
	return NULL;
}

static struct error *run_as(const struct command *command, struct guest_options guests, int argc,
			    char **argv)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct buildid_list_settings settings = { .reading.profile.off_cpu = OFF_CPU_NEVER };

	settings.reading.profile.guests = guests;
	TRY(options_parse(command, argc, argv, &settings, NULL));
	if (BUILT_WITH(guests) && guests.guest && !settings.kernel)
		TRY(guest_options_settle(&settings.reading));
	if (settings.kernel && (settings.with_hits || settings.reading.input))
		return error_new("-k is about the running kernel, and goes with neither -i nor -H");

	struct elf_file *elf = open_if_elf(settings.reading.input);
	struct error *error;

	if (settings.kernel)
		error = print_one("/sys/kernel/notes", running_kernel_build_id(), &text);
	else if (elf)
		error = print_one(elf->path, elf->build_id, &text);
	else
		error = print_recorded(&settings, &text);
	elf_close(elf);
	return error ?: terminal_write(&text);
}

static struct error *run(int argc, char **argv, int *status UNUSED)
{
	return run_as(&buildid_list_command, (struct guest_options){ 0 }, argc, argv);
}

const struct command buildid_list_command = {
	.name = "buildid-list",
	.summary = "List the build ids of a recording, an ELF file or the running kernel",
	.usage = "[OPTIONS]",
	.options = options,
	.run = run,
};

static struct error *run_for_guests(int argc, char **argv, int *status UNUSED)
{
	return run_as(&kvm_buildid_list_command, GUESTS_BY_DEFAULT, argc, argv);
}

static const struct option kvm_options[] = {
	{ OPTION_GROUP, .offset = FIELD(reading.profile.guests), .group = guest_option_group },
	{ OPTION_GROUP, .group = options },
	{ 0 },
};

const struct command kvm_buildid_list_command = {
	.name = "buildid-list",
	.title = "kvm buildid-list",
	.summary = "List the build ids of a recording of guests",
	.usage = "[OPTIONS]",
	.options = kvm_options,
	.run = run_for_guests,
};
