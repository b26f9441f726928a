/* Prints the counts of a perf.data from `stat record`, whether afar or perf wrote it. */
#pragma once

#include "perfdata/recording.h"
#include "views/stat/stat.h"

/*
 * Prints each interval as it is read. The split is not by cache, cluster or node. With none, counts
 * that were shown by CPU are so again.
 */
struct error *stat_report(struct recording *recording, struct stat_style style, int fd);
