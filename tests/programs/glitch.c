/* Rare misbehaviour, for the flight recorder. The first argument says which. */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

static volatile unsigned long sink;

static double seconds(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static inline __attribute__((always_inline)) void spin(double length)
{
	for (double end = seconds(CLOCK_THREAD_CPUTIME_ID) + length;
	     seconds(CLOCK_THREAD_CPUTIME_ID) < end;)
		for (int i = 0; i < 20000; i++)
			sink++;
}

KEPT static void warm_up(void)
{
	spin(0.03);
}

KEPT static void rebuild_index(void)
{
	spin(0.04);
}

KEPT static void await_disk(void)
{
	usleep(500000);
	sink++;
}

KEPT static void decode(int is_slow)
{
	if (is_slow) {
		await_disk();
		rebuild_index();
	}
	sink++;
}

KEPT static void handle_frame(int is_slow)
{
	decode(is_slow);
	sink++;
}

KEPT static void serve(int calls, int slow_call, int pause)
{
	warm_up();
	for (int i = 0; i < calls; i++) {
		handle_frame(i == slow_call);
		usleep((useconds_t)pause);
	}
}

static void *hog(void *unused)
{
	usleep(20000);
	if (pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 1 }))
		exit(77);
	spin(0.3);
	return unused;
}

/* Wakes up while a real-time thread has the only CPU. */
static void starve(void)
{
	cpu_set_t one;
	pthread_t thread;

	CPU_ZERO(&one);
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	pthread_create(&thread, NULL, hog, NULL);
	while (pthread_tryjoin_np(thread, NULL))
		usleep(10000);
}

static void *rest(void *unused)
{
	pause();
	return unused;
}

KEPT static void follow_null(void)
{
	*(volatile int *)sink = 1;
}

/* Ends as a line says, while another thread lives. */
static int end_on_request(void)
{
	char line[16] = "";
	pthread_t thread;

	pthread_create(&thread, NULL, rest, NULL);
	puts("ready");
	fflush(stdout);
	if (!fgets(line, sizeof(line), stdin))
		return 0;
	warm_up();
	sink = 0;
	if (!strcmp(line, "segv\n"))
		follow_null();
	return atoi(line);
}

/* Each child has a name of its own, and runs a program that is then gone. */
static void storm(const char *self, double length, long most)
{
	double end = seconds(CLOCK_MONOTONIC) + length;

	for (long i = 0; i < most && seconds(CLOCK_MONOTONIC) < end; i++) {
		char name[16];

		snprintf(name, sizeof(name), "child%ld", i % 1000000000);
		if (!vfork())
			_exit(execl(self, self, "child", name, NULL));
		wait(NULL);
	}
}

int main(int argc, char **argv)
{
	const char *what = argc > 1 ? argv[1] : "";

	if (!strcmp(what, "frames") && argc == 5) {
		serve(atoi(argv[2]), atoi(argv[3]), atoi(argv[4]));
	} else if (!strcmp(what, "starve")) {
		starve();
	} else if (!strcmp(what, "storm") && argc == 4) {
		storm(argv[0], atof(argv[2]), atol(argv[3]));
		warm_up();
	} else if (!strcmp(what, "child") && argc == 3) {
		pthread_setname_np(pthread_self(), argv[2]);
		spin(0.0001);
	} else {
		return end_on_request();
	}
	return 0;
}
