#include "base/draft.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

#define PIECE_SIZE (256 * KIB)
#define DESCRIPTOR_PATH "/proc/self/fd"

static char *temporary_name(const struct draft *draft)
{
	AUTO_FREE char *copy = xstrdup(draft->target);

	return xasprintf("%s/.afar-draft-%d", dirname(copy), (int)getpid());
}

/* A file without a name vanishes even if we are killed, but not every file system has them. */
static void open_beside_target(struct draft *draft, mode_t mode)
{
	AUTO_FREE char *copy = xstrdup(draft->target);

	draft->fd = access(DESCRIPTOR_PATH, X_OK)
			    ? -1
			    : open(dirname(copy), O_TMPFILE | O_WRONLY | O_CLOEXEC, mode);
	if (draft->fd >= 0)
		return;

	char *name = temporary_name(draft);

	draft->fd = open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
	if (draft->fd >= 0)
		draft->temporary = name;
	else
		free(name);
}

static bool is_standard_output(const struct stat *status)
{
	struct stat own;

	return !fstat(STDOUT_FILENO, &own) && own.st_dev == status->st_dev &&
	       own.st_ino == status->st_ino;
}

static struct error *open_draft(struct draft *draft, const char *path, bool is_private)
{
	struct stat status;
	bool is_dash = !strcmp(path, "-"), exists = !is_dash && !stat(path, &status);

	*draft = (struct draft){ .name = is_dash ? "standard output" : path };
	if (is_dash || (exists && is_standard_output(&status))) {
		draft->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
	} else if (exists && !S_ISREG(status.st_mode)) {
		draft->fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	} else {
		draft->target = realpath(path, NULL) ?: xstrdup(path);
		open_beside_target(draft, is_private ? 0600 : 0666);
		if (exists && !is_private && draft->fd >= 0)
			fchmod(draft->fd, status.st_mode & ACCESSPERMS);
	}
	draft->is_open = draft->fd >= 0;
	return draft->is_open ? NULL : error_system("cannot write %s", draft->name);
}

struct error *draft_open(struct draft *draft, const char *path)
{
	return open_draft(draft, path, false);
}

struct error *draft_open_private(struct draft *draft, const char *path)
{
	return open_draft(draft, path, true);
}

static void write_piece(struct draft *draft, const void *data, size_t size)
{
	if (!draft->error)
		draft->error = write_all(draft->fd, data, size, draft->name);
	draft->size += size;
}

static void write_text(struct draft *draft)
{
	write_piece(draft, draft->text.data, draft->text.size);
	draft->text.size = 0;
}

bool draft_spill(struct draft *draft)
{
	if (draft->text.size >= PIECE_SIZE)
		write_text(draft);
	return !draft->error;
}

struct error *draft_write(struct draft *draft, const void *data, size_t size)
{
	write_text(draft);
	write_piece(draft, data, size);

	struct error *failure = draft->error;

	draft->error = NULL;
	return failure;
}

/* link() replaces nothing, so the file needs another name before it can take its own. */
static struct error *give_temporary_name(struct draft *draft)
{
	AUTO_FREE char *descriptor = xasprintf(DESCRIPTOR_PATH "/%d", draft->fd);
	AUTO_FREE char *name = temporary_name(draft);

	if (linkat(AT_FDCWD, descriptor, AT_FDCWD, name, AT_SYMLINK_FOLLOW))
		return error_system("cannot write %s", draft->name);
	draft->temporary = xstrdup(name);
	return NULL;
}

struct error *draft_publish(struct draft *draft)
{
	TRY(draft_write(draft, NULL, 0));
	if (draft->target && !draft->temporary)
		TRY(give_temporary_name(draft));
	draft->is_open = false;
	if (close(draft->fd) || (draft->target && rename(draft->temporary, draft->target)))
		return error_system("cannot write %s", draft->name);
	free(draft->temporary);
	draft->temporary = NULL;
	return NULL;
}

void draft_free(struct draft *draft)
{
	if (draft->is_open)
		close(draft->fd);
	if (draft->temporary)
		unlink(draft->temporary);
	free(draft->temporary);
	free(draft->target);
	error_free(draft->error);
	buffer_free(&draft->text);
}
