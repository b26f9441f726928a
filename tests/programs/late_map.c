/*
 * Now and then runs a copy of a function from anonymous memory, as a JIT compiler would. After a
 * line of input it names that copy "generated_late" in its perf-PID.map.
 */
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern char __start_copied[], __stop_copied[];

__attribute__((section("copied"), used)) static void spin(void)
{
	for (volatile int i = 0; i < 1000000; i++)
		;
}

int main(void)
{
	size_t size = (size_t)(__stop_copied - __start_copied);
	char *code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char path[64], line[16];

	memcpy(code, __start_copied, size);
	__builtin___clear_cache(code, code + size);
	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	for (;;) {
		((void (*)(void))code)();
		if (poll(&(struct pollfd){ STDIN_FILENO, POLLIN, 0 }, 1, 50) < 1)
			continue;
		if (!fgets(line, sizeof(line), stdin))
			return unlink(path);

		FILE *map = fopen(path, "w");

		fprintf(map, "%lx %zx generated_late\n", (unsigned long)code, size);
		fclose(map);
	}
}
