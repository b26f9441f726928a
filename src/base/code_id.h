/* What the recorder gives a file in place of a build id. docs/format.md has the layout. */
#pragma once

#include "base/build_id.h"

enum code_id_basis {
	CODE_ID_NONE,
	CODE_ID_SECTIONS,
	CODE_ID_SEGMENTS, /* the file had lost its section headers */
	CODE_ID_MISSED    /* the file was gone or changed before it could be read; has no hashes */
};

/* Has no padding, so it can be part of a key. */
struct code_id {
	u32 basis;
	u32 layout;  /* of where the code lies, which a separate debug file tells too */
	u32 content; /* of the code and its constants */
	/* Of the functions in .symtab. Each is 0 if strip has taken those. */
	u16 globals, locals;
};

static inline bool code_id_has_hashes(const struct code_id *id)
{
	return id->basis == CODE_ID_SECTIONS || id->basis == CODE_ID_SEGMENTS;
}

/* As it is stored, where a build id would be. Empty for CODE_ID_NONE. */
struct build_id code_id_encode(const struct code_id *id);
/* CODE_ID_NONE for a true build id. */
struct code_id code_id_decode(const struct build_id *stored);
