/*
 * Wakes the recorder when the target maps code, or starts or ends a task. A ring wakes its reader
 * by bytes, whatever their kind, so this takes an event of its own, whose records nobody reads.
 */
#pragma once

#include "events/event_list.h"
#include "events/target.h"
#include "sys/perf_event.h"

struct doorbell;

/* After the events have been opened. NULL if it cannot be had, or would cost the target too much.
 */
struct doorbell *doorbell_open(const struct event_list *event_list, const struct target *target);
/* Takes NULL. */
void doorbell_close(struct doorbell *bell);

/* Since the last call. It makes no system call. */
bool doorbell_has_rung(struct doorbell *bell);

/* Appends descriptors, of which one becomes readable when the bell rings from now on. */
void doorbell_listen(struct doorbell *bell, fd_list *fds);
