#include "runtimes/bpf/objects.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"

#define OBJECT_NAME "afar"
#define LOAD_ATTEMPTS 5
#define KERNEL(major, minor, patch) ((major)*1000000ul + (minor)*1000ul + (patch))

/* Callers clear it whole, since the kernel refuses bytes that the command does not use. */
static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	return (int)syscall(SYS_bpf, command, attr, sizeof(*attr));
}

struct error *bpf_map_new(enum bpf_map_type type, size_t value_size, size_t count, int *map)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = type;
	attr.key_size = value_size ? sizeof(u32) : 0;
	attr.value_size = (u32)value_size;
	attr.max_entries = (u32)count;
	memcpy(attr.map_name, OBJECT_NAME, sizeof(OBJECT_NAME));
	*map = bpf(BPF_MAP_CREATE, &attr);
	return *map < 0 ? error_system("a BPF map cannot be made") : NULL;
}

static bool change_map(enum bpf_cmd command, int map, u32 key, const void *value)
{
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = (u32)map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)value;
	return !bpf(command, &attr);
}

bool bpf_map_put(int map, u32 key, const void *value)
{
	return change_map(BPF_MAP_UPDATE_ELEM, map, key, value);
}

void bpf_map_remove(int map, u32 key)
{
	change_map(BPF_MAP_DELETE_ELEM, map, key, NULL);
}

struct error *bpf_program_load(struct assembler *assembler, int *program)
{
	union bpf_attr attr;
	unsigned attempts = LOAD_ATTEMPTS;

	assembler_finish(assembler);
	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_PERF_EVENT;
	attr.insns = (uintptr_t)assembler->code.items;
	attr.insn_cnt = (u32)assembler->code.count;
	/* The kernel lets no other program read user memory. */
	attr.license = (uintptr_t) "GPL";
	memcpy(attr.prog_name, OBJECT_NAME, sizeof(OBJECT_NAME));
	/* A signal stops the verifier. */
	do
		*program = bpf(BPF_PROG_LOAD, &attr);
	while (*program < 0 && errno == EAGAIN && --attempts);
	return *program < 0 ? error_system("a BPF program cannot be loaded") : NULL;
}

bool bpf_program_attach(int program, int counter)
{
	return !ioctl(counter, PERF_EVENT_IOC_SET_BPF, program) || errno == EEXIST;
}

static unsigned long kernel_number(const char *text)
{
	char *end;
	unsigned long major = strtoul(text, &end, 10);
	unsigned long minor = *end == '.' ? strtoul(end + 1, &end, 10) : 0;

	return KERNEL(major, minor, *end == '.' ? strtoul(end + 1, NULL, 10) : 0);
}

bool bpf_reads_may_deadlock(const char *release, const char *version)
{
	/* Debian's releases all end in .0. Its package's version tells, and may have an epoch. */
	const char *debian = strstr(version, "Debian ");
	const char *number = debian ? debian + strlen("Debian ") : release;
	unsigned long kernel = kernel_number(*number && number[1] == ':' ? number + 2 : number);

	return (kernel >= KERNEL(5, 19, 0) && kernel < KERNEL(6, 1, 36)) ||
	       (kernel >= KERNEL(6, 2, 0) && kernel < KERNEL(6, 3, 10));
}

static size_t page_size(void)
{
	return (size_t)sysconf(_SC_PAGESIZE);
}

static u8 *map_pages(int map, size_t offset, size_t size, int protection)
{
	void *pages = mmap(NULL, size, protection, MAP_SHARED, map, (off_t)offset);

	return pages == MAP_FAILED ? NULL : pages;
}

struct error *bpf_ring_open(struct bpf_ring *ring, size_t size)
{
	const size_t page = page_size();

	*ring = (struct bpf_ring){ .size = size };
	TRY(bpf_map_new(BPF_MAP_TYPE_RINGBUF, 0, size, &ring->map));
	ring->consumer = map_pages(ring->map, 0, page, PROT_READ | PROT_WRITE);
	if (ring->consumer)
		ring->producer = map_pages(ring->map, page, page + 2 * size, PROT_READ);
	return ring->producer ? NULL : error_system("a BPF ring cannot be mapped");
}

void bpf_ring_close(struct bpf_ring *ring)
{
	if (ring->consumer)
		munmap(ring->consumer, page_size());
	if (ring->producer)
		munmap(ring->producer, page_size() + 2 * ring->size);
	if (ring->size)
		close_variable(&ring->map);
	*ring = (struct bpf_ring){ 0 };
}

void bpf_ring_drain(struct bpf_ring *ring, void (*take)(void *context, struct bytes record),
		    void *context)
{
	atomic_ulong *consumed = (atomic_ulong *)ring->consumer;
	const unsigned long end = *(atomic_ulong *)ring->producer;

	for (unsigned long at = *consumed; at != end; *consumed = at) {
		const u8 *record = ring->producer + page_size() + (at & (ring->size - 1));
		u32 header;

		/*
		 * Whole records may lie behind one that another CPU is still copying. That CPU runs
		 * no other task meanwhile, so the wait is short.
		 */
		do
			header = *(const atomic_uint *)record;
		while (header & BPF_RINGBUF_BUSY_BIT);

		const size_t size = header & ~(u32)BPF_RINGBUF_DISCARD_BIT;

		if (!(header & BPF_RINGBUF_DISCARD_BIT))
			take(context, (struct bytes){ record + BPF_RINGBUF_HDR_SZ, size });
		at += ROUND_UP(BPF_RINGBUF_HDR_SZ + size, 8);
	}
}
