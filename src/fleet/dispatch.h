/* Makes batches of an agent's sums, and sees them into the store or the spool. */
#pragma once

#include "fleet/courier.h"

struct dispatch_options {
	const char *store;
	const char *spool; /* NULL for one that the store's name gives */
	u64 spool_size;    /* 0 for the default */
	bool is_outbox;    /* the store is a folder that serves as the spool */
	struct given_labels labels;
	void (*say)(const char *format, ...) PRINTF_LIKE(1, 2);
};

/* Zeroed before it is opened. */
struct dispatch {
	const struct dispatch_options *options;
	struct store store;
	struct spool spool;
	struct courier courier;
	char *default_spool;

	struct batch_identity next;
	u32 last_time;
	u64 unsaved; /* samples of batches that could not even be spooled */
	bool is_dropping, is_unable;
};

/* Hold signals first. Close it also on failure. */
struct error *dispatch_open(struct dispatch *dispatch, const struct dispatch_options *options);
/* Empties `sums`, whose rows get the time `start`, by monotonic_now(). Trouble is only said. */
void dispatch_batch(struct dispatch *dispatch, struct fleet_sums *sums, u64 start, u64 lost);
/* An error if samples were left that nothing holds or counts. */
struct error *dispatch_close(struct dispatch *dispatch);
