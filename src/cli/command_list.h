/*
 * Every command, in the order of the help. COMMAND(x) stands for `const struct command x_command`.
 * FULL_COMMAND(x, "name") is one that the board build lacks, defined in a file NAME.full.c.
 * Whoever includes this file defines both macros.
 */

COMMAND(record)
COMMAND(stat)
COMMAND(top)
COMMAND(list)
COMMAND(report)
FULL_COMMAND(annotate, "annotate")
COMMAND(script)
FULL_COMMAND(diff, "diff")
FULL_COMMAND(export, "export")
COMMAND(sched)
COMMAND(timechart)
COMMAND(lock)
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
