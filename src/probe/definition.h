/* Probes as the kernel takes and lists them, and the files of them that -D writes. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/build_id.h"
#include "base/error.h"

enum probe_target_kind {
	TARGET_KERNEL,
	TARGET_MODULE,
	TARGET_PROGRAM
};

/* Strings live in an arena. Several definitions with one name are the sites of one event. */
struct probe_definition {
	bool is_return;
	u32 most_active; /* returns awaited at once; 0 for the kernel's choice */
	const char *group, *event;

	enum probe_target_kind kind;
	const char *file;   /* a program's path or a module's name; "" for the kernel */
	const char *symbol; /* NULL in a program, and for a bare address */
	u64 offset;         /* from the symbol, or in the program's file */
	u64 semaphore;      /* the file offset of a marker's counter, or 0 */
	struct build_id build_id;

	const char *arguments; /* each after a space */
	const char *where;     /* for people; or NULL */
	bool may_be_renamed;
};

typedef VEC(struct probe_definition) definition_list;

bool is_same_event(const struct probe_definition *left, const struct probe_definition *right);
/* Whether no definition before `definition` in the list is of its event. */
bool is_first_of_event(const definition_list *definitions,
		       const struct probe_definition *definition);

/* SYMBOL+OFFSET or PATH:OFFSET. */
void definition_write_place(const struct probe_definition *definition, struct buffer *out);
/* One line for kprobe_events or uprobe_events. */
void definition_write(const struct probe_definition *definition, struct buffer *out);
/* Their lines, with comments that hold the build ids. The kernel passes over those. */
void definitions_write(const definition_list *definitions, struct buffer *out);
/* Appends what is in such a text. `path` is for messages. */
struct error *definitions_parse(const char *path, struct bytes text, struct arena *arena,
				definition_list *definitions);
