/* What the commands of `afar kvm` share: which side they are about, and the guests' files. */
#pragma once

#include "cli/reading.h"
#include "events/event_list.h"

/* For OPTION_GROUP, all over a struct guest_options. */
extern const struct option guest_side_options[]; /* --guest --host */
extern const struct option guest_file_options[]; /* --guestkallsyms and the like */
extern const struct option guest_option_group[]; /* both */

/* For the settings of a kvm command, before its options are parsed. */
#define GUESTS_BY_DEFAULT ((struct guest_options){ .guest = true })

struct error *guest_options_check(const struct guest_options *options);
/* perf.data.guest, perf.data.host, or for both perf.data.kvm. */
const char *guest_options_file_name(const struct guest_options *options);
/* Checks the options of a command that reads, and gives it its default input. */
struct error *guest_options_settle(struct reading_settings *settings);
/* Adds the default event if there is none, and keeps those without :G or :H to the chosen side. */
struct error *guest_options_choose_events(const struct guest_options *options,
					  struct event_list *event_list);
