/* For guests only: it sets the clock. Prints the time before and after each call of getppid(). */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void mark(void)
{
	double before = now();

	getppid();
	printf("%.6f %.6f\n", before, now());
}

static int step(long seconds)
{
	struct timespec time;

	clock_gettime(CLOCK_REALTIME, &time);
	time.tv_sec += seconds;
	if (clock_settime(CLOCK_REALTIME, &time))
		return 1;
	usleep(20000);
	mark();
	return 0;
}

int main(void)
{
	mark();
	return step(100000000) || step(-3600) || step(3600 - 100000000);
}
