#include "runtimes/process_memory.h"

#include <elf.h>
#include <errno.h>
#include <sys/uio.h>

#include "base/cursor.h"
#include "elf/tables.h"

#define SMALLEST_PAGE (4 * KIB)

bool process_read(const struct runtime_process *process, u64 address, void *data, size_t size)
{
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	const struct iovec here = { data, size }, there = { (void *)(uintptr_t)address, size };

	errno = EFAULT; /* for a short read */
	return size <= LARGEST_PROCESS_READ &&
	       process_vm_readv(process->pid, &here, 1, &there, 1, 0) == (ssize_t)size;
}

u64 process_number(const struct runtime_process *process, u64 address, unsigned size)
{
	u8 bytes[sizeof(u64)];

	if (size > sizeof(bytes) || !process_read(process, address, bytes, size))
		return 0;

	struct cursor number = cursor_over((struct bytes){ bytes, size }, HOST_BIG_ENDIAN);

	return cursor_uint(&number, size);
}

bool process_read_bytes(const struct runtime_process *process, u64 address, u64 size,
			struct buffer *bytes)
{
	bytes->size = 0;
	if (size > LARGEST_PROCESS_READ ||
	    !process_read(process, address, buffer_room(bytes, (size_t)size), (size_t)size))
		return false;
	bytes->size = (size_t)size;
	return true;
}

/* Page by page, since the one after the string's end need not be there. */
bool process_read_string(const struct runtime_process *process, u64 address, char *text,
			 size_t size)
{
	for (size_t done = 0, part; done < size; done += part) {
		part = (size_t)MIN(size - done, SMALLEST_PAGE - (address + done) % SMALLEST_PAGE);
		if (!process_read(process, address + done, text + done, part))
			return false;
		if (memchr(text + done, 0, part))
			return true;
	}
	return false;
}

static u64 find_symbol(const struct elf_symbols *symbols, const char *name, u64 *size)
{
	for (size_t i = 0; i < symbols->count; i++) {
		struct elf_symbol symbol = elf_symbol_at(symbols, i);

		if (symbol.section == SHN_UNDEF || strcmp(symbol.name, name))
			continue;
		if (size)
			*size = symbol.size;
		return symbol.value;
	}
	return 0;
}

u64 runtime_file_symbol(const struct elf_file *elf, const char *name, u64 *size)
{
	struct elf_symbols symbols = { 0 };
	u64 address = succeeded(elf_dynamic_symbols_open(elf, &symbols))
			      ? find_symbol(&symbols, name, size)
			      : 0;

	if (address)
		return address;
	symbols = elf_best_symbols(elf);
	return find_symbol(&symbols, name, size);
}

u64 process_symbol(const struct runtime_process *process, const char *name)
{
	u64 address = runtime_file_symbol(process->file->elf, name, NULL);

	return address ? address + process->bias : 0;
}
