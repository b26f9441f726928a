/*
 * Maps the library that is named and leaves it idle. Takes many page faults on a deep stack, then
 * one below another library, which is never the leaf.
 */
#include <fcntl.h>
#include <sys/mman.h>

#define PAGE 65536
#define PAGES 100

#ifdef LIBRARY
const char ballast[LIBRARY] = { 1 };

int relay(int (*callback)(int))
{
	return callback(1) + 1;
}
#else
int relay(int (*callback)(int));

static int touch(int pages)
{
	for (int i = 0; i < pages; i++) {
		volatile char *page =
			mmap(0, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

		*page = 1;
	}
	return pages;
}

int main(int argc, char **argv)
{
	volatile char depth[8192];

	/* Otherwise the call itself would be a fault in the library. */
	depth[0] = *(volatile const char *)relay;
	/* A stack copy ends at the first page that was never touched. */
	for (unsigned i = 1; i < sizeof(depth); i++)
		depth[i] = 0;
	/* The dynamic linker would leave addresses in this library on the stack. */
	mmap(0, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, open(argv[argc - 1], O_RDONLY), 0);
	touch(PAGES);
	return relay(touch) != 2;
}
#endif
