/* A function that can fail returns NULL or an error, which the caller then owns. */
#pragma once

#include "base/types.h"

struct error {
	char *message;   /* one line, without a full stop: "FILE: offset N: cause" */
	int system_code; /* errno, where a system call failed; else 0 */
};

struct error *error_new(const char *format, ...) PRINTF_LIKE(1, 2) MUST_CHECK;
/* Ends the message with the text of the current errno. */
struct error *error_system(const char *format, ...) PRINTF_LIKE(1, 2) MUST_CHECK;
/* Starts the message with the file and offset. */
struct error *error_at(const char *path, u64 offset, const char *format, ...) PRINTF_LIKE(3, 4)
	MUST_CHECK;
/* Puts "CONTEXT: " before the message. Passes NULL through. */
struct error *error_wrap(struct error *error, const char *format, ...) PRINTF_LIKE(2, 3) MUST_CHECK;
void error_free(struct error *error);
/* Frees `error`, for a caller to whom the reason does not matter. */
bool succeeded(struct error *error);
/* The first that is not NULL. The other is freed. */
struct error *error_first(struct error *first, struct error *second) MUST_CHECK;

/* Returns the error of `call` from the calling function, if there is one. */
#define TRY(call)                              \
	do {                                   \
		struct error *tried_ = (call); \
		if (unlikely(tried_))          \
			return tried_;         \
	} while (0)
