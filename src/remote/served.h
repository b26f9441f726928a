/* The state of a command that the agent runs for a desk: its files are at that desk. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* From now on, destinations are reached through `socket`, which leads to the agent. */
void served_begin(int socket, int log_fd);
/* The descriptor of CHANNEL_LOG; -1 unless this command runs for a desk. */
int served_log_fd(void);

static inline bool is_served(void)
{
	return served_log_fd() >= 0;
}

/* Appends what `probe -D FUNCTION%return` gives with the desk's debug files. */
struct error *served_find_returns(const char *program, const char *function, struct buffer *text);
