/*
 * Makes known system calls in the folder that it is given, and prints how long its sleep and its
 * fsync took by its own clock. With "wait", it first opens a file and waits for a line of input.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define WRITES 7
#define ASKINGS 100
#define FAR_OFFSET 0x100000002LL

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void take_signal(int number)
{
	(void)number;
}

static __attribute__((noinline)) void take_nap(void)
{
	long long start = now();

	nanosleep(&(struct timespec){ 0, 50000000 }, NULL);
	printf("nap %lld\n", now() - start);
}

static void write_file(void)
{
	static char block[4096];
	int fd = open("draft.txt", O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW, 0644);

	for (int i = 0; i < WRITES; i++)
		if (write(fd, block, sizeof(block)) != sizeof(block))
			exit(1);

	long long start = now();

	fsync(fd);
	printf("sync %lld\n", now() - start);
	close(fd);
	rename("draft.txt", "final.txt");
	fd = open("final.txt", O_RDONLY);
	if (pread64(fd, block, 5, FAR_OFFSET))
		exit(1);
	close(fd);
	unlink("final.txt");
}

/* The pipe gets the number that the file had. */
static void use_pipe(void)
{
	int ends[2];
	char byte;

	if (pipe(ends) || write(ends[1], "x", 1) != 1 || read(ends[0], &byte, 1) != 1)
		exit(1);
}

static void wait_with_open_file(void)
{
	int fd = open("early.txt", O_RDWR | O_CREAT, 0600);
	char byte;

	puts("ready");
	fflush(stdout);
	while (read(STDIN_FILENO, &byte, 1) == 1)
		lseek(fd, 77, SEEK_SET);
	exit(0);
}

int main(int argc, char **argv)
{
	if (argc < 2 || chdir(argv[1]))
		return 1;
	if (argc > 2 && !strcmp(argv[2], "wait"))
		wait_with_open_file();
	write_file();
	use_pipe();
	open("/no/such/file", O_RDONLY);
	for (int i = 0; i < ASKINGS; i++)
		syscall(SYS_getppid);
	take_nap();
	signal(SIGUSR1, take_signal);
	kill(getpid(), SIGUSR1);
	if (!fork())
		_exit(0);
	wait(NULL);
	return 0;
}
