/*
 * At a switch between a task and its child, the kernel may swap their events to save time. A child
 * that ends with its parent's events has no READ record. It does not swap if one is not inherited.
 */
#pragma once

#include "events/target.h"
#include "sys/perf_event.h"

/* Adds an idle event that is not inherited for each of the target's threads. */
struct error *anchors_open(const struct target *target, fd_list *fds);
