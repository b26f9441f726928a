/* Keeps the C library busy below known calls.   usage: stages ROUNDS */
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KEEP __attribute__((noipa))
#define WORDS 2000

static char *words[WORDS];
static volatile double sink;

KEEP static void stage_format(void)
{
	char text[64];

	for (int i = 0; i < WORDS; i++) {
		snprintf(text, sizeof(text), "%.6f/%x", rand() / 7.0, rand());
		free(words[i]);
		words[i] = strdup(text);
	}
}

KEEP static int stage_compare(const void *left, const void *right)
{
	return strcmp(*(char *const *)left, *(char *const *)right);
}

KEEP static void stage_sort(void)
{
	qsort(words, WORDS, sizeof(*words), stage_compare);
}

KEEP static void stage_parse(void)
{
	regex_t pattern;

	regcomp(&pattern, "([0-9]+)\\.[0-9]*/(a|f)", REG_EXTENDED);
	for (int i = 0; i < WORDS; i += 4)
		sink += strtod(words[i], NULL) + regexec(&pattern, words[i], 0, NULL, 0);
	regfree(&pattern);
}

KEEP static void stage_round(void)
{
	stage_format();
	stage_sort();
	stage_parse();
}

int main(int count, char **arguments)
{
	for (int left = count > 1 ? atoi(arguments[1]) : 1; left > 0; left--)
		stage_round();
	return 0;
}
