/* The kernel's BPF maps, programs and rings. Nothing is pinned, so all go with their descriptors.
 */
#pragma once

#include "base/error.h"
#include "runtimes/bpf/assembler.h"

/* Keys are a u32. */
struct error *bpf_map_new(enum bpf_map_type type, size_t value_size, size_t count, int *map);
/* False, with errno, on failure. */
bool bpf_map_put(int map, u32 key, const void *value);
void bpf_map_remove(int map, u32 key);

/* Finishes the program, and loads it as one for the samples of an event. */
struct error *bpf_program_load(struct assembler *assembler, int *program);
/* It then runs before each sample of the counter, and of those that later inherit from it. */
bool bpf_program_attach(int program, int counter);

/*
 * Whether a kernel, by its `uname -r` and `uname -v`, can deadlock when a sample's program reads
 * user memory. Its commit d319f344561d mends that.
 */
bool bpf_reads_may_deadlock(const char *release, const char *version);

struct bpf_ring {
	int map;
	size_t size;
	u8 *consumer, *producer; /* pages. The second is followed by the data, twice. */
};

/* `size` is a power of two, of whole pages. Close the ring after a failure too. */
struct error *bpf_ring_open(struct bpf_ring *ring, size_t size);
void bpf_ring_close(struct bpf_ring *ring);
/* Gives each whole record that waits to `take`. */
void bpf_ring_drain(struct bpf_ring *ring, void (*take)(void *context, struct bytes record),
		    void *context);
