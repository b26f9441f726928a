/* SDT markers: the places and operands that <sys/sdt.h> lists in a program's notes. */
#pragma once

#include "probe/points/instances.h"

#define MOST_MARKER_OPERANDS 12

struct marker {
	const char *provider, *name;
	u64 address, semaphore;                     /* the latter is 0 if there is none */
	const char *operands[MOST_MARKER_OPERANDS]; /* SIZE@ASSEMBLY */
	size_t operand_count;
};

typedef VEC(const struct marker *) marker_list;

/* The markers live as long as the target. */
struct error *read_markers(struct probe_target *target, marker_list *markers);
struct error *find_marker_sites(struct probe_target *target, const struct probe_point *point,
				site_list *sites);
/* An operand and its type in the kernel's syntax; NULL if the kernel cannot fetch it. */
const char *marker_operand(struct probe_target *target, const struct probe_site *site, size_t index,
			   const char **type);
