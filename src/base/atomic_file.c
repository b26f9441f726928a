#include "base/atomic_file.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define PIECE_SIZE (256 * KIB)
#define DESCRIPTOR_PATH "/proc/self/fd"

static char *temporary_name(const struct atomic_file *output)
{
	AUTO_FREE char *copy = xstrdup(output->target);

	return xasprintf("%s/.afar-draft-%d", dirname(copy), (int)getpid());
}

/* A file without a name vanishes even if we are killed, but not every file system has them. */
static void open_beside_target(struct atomic_file *output, mode_t mode)
{
	AUTO_FREE char *copy = xstrdup(output->target);

	output->fd = access(DESCRIPTOR_PATH, X_OK)
			     ? -1
			     : open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (output->fd >= 0)
		return;

	char *name = temporary_name(output);

	output->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (output->fd >= 0)
		output->temporary = name;
	else
		free(name);
}

static struct error *open_atomic_file(struct atomic_file *output, const char *path, bool is_private)
{
	struct stat status;
	bool is_dash = !strcmp(path, "-"), exists = !is_dash && !stat(path, &status);

	*output = (struct atomic_file){ .name = is_dash ? "standard output" : path };
	if (is_dash || (exists && file_is_at(STDOUT_FILENO, path))) {
		output->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (exists && !S_ISREG(status.st_mode)) {
		output->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		output->target = realpath(path, NULL) ?: xstrdup(path);
		open_beside_target(output, is_private ? 0600 : 0666);
		if (exists && !is_private && output->fd >= 0)
			fchmod(output->fd, status.st_mode & (S_IRWXU | S_IRWXG | S_IRWXO));
	}
	output->is_open = output->fd >= 0;
	return output->is_open ? NULL : error_system("cannot write %s", output->name);
}

struct error *atomic_file_open(struct atomic_file *output, const char *path)
{
	return open_atomic_file(output, path, false);
}

struct error *atomic_file_open_private(struct atomic_file *output, const char *path)
{
	return open_atomic_file(output, path, true);
}

static void write_piece(struct atomic_file *output, const void *data, size_t size)
{
	if (!output->error)
		output->error = write_all(output->fd, data, size, output->name);
	output->size += size;
}

static void write_text(struct atomic_file *output)
{
	write_piece(output, output->text.data, output->text.size);
	output->text.size = 0;
}

bool atomic_file_spill(struct atomic_file *output)
{
	if (output->text.size >= PIECE_SIZE)
		write_text(output);
	return !output->error;
}

struct error *atomic_file_write(struct atomic_file *output, const void *data, size_t size)
{
	write_text(output);
	write_piece(output, data, size);

	struct error *failure = output->error;

	output->error = NULL;
	return failure;
}

/* link() replaces nothing, so the file needs another name before it can take its own. */
static struct error *give_temporary_name(struct atomic_file *output)
{
	AUTO_FREE char *descriptor = xasprintf(DESCRIPTOR_PATH "/%d", output->fd);
	AUTO_FREE char *name = temporary_name(output);

	if (linkat(AT_FDCWD, descriptor, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		return error_system("cannot write %s", output->name);
	output->temporary = xstrdup(name);
	return NULL;
}

struct error *atomic_file_publish(struct atomic_file *output)
{
	TRY(atomic_file_write(output, NULL, 0));
	if (output->target && !output->temporary)
		TRY(give_temporary_name(output));
	output->is_open = false;
	if (close(output->fd) || (output->target && rename(output->temporary, output->target)))
		return error_system("cannot write %s", output->name);
	free(output->temporary);
	output->temporary = NULL;
	return NULL;
}

void atomic_file_free(struct atomic_file *output)
{
	if (output->is_open)
		close(output->fd);
	if (output->temporary)
		unlink(output->temporary);
	free(output->temporary);
	free(output->target);
	error_free(output->error);
	buffer_free(&output->text);
}
