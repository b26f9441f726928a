/*
 * Every command, in the order of the help. COMMAND(x) stands for `const struct command x_command`
 * and for the feature x of mk/features.mk. Whoever includes this file defines the macro.
 */

COMMAND(record)
COMMAND(stat)
COMMAND(top)
COMMAND(list)
COMMAND(report)
COMMAND(annotate)
COMMAND(script)
COMMAND(diff)
COMMAND(export)
COMMAND(sched)
COMMAND(timechart)
COMMAND(lock)
COMMAND(kvm)
COMMAND(evlist)
COMMAND(probe)
COMMAND(doctor)
COMMAND(archive)
COMMAND(buildid_list)
COMMAND(buildid_cache)
COMMAND(inject)
COMMAND(config)
COMMAND(test)
COMMAND(help)
COMMAND(version)
