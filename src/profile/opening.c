/* Opening what the user names: a recording, or an archive that holds one. */
#include "perfdata/opening.h"
#include "archive/unpacked.h"
#include "profile/profile.h"

static struct error *open_archived(const char *path, const struct profile_options *given,
				   struct unpacked *archive, struct warnings *warnings,
				   struct profile **profile)
{
	struct profile_options options = *given;
	struct recording *recording;

	if (!archive->recording)
		return error_new(
			"%s: holds no recording; if it holds symbols, add them to the cache "
			"with 'afar archive --unpack'",
			path);
	TRY(error_wrap(recording_open(archive->recording, warnings, &recording), "%s", path));
	recording->path = arena_strdup(&recording->arena, path);
	options.paths.archive = archive->folder;
	if (!options.paths.vmlinux)
		options.paths.kallsyms = options.paths.kallsyms ?: archive->kallsyms;
	return profile_new(recording, &options, profile);
}

struct error *profile_open(const char *path, const struct profile_options *options,
			   struct warnings *warnings, struct profile **profile)
{
	struct recording *recording;
	struct unpacked *archive;

	TRY(search_paths_check(&options->paths, warnings));
	if (!strcmp(path, "-") || !is_archive(path)) {
		TRY(recording_open(path, warnings, &recording));
		return profile_new(recording, options, profile);
	}
	TRY(unpacked_open(path, options->archive_limit_mib, &archive));

	struct error *error = open_archived(path, options, archive, warnings, profile);

	if (error)
		unpacked_close(archive);
	else
		(*profile)->archive = archive;
	return error;
}

void profile_remove_unpacked(struct profile *profile)
{
	unpacked_close(profile->archive);
	profile->archive = NULL;
}
