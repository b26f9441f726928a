/* Packs the files that a recording needs into a tar file. */
#pragma once

#include "finder/source_files.h"
#include "profile/profile.h"

struct pack_options {
	const char *output;
	/* The recording's file or folder. If NULL, only files with a build id go in, as in perf. */
	const char *recording;
	bool has_sources;
	bool reads_dwarf; /* to learn which sources, dwz and .dwo files are needed */
	const struct source_paths *source_paths;
};

struct pack_summary {
	size_t binaries, sources, missing_sources;
	size_t missing; /* programs and libraries that were hit, and have no file here */
	bool has_kallsyms;
};

struct error *pack_profile(struct profile *profile, const struct pack_options *options,
			   struct pack_summary *summary);
