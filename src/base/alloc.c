#include "base/alloc.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void *checked(void *memory)
{
	if (unlikely(!memory)) {
		fputs("afar: out of memory\n", stderr);
		abort();
	}
	return memory;
}

/* Page faults on fresh memory cost more than filling it; huge pages take 512 times fewer. */
static void *prefer_huge_pages(void *memory, size_t size)
{
	if (size >= 2 * HUGE_PAGE) {
		size_t skip = -(uintptr_t)memory % HUGE_PAGE;

		madvise((u8 *)memory + skip, (size - skip) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
	}
	return memory;
}

void *xmalloc(size_t size)
{
	return prefer_huge_pages(checked(malloc(size ? size : 1)), size);
}

void *xcalloc(size_t count, size_t size)
{
	return prefer_huge_pages(checked(calloc(count ? count : 1, size ? size : 1)), count * size);
}

void *xcalloc_touched(size_t count, size_t size)
{
	void *memory = prefer_huge_pages(xreallocarray(NULL, count, size), count * size);

	return memset(memory, 0, count * size);
}

void *xreallocarray(void *memory, size_t count, size_t size)
{
	return checked(reallocarray(memory, count ? count : 1, size ? size : 1));
}

void *xmemdup(const void *memory, size_t size)
{
	void *copy = xmalloc(size);

	return size ? memcpy(copy, memory, size) : copy;
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

char *xstrndup(const char *text, size_t limit)
{
	return checked(strndup(text, limit));
}

char *xvasprintf(const char *format, va_list arguments)
{
	char *text;

	return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	return FORMATTED(format);
}

void free_variable(void *variable)
{
	free(*(void **)variable);
}
