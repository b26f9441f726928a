/*
 * One thread holds each lock in turn while another waits for it. It prints how long the waiter
 * measured each to take, since a loaded machine stretches that.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define KEEP_FRAME __attribute__((noinline, noclone))
#define HOT_ROUNDS 4

static pthread_mutex_t hot_lock = PTHREAD_MUTEX_INITIALIZER, *heap_lock;
static struct {
	char padding[0x40];
	pthread_mutex_t lock;
} table = { .lock = PTHREAD_MUTEX_INITIALIZER };
static pthread_rwlock_t shelf = PTHREAD_RWLOCK_INITIALIZER;
static pthread_mutex_t bell_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t bell = PTHREAD_COND_INITIALIZER;

/* The threads take turns through this, since a futex would add waits of its own. */
static atomic_int turn, about_to_wait;
static _Thread_local int own_turn;
static long long hot_wait, cold_wait;

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void meet(void)
{
	own_turn += 2;
	for (turn++; turn < own_turn;)
		usleep(500);
}

static char state_of(int tid)
{
	char path[64], state = 0;

	snprintf(path, sizeof(path), "/proc/self/task/%d/stat", tid);

	FILE *file = fopen(path, "r");

	if (!file || fscanf(file, "%*d (%*[^)]) %c", &state) != 1)
		abort();
	fclose(file);
	return state;
}

/* Returns once the other thread has slept in its lock for this long. */
static void linger(int milliseconds)
{
	while (!about_to_wait || state_of(about_to_wait) != 'S')
		usleep(500);
	about_to_wait = 0;
	usleep(milliseconds * 1000);
}

#define HOLD(function, take, give, milliseconds) \
	KEEP_FRAME static void function(void)    \
	{                                        \
		take;                            \
		meet();                          \
		linger(milliseconds);            \
		give;                            \
		meet();                          \
	}

HOLD(hold_hot, pthread_mutex_lock(&hot_lock), pthread_mutex_unlock(&hot_lock), 100)
HOLD(hold_cold, pthread_mutex_lock(&table.lock), pthread_mutex_unlock(&table.lock), 60)
HOLD(hold_heap, pthread_mutex_lock(heap_lock), pthread_mutex_unlock(heap_lock), 60)
HOLD(hold_to_write, pthread_rwlock_wrlock(&shelf), pthread_rwlock_unlock(&shelf), 40)
HOLD(hold_to_read, pthread_rwlock_rdlock(&shelf), pthread_rwlock_unlock(&shelf), 40)

#define WANT(function, take, give)                 \
	KEEP_FRAME static long long function(void) \
	{                                          \
		meet();                            \
		about_to_wait = gettid();          \
		long long start = now();           \
		take;                              \
		long long length = now() - start;  \
		give;                              \
		meet();                            \
		return length;                     \
	}

WANT(want_hot, pthread_mutex_lock(&hot_lock), pthread_mutex_unlock(&hot_lock))
WANT(want_cold, pthread_mutex_lock(&table.lock), pthread_mutex_unlock(&table.lock))
WANT(want_heap, pthread_mutex_lock(heap_lock), pthread_mutex_unlock(heap_lock))
WANT(want_to_read, pthread_rwlock_rdlock(&shelf), pthread_rwlock_unlock(&shelf))
WANT(want_to_write, pthread_rwlock_wrlock(&shelf), pthread_rwlock_unlock(&shelf))

KEEP_FRAME static void *waiter(void *unused)
{
	for (int round = 0; round < HOT_ROUNDS; round++)
		hot_wait += want_hot();
	cold_wait = want_cold();
	want_heap();
	want_to_read();
	want_to_write();
	want_to_write();
	pthread_mutex_lock(&bell_lock);
	about_to_wait = gettid();
	pthread_cond_wait(&bell, &bell_lock);
	pthread_mutex_unlock(&bell_lock);
	linger(40);
	return unused;
}

int main(void)
{
	pthread_t thread;

	heap_lock = malloc(sizeof(*heap_lock));
	pthread_mutex_init(heap_lock, NULL);
	pthread_create(&thread, NULL, waiter, NULL);
	for (int round = 0; round < HOT_ROUNDS; round++)
		hold_hot();
	hold_cold();
	hold_heap();
	hold_to_write();
	hold_to_write();
	hold_to_read();
	linger(40);
	pthread_cond_signal(&bell);
	about_to_wait = gettid();
	pthread_join(thread, NULL);
	printf("hot_wait %lld\ncold_wait %lld\nheap_lock %llu\n", hot_wait, cold_wait,
	       (unsigned long long)(size_t)heap_lock);
	return 0;
}
