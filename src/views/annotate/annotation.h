/*
 * A function's instructions with their samples, targets and source lines.
 *
 *	hot_functions_add() in a pass, then hot_functions_gather() and hot_functions_ranked();
 *	annotate() for each function that is wanted, on as many threads as you like.
 */
#pragma once

#include "disasm/branches.h"
#include "finder/source_files.h"
#include "views/annotate/hot_functions.h"

#define NO_INSTRUCTION UINT32_MAX
#define LARGEST_ANNOTATED_FUNCTION (4 * MIB)

struct annotation_options {
	struct disassembler_options disassembler;
	struct source_paths sources; /* without `symfs`, the profile's is used */
	struct warnings *
		source_warnings; /* for files that are missing or changed; NULL for the profile's */
	bool no_source_text;     /* source files are not sought */
	bool no_source_lines;    /* nor is debug information read */
};

/* Where a branch goes, or what an instruction reads. All of its text is untrusted. */
struct instruction_target {
	bool has_address;
	u64 address;
	const char *name;            /* of the function or object there; NULL if unknown */
	u64 distance;                /* from the start of that */
	u32 instruction;             /* its index, if it is in this function; else NO_INSTRUCTION */
	const struct symbol *symbol; /* if it is in this DSO, so that it can be annotated */
};

struct annotated_instruction {
	u64 address; /* as objdump shows it; in generated code, at run time */
	struct bytes bytes;
	const char *mnemonic, *operands;
	bool is_data;

	enum branch_kind branch;
	bool is_direct; /* a branch whose last operand is `target`, which `operands` leaves out */
	struct instruction_target target;
	u32 jump_count; /* how many jumps in this function come here */

	/* Innermost first: its own line, then each inlined call's. Equal chains in a row are
	 * shared. */
	const struct source_frame *frames;
	u32 frame_count;
	const struct source_file *source; /* of the first frame; NULL if not sought or unknown */

	const struct weight *weights; /* by event; they add up to the function's */
};

struct annotation {
	const struct dso *dso;
	const struct symbol *symbol;
	const struct arch *arch;
	VEC(struct annotated_instruction) instructions; /* at least one; no gaps between them */
	struct weight *weights;                         /* by event */
	struct arena arena;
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

/* The index of the instruction that covers an address, or NO_INSTRUCTION. */
u32 annotation_find(const struct annotation *annotation, u64 address);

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
