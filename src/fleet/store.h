/* What the user names as a store: a folder, or a database of a ClickHouse server. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "base/error.h"

#define STORE_USER_VARIABLE "AFAR_STORE_USER"
#define STORE_PASSWORD_VARIABLE "AFAR_STORE_PASSWORD"
#define STORE_CREDENTIALS_VARIABLE "AFAR_STORE_CREDENTIALS"
/* The file that makes a folder a store. */
#define STORE_MARK "afar-store"

struct store {
	const char *name; /* as given, which never holds credentials */
	bool is_server;

	/* Of a server. */
	bool uses_tls;
	const char *authority, *host; /* "[::1]:8123" and "::1" */
	u16 port;
	const char *database;
	const char *user, *password; /* "" if there is none */
	unsigned patience_seconds;   /* for an answer to go on */
	_Atomic u64 deadline;        /* another thread may set it, by monotonic_now(); else 0 */
	struct arena arena;
};

/* Whether it is an address, or a folder with the mark of a store. */
bool is_store(const char *name);
/* Reads the credentials too, but asks no server. Free it also on failure. */
struct error *store_parse(const char *name, struct store *store);
void store_free(struct store *store);
