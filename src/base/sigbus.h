/*
 * Mappings of files that survive the file being cut. Touching a page past a file's end raises
 * SIGBUS; in a guarded mapping the lost pages read as zeros, and a flag tells the mapping's owner.
 *
 * The handler is in place only while something is mapped. It passes every other SIGBUS on to the
 * action that the process had before.
 */
#pragma once

#include <stdatomic.h>

#include "base/types.h"

/*
 * Maps for reading, with zeros after the end so that no string runs on if the file is overwritten.
 * `was_cut` must outlive the mapping. Gives NULL, with errno, if it fails.
 */
void *guarded_map(int fd, u64 offset, size_t size, atomic_bool *was_cut);
void guarded_unmap(const void *data);

/* Grows whenever a `was_cut` is set, so that an owner of many mappings can poll one number. */
unsigned guarded_fault_count(void);
/* Gets in front of a SIGBUS handler that the process has installed in the meantime. */
void guard_renew(void);
