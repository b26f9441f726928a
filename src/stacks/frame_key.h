/* Frames, reduced to what a view tells apart: a function, a source line, a file. */
#pragma once

#include "profile/sample.h"

#define NO_FRAME_KEY UINT32_MAX

enum {
	FACET_DSO = 1 << 0,
	FACET_FUNCTION = 1 << 1, /* with its DSO; the offset where no function is known */
	FACET_OFFSET = 1 << 2,   /* with its function */
	FACET_SIZE = 1 << 3,
	FACET_FILE = 1 << 4,
	FACET_LINE = 1 << 5,           /* with its file */
	FACET_LINE_OR_OFFSET = 1 << 6, /* the offset only where no line is known */
	FACET_NAME = 1 << 7,           /* a function and its DSO by name, so overloads are one */
	FACET_LOCATION = 1 << 8,       /* what another tool needs to find the address in a file */
	FACET_FULL_DSO_PATH = 1 << 9,
	FACET_FULL_SOURCE_PATH = 1 << 10,
	FACET_SYMBOL =
		1 << 11, /* with FACET_NAME: the symbol's start, and its name still mangled */
};

/* What the facets leave out is zero, and so is what is unknown. Equal names are equal pointers. */
struct frame_key {
	u64 start, size; /* of the symbol */
	u64 offset;      /* in the DSO; without one, the address */
	const char *dso, *function, *file;
	const struct dso *located_in; /* FACET_LOCATION */
	u32 line;
	u8 mode;     /* enum cpu_mode */
	u8 dso_kind; /* enum dso_kind */
	bool is_inlined;
	bool is_return : 1, has_source : 1; /* FACET_LOCATION */
	bool is_mangled : 1;                /* FACET_SYMBOL */
};

/* For the `depth` below: the function that is really there, with the line of the address itself. */
#define WHOLE_FRAME UINT32_MAX

/*
 * Sets all of `key`, padding too, so that it can be hashed. `depth` picks one of the frame's source
 * frames, from the innermost. The names are the profile's, and not yet equal pointers.
 */
void frame_key_of(struct frame_key *key, const struct sample *sample, const struct frame *frame,
		  u32 depth, unsigned facets);
enum cpu_mode frame_mode(const struct sample *sample, const struct frame *frame);

/* These order by content. An unknown name, which is NULL, comes last. */
int compare_names(const char *left, const char *right);
int frame_key_compare_functions(const struct frame_key *left, const struct frame_key *right);
int frame_key_compare_offsets(const struct frame_key *left, const struct frame_key *right);
int frame_key_compare_lines(const struct frame_key *left, const struct frame_key *right);
/* 0 only for equal keys, unless they have FACET_LOCATION. */
int frame_key_compare(const struct frame_key *left, const struct frame_key *right);
