/* What all commands that read a recording share: options, opening, progress, pager and warnings. */
#pragma once

#include "base/atomic_file.h"
#include "base/config.h"
#include "cli/options.h"
#include "cli/sweeper.h"
#include "cli/terminal.h"
#include "fleet/desk/selection.h"
#include "perfdata/joining.h"
#include "profile/profile.h"

#define DEFAULT_INPUT "perf.data"

/* As in perf, this is how `afar --buildid-dir DIR COMMAND` reaches the command. */
#define BUILD_ID_DIR_VARIABLE "PERF_BUILDID_DIR"

/* The kernel takes memory back faster than free() does. Only a sanitizer needs to see it freed. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define FREE_BEFORE_EXIT true
#elif defined(__has_feature)
#define FREE_BEFORE_EXIT (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define FREE_BEFORE_EXIT false
#endif

struct reading_settings {
	const char *input; /* default: standard input if that is a pipe, else perf.data */
	bool force, quiet;
	unsigned verbose;
	struct profile_options profile;
	const char *inputs[MOST_JOINED_FILES]; /* each -i; `input` is the first */
	size_t input_count;
	bool takes_stores; /* the command has store_options, and can count summed samples */
	struct store_question question;
	bool frees_profile; /* for a command that goes on to others */
};

/* For OPTION_GROUP, all over a struct reading_settings. */
extern const struct option input_options[];   /* -i -f */
extern const struct option finding_options[]; /* -i -f -j, where files are */
extern const struct option reading_options[]; /* those, -v and demangling */
extern const struct option time_options[];    /* --time --utc */
extern const struct option filter_options[];  /* --comms --dsos --symbols --pid --tid -C --time */
extern const struct option store_options[];   /* --where --since --until */
/* --debug-dir, over a struct debug_dirs. */
extern const struct option debug_dir_options[];
/* --cputype --no-merge, over a struct core_options. */
extern const struct option core_option_group[];

struct reading {
	struct profile *profile;
	struct warnings warnings;
	struct config config;
	struct progress *progress;
	struct sweeper sweeper;
	struct output_check output_check;
	bool quiet;     /* the warnings are not said */
	bool frees_all; /* on closing, since the process goes on */
};

/* For OPTION_CALL over a const char *: the -i of a command that reads one recording. */
struct error *parse_only_input_option(void *field, const char *value);
/* For OPTION_CALL over a struct conditions. */
struct error *parse_condition_option(void *field, const char *value);
/* For such a command with input_options. */
struct error *reading_refuse_several(const struct reading_settings *settings);
/* Fails if writing `output` would destroy the recording or the archive that is read. */
struct error *reading_check_output(const struct reading_settings *settings, const char *output);
struct error *reading_open(struct reading *reading, const struct reading_settings *settings);
/* Opens a file that is made from `recording`. It is private unless anyone may read that. */
struct error *atomic_file_open_for(struct atomic_file *output, const char *path,
				   const struct recording *recording);
/* For a command that is about to draw on the terminal itself. */
void reading_end_progress(struct reading *reading);
/* Ends the pager, prints the warnings, and frees. Fit for CLEANUP on a zeroed `reading`. */
void reading_close(struct reading *reading);
