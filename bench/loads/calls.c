/* Makes N calls of four kinds, one of which fails, and prints how many seconds they took. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
	int zero = open("/dev/zero", O_RDONLY), null = open("/dev/null", O_WRONLY);
	char block[4096];
	double start = now();

	for (long left = argc > 1 ? atol(argv[1]) : 0; left > 0; left -= 4)
		if (read(zero, block, sizeof(block)) < 0 || write(null, block, sizeof(block)) < 0 ||
		    syscall(SYS_getppid) < 0 || !close(-1))
			return 1;
	printf("%f\n", now() - start);
	return 0;
}
