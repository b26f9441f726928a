/* Values as the kernel can fetch them: from a register or a constant, through a chain of loads. */
#pragma once

#include "probe/points/instances.h"

/* The kernel has 16 steps for an argument, some of which start and end it. */
#define MOST_LOADS 12

enum fetch_base {
	FROM_CONSTANT,
	FROM_REGISTER,
	FROM_FILE /* the first offset is an address in the ELF file */
};

/* The base, then for each load the word at that plus its offset, then plus `addend`. */
struct fetch {
	enum fetch_base base;
	u8 register_index; /* perf's */
	u8 load_count;     /* more than MOST_LOADS if there were too many */
	s64 offsets[MOST_LOADS];
	s64 addend;
	const char *name; /* of the variable, which wins among the symbols at its address */
	bool is_address;  /* the object lies there; else this is its value */
};

static inline void fetch_add(struct fetch *fetch, s64 offset)
{
	fetch->addend = (s64)((u64)fetch->addend + (u64)offset);
}

/* Makes it the object's value, if it is its address. */
void fetch_load(struct fetch *fetch);

/* Some of the bytes of a variable, which may be spread over several places. */
struct part {
	u64 offset, size;
	bool is_whole;
};

/* Errors here say what is the matter with "it", a variable. */
struct error *fetch_from_expression(struct probe_target *target, const struct probe_site *site,
				    const struct unit *unit, struct bytes expression,
				    struct part part, struct fetch *fetch);
/* In the kernel's syntax. `is_user` marks loads that a kprobe makes from user memory. */
struct error *fetch_write(struct probe_target *target, const struct probe_site *site,
			  struct fetch fetch, bool is_user, struct buffer *out);
/* False if the kernel has no name for it. */
bool register_write(const struct arch *arch, u8 index, struct buffer *out);
