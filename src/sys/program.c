#include "sys/program.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/retry.h"

#define POLL_MS 10
#define READ_SIZE (64 * KIB)
#define OUTPUT_LIMIT (1024 * MIB)

struct channel {
	int ends[2];
};

static void channel_close(struct channel *channel)
{
	close_variable(&channel->ends[0]);
	close_variable(&channel->ends[1]);
}

/* Gives an errno. The child gets neither the keyboard nor this thread's mask of signals. */
static int spawn(const char *const *words, int output, int messages, short flags, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setflags(&attributes, (short)(POSIX_SPAWN_SETSIGMASK | flags));
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, messages, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

	int code =
		posix_spawnp(pid, words[0], &actions, &attributes, (char *const *)words, environ);

	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return code;
}

/* False if the program prints more than the limit. */
static bool collect(int output_fd, int message_fd, struct buffer *output, struct buffer *messages)
{
	struct pollfd sources[] = { { output_fd, POLLIN }, { message_fd, POLLIN } };
	struct buffer *texts[] = { output, messages };

	while ((sources[0].fd >= 0 || sources[1].fd >= 0) &&
	       RETRY_ON_EINTR(poll(sources, ARRAY_SIZE(sources), -1)) > 0) {
		for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
			if (!sources[i].revents)
				continue;

			ssize_t size = RETRY_ON_EINTR(
				read(sources[i].fd, buffer_room(texts[i], READ_SIZE), READ_SIZE));

			if (size <= 0)
				sources[i].fd = -1;
			else if ((texts[i]->size += (size_t)size) > OUTPUT_LIMIT)
				return false;
		}
	}
	return true;
}

static struct error *explain_status(const char *name, int status, const char *messages)
{
	messages += strspn(messages, "\r\n");
	if (WIFSIGNALED(status))
		return error_new("%s was ended by signal %d", name, WTERMSIG(status));
	if (!WEXITSTATUS(status))
		return NULL;
	if (!*messages)
		return error_new("%s ended with status %d", name, WEXITSTATUS(status));
	return error_new("%.*s", (int)strcspn(messages, "\r\n"), messages);
}

struct error *program_run(const char *const *words, struct buffer *output, struct buffer *messages)
{
	CLEANUP(channel_close) struct channel out = { { -1, -1 } }, err = { { -1, -1 } };
	size_t first_message = messages->size;
	int status = 0;
	pid_t pid = 0;

	if (pipe2(out.ends, O_CLOEXEC) || pipe2(err.ends, O_CLOEXEC))
		return error_system("cannot run %s", words[0]);
	errno = spawn(words, out.ends[1], err.ends[1], 0, &pid);
	if (errno)
		return error_system("cannot run %s", words[0]);
	close(out.ends[1]);
	close(err.ends[1]);
	out.ends[1] = err.ends[1] = -1;

	bool is_whole = collect(out.ends[0], err.ends[0], output, messages);

	if (!is_whole)
		kill(pid, SIGKILL);
	RETRY_ON_EINTR(waitpid(pid, &status, 0));
	if (!is_whole)
		return error_new("%s printed more than the limit of %zu bytes", words[0],
				 OUTPUT_LIMIT);
	return explain_status(words[0], status, buffer_text(messages) + first_message);
}

struct error *program_start(const char *const *words, unsigned patience_ms)
{
	CLEANUP(close_variable) int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
	int status = 0;
	pid_t pid = 0;

	if (nowhere < 0)
		return error_system("cannot open /dev/null");
	errno = spawn(words, nowhere, nowhere, POSIX_SPAWN_SETSID, &pid);
	if (errno)
		return error_system("cannot run %s", words[0]);
	for (unsigned waited = 0; waited < patience_ms && !waitpid(pid, &status, WNOHANG);
	     waited += POLL_MS)
		poll(NULL, 0, POLL_MS);
	return explain_status(words[0], status, "");
}

const char *temporary_folder(void)
{
	const char *chosen = getenv("TMPDIR");

	return chosen && *chosen ? chosen : "/tmp";
}

struct error *scratch_file_write(struct scratch_file *file, struct bytes content)
{
	AUTO_FREE char *path = xasprintf("%s/afar-XXXXXX", temporary_folder());
	CLEANUP(close_variable) int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return error_system("cannot make a temporary file in %s", temporary_folder());
	file->path = xstrdup(path);
	return write_all(fd, content.data, content.size, path);
}

void scratch_file_remove(struct scratch_file *file)
{
	if (file->path)
		unlink(file->path);
	free(file->path);
	file->path = NULL;
}
