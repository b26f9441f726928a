/* Stands for the reader's own program in the examples of the manual. */
#include <pthread.h>
#include <unistd.h>

struct cart {
	const char *owner;
	int prices[3];
};

static pthread_mutex_t till = PTHREAD_MUTEX_INITIALIZER;
volatile long takings;

__attribute__((noipa)) void checkout(const struct cart *cart)
{
	int total = 0;

	for (int i = 0; i < 3; i++)
		total += cart->prices[i];
	pthread_mutex_lock(&till);
	for (int i = 0; i < 1000000; i++)
		takings += total + cart->owner[0];
	usleep(1000);
	pthread_mutex_unlock(&till);
}

static void *serve(void *cart)
{
	for (int i = 0; i < 10; i++)
		checkout(cart);
	return NULL;
}

int main(void)
{
	struct cart cart = { "ada", { 1, 2, 3 } };
	pthread_t second;

	pthread_create(&second, NULL, serve, &cart);
	serve(&cart);
	return pthread_join(second, NULL);
}
