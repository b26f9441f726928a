/*
 * Does at the desk what a board's recorder does to its destinations. The board is not trusted: it
 * can write only under the name that the user gave, and move or remove only what it has written.
 */
#pragma once

#include "remote/desk/fetcher.h"

struct received_file {
	u32 number; /* as the board knows it */
	char *path;
	struct destination destination;
	struct buffer held; /* for a stream, whose reader needs the sampled files first */
};

struct receiver {
	/* Set by its owner. */
	const char *name; /* of the recording, before any timestamp; NULL if there is to be none */
	bool name_is_default;  /* so the command may choose a kind of it, or standard output */
	struct buffer *stream; /* if set, it stands in for standard output */
	struct fetcher *fetcher;

	VEC(struct received_file) open;
	VEC(char *) written;
};

/* The `number` of `message` becomes the result. */
struct error *receiver_take(struct receiver *receiver, struct message *message);
/* Writes what was held back, unless files are still being fetched. */
struct error *receiver_flush(struct receiver *receiver);
/* The name of a file that is in its place but was not finished; or NULL. */
const char *receiver_unfinished(const struct receiver *receiver);
/* Keeps what has come. */
void receiver_free(struct receiver *receiver);
