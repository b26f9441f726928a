#include "cli/pager.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/retry.h"
#include "base/vec.h"

#define DEFAULT_PAGER "less"
/* Quit if it fits on one screen, pass colour, cut long lines, leave the text on the screen. */
#define DEFAULT_LESS_SETTING "LESS=FRSX"
#define BLANKS " \t"
#define SHELL_SYNTAX "|&;<>$`()"

/* Cuts `text` into words in place, minding quotes and backslashes as a shell would. */
static struct error *split_words(char *text, string_list *words)
{
	for (char *from = text; *(from += strspn(from, BLANKS));) {
		char *to = from, quote = 0;

		vec_push(words, to);
		for (; *from && (quote || !strchr(BLANKS, *from)); from++) {
			if (*from == quote)
				quote = 0;
			else if (!quote && (*from == '"' || *from == '\''))
				quote = *from;
			else if (!quote && strchr(SHELL_SYNTAX, *from))
				return error_new("'%c' needs a shell, and afar starts none", *from);
			else if (!quote && *from == '\\' && from[1])
				*to++ = *++from;
			else
				*to++ = *from;
		}
		if (quote)
			return error_new("a quote is not closed");
		from += !!*from;
		*to = '\0';
	}
	return NULL;
}

static string_list pager_environment(void)
{
	string_list variables = { 0 };

	for (char **variable = environ; *variable; variable++)
		vec_push(&variables, *variable);
	if (!getenv("LESS"))
		vec_push(&variables, DEFAULT_LESS_SETTING);
	vec_push(&variables, NULL);
	return variables;
}

static struct error *spawn(struct pager *pager, const char *const *words)
{
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return error_system("pipe");

	CLEANUP(close_variable) int reading_end = ends[0];
	AUTO_FREE string_list variables = pager_environment();

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, reading_end, STDIN_FILENO);

	int code = posix_spawnp(&pid, words[0], &actions, NULL, (char *const *)words,
				(char *const *)variables.items);

	posix_spawn_file_actions_destroy(&actions);
	if (code) {
		close(ends[1]);
		errno = code;
		return error_system("%s", words[0]);
	}
	pager->input = ends[1];
	pager->pid = pid;
	return NULL;
}

struct error *pager_start(struct pager *pager)
{
	const char *variable = getenv("PERF_PAGER") ? "PERF_PAGER" : "PAGER";
	const char *chosen = getenv(variable);
	AUTO_FREE char *line = xstrdup(chosen ? chosen : DEFAULT_PAGER);
	AUTO_FREE string_list words = { 0 };
	struct error *error = split_words(line, &words);
	bool wants_none = !words.count || (words.count == 1 && !strcmp(words.items[0], "cat"));

	vec_push(&words, NULL);
	if (!error && !wants_none)
		error = spawn(pager, words.items);
	if (chosen)
		return error_wrap(error, "cannot start the pager in %s", variable);
	error_free(error);
	return NULL;
}

void pager_finish(struct pager *pager)
{
	if (!pager->pid)
		return;
	if (pager->input >= 0)
		close(pager->input);
	pager->input = -1;
	RETRY_ON_EINTR(waitpid(pager->pid, NULL, 0));
	pager->pid = 0;
}

/* Other threads may go on writing, so the descriptor must not become free for another file. */
void pager_cut_off(const struct pager *pager)
{
	pid_t pid = pager->pid;

	if (!pid)
		return;
	dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), pager->input);
	RETRY_ON_EINTR(waitpid(pid, NULL, 0));
}
