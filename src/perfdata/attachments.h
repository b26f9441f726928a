/* afar's own feature section: what a recording needs of its machine. See docs/format.md. */
#pragma once

#include "base/arena.h"
#include "perfdata/encoder.h"

#define ATTACHMENTS_VERSION 1
/* Opens the records that carry pieces of a feature section: "AFARPART" when little-endian. */
#define FEATURE_PIECE_MAGIC UINT64_C(0x5452415052414641)
/* A file's feature table ends with that magic, and the offset and size of this section. */
#define OWN_ENTRY_SIZE 24

enum attachment_kind {
	ATTACHMENT_TIME_ZONE = 1,  /* key: seconds east of UTC, signed. name: such as "CET" */
	ATTACHMENT_KERNEL_SYMBOLS, /* key: the start of the kernel or module. name: as mapped */
	ATTACHMENT_FILE,           /* name: as mapped. content: the vdso or another ELF file */
	ATTACHMENT_JIT_MAP,        /* key: the pid. content: its perf-PID.map */
	ATTACHMENT_JIT_DUMP,       /* key: the pid. name: as mapped. content: its jitdump */
	ATTACHMENT_END_TIME,       /* key: when measuring stopped, by the samples' clock */
	/* key: the pid. content: when the next program got the pid, then the map until then */
	ATTACHMENT_EARLIER_JIT_MAP,
	ATTACHMENT_CLOCK_STEP, /* key: a time just after it. content: the wall clock then, a u64 */
	/* key: the bound on memory. content: stack copies shortened, then samples dropped, as u64
	 */
	ATTACHMENT_PRESSURE,
	/* key: a bit for each kind that a pipe sends ahead of the samples that need it */
	ATTACHMENT_PROMISE,
	/* content: offset and size, as u64, of each supplement that a finished file needs */
	ATTACHMENT_SUPPLEMENT_INDEX,
	/* content: a pid and a descriptor, as u32, and its name, for each that was open at the
	 * start */
	ATTACHMENT_OPEN_FILES,
	ATTACHMENT_TRIGGER, /* see trigger_marks.h */
	/* As KERNEL_SYMBOLS. content: address as u64, size as u32, and bytes of each function */
	ATTACHMENT_KERNEL_CODE,
	/* content: each site's address, a u64, and the site; see runtime_sites.h */
	ATTACHMENT_RUNTIME_SITES,
	ATTACHMENT_RUNTIME_REFUSAL, /* name: why frames are missing. content: the fix, and a NUL */
};

struct attachment {
	u32 kind;
	u64 key;
	struct build_id build_id;
	const char *name;
	struct bytes content;
};

/* Zeroed when there are none. */
struct attachments {
	u32 version;
	bool big_endian;
	VEC(struct attachment) all; /* they point into the section */

	/* Of a pipe that is read as it comes: the parts that its supplements have brought so far.
	 */
	bool is_live;
	_Atomic(struct late_attachment *) first_late;
	struct late_attachment *last_late;
	struct arena late_arena;
};

/* Zeroed at the start. */
struct attachment_walk {
	size_t index;
	const struct late_attachment *last;
};

/* Fails the cursor if the section is malformed. One of another version has no attachments. */
void attachments_parse(struct cursor *section, struct attachments *attachments);
void attachments_free(struct attachments *attachments);
/* Copies `part`. One thread may do this while others walk and search. */
void attachments_add_late(struct attachments *attachments, const struct attachment *part);
/* NULL after the last. The walk can go on once more have come. Takes NULL. */
const struct attachment *attachments_next(const struct attachments *attachments,
					  struct attachment_walk *walk);
/* Whether parts of that kind may still come, each ahead of the samples that need it. Takes NULL. */
bool attachments_are_coming(const struct attachments *attachments, enum attachment_kind kind);
/* The first of a kind; with a `key`, the first with that key. NULL if there is none. Takes NULL. */
const struct attachment *attachments_find(const struct attachments *attachments,
					  enum attachment_kind kind, const u64 *key);

/*
 * The map of the program that got the pid at `born`, if a later one has taken the file since.
 * Takes NULL.
 */
bool attachments_find_earlier_map(const struct attachments *attachments, s32 pid, u64 born,
				  struct bytes *text);

struct attached_symbol {
	u64 start;
	u32 size;
	const char *name;
};

/* Reads the next from the content of an ATTACHMENT_KERNEL_SYMBOLS. False at its end. */
bool attached_symbol_next(struct cursor *content, struct attached_symbol *symbol);

/* Appends to the section, and starts it if it is empty. */
void encode_attachment(struct encoder *section, const struct attachment *attachment);
/* The same up to the content, of which it takes only the size. */
void encode_attachment_head(struct encoder *section, const struct attachment *attachment);
void encode_attached_symbol(struct encoder *content, u64 start, u32 size, struct bytes name);
