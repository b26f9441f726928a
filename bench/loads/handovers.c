/* Threads wake each other at random, so that their timeline packs badly.   usage: handovers N */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#define THREADS 200
#define TOKENS 4
#define LONGEST_WORK 5000

static sem_t turns[THREADS], finished;
static atomic_long left;

static void *take_turns(void *turn)
{
	unsigned seed = (unsigned)((sem_t *)turn - turns);

	while (!sem_wait(turn) && left-- > 0) {
		for (volatile int work = rand_r(&seed) % LONGEST_WORK; work; work--)
			;
		sem_post(&turns[rand_r(&seed) % THREADS]);
	}
	sem_post(&finished);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	if (argc != 2)
		return 2;
	left = strtol(argv[1], NULL, 10);
	sem_init(&finished, 0, 0);
	for (int i = 0; i < THREADS; i++)
		sem_init(&turns[i], 0, i < TOKENS);
	for (int i = 0; i < THREADS; i++)
		if (pthread_create(&thread, NULL, take_turns, &turns[i]))
			return 1;
	return sem_wait(&finished);
}
