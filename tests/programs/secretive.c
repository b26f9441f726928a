/*
 * Loads whose stack copies could give secrets away.
 * usage: secretive spin|fork|hold|signal|exec COUNT [WORDS...]
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))
#define STAY(object) __asm__ volatile("" ::"r"(object) : "memory")

extern char **environ;

KEPT static void spin(long milliseconds)
{
	for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
		for (volatile int i = 0; i < 100000; i++)
			;
}

/* Has data of its own in its frame, and there also what looks like the kernel's vector. */
KEPT static void hold(long milliseconds)
{
	char **after = environ, data[512];
	long vector[64];

	for (size_t i = 0; i < sizeof(data); i++)
		data[i] = "HELD-BY-A-FRAME-"[i % 16];
	while (*after++)
		;
	memcpy(vector, after, 44 * sizeof(long));
	STAY(data);
	STAY(vector);
	spin(milliseconds);
	STAY(data);
	STAY(vector);
	exit(0); /* so no trace finds its caller, and its copy is kept */
}

static void handle(int number)
{
	spin(100);
	STAY(number);
}

/* Each second program has so large an environment that it lies where the last one's stack was. */
static void start_again(char **argv, long count)
{
	static char large[60000] = "LARGE=", number[24];

	for (size_t i = 6; i + 1 < sizeof(large); i++)
		large[i] = "made-up-exec"[i % 12];
	snprintf(number, sizeof(number), "%ld", count - 1);
	if (count)
		execve(argv[0], (char *[]){ argv[0], "exec", number, NULL },
		       (char *[]){ count % 2 ? large : NULL, NULL });
}

int main(int argc, char **argv)
{
	long count = argc > 2 ? atol(argv[2]) : 0;

	if (argc < 3)
		return 2;
	if (!strcmp(argv[1], "exec"))
		start_again(argv, count);
	else if (!strcmp(argv[1], "hold"))
		hold(count);
	else if (!strcmp(argv[1], "signal") && signal(SIGUSR1, handle) != SIG_ERR)
		raise(SIGUSR1);
	else if (!strcmp(argv[1], "fork") && fork())
		wait(NULL);
	else
		spin(count);
	return 0;
}
