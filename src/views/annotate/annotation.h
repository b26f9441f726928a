/*
 * Disassembles a function, and gives each instruction its samples and source line.
 *
 *	hot_functions_add() in a pass, then hot_functions_gather() and hot_functions_ranked();
 *	annotate() for each function that is wanted, on as many threads as you like.
 */
#pragma once

#include "views/annotate/instructions.h"

#define LARGEST_ANNOTATED_FUNCTION (4 * MIB)

struct annotation_options {
	struct disassembler_options disassembler;
	struct source_paths sources; /* without `symfs`, the profile's is used */
	struct warnings *
		source_warnings; /* for files that are missing or changed; NULL for the profile's */
	bool no_source_text;     /* source files are not sought */
	bool no_source_lines;    /* nor is debug information read */
};

struct annotator;

/* What `options` points to must outlive the annotator, and that must outlive its annotations. */
struct annotator *annotator_new(struct profile *profile, const struct annotation_options *options);
void annotator_free(struct annotator *annotator);

/*
 * Thread-safe. The error says why there is no code to show, in the same words for all functions
 * of a DSO. Free the annotation after a failure, too.
 */
struct error *annotate(struct annotator *annotator, const struct hot_function *function,
		       struct annotation *annotation);
/* Counts the samples anew, from a later state of the same function. */
void annotation_set_hits(struct annotation *annotation, const struct hot_function *function,
			 size_t event_count);
void annotation_free(struct annotation *annotation);

/* The samples of a source line, wherever in the function its instructions are. */
struct line_weight {
	const char *file; /* NULL for instructions without a line */
	u32 line;
	struct weight *weights; /* by event */
};

typedef VEC(struct line_weight) line_weight_list;

/* The lines that have samples, heaviest first by `event`. The weights live in `arena`. */
line_weight_list annotation_line_weights(const struct annotation *annotation, size_t event_count,
					 u32 event, struct arena *arena);
