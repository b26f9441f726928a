#include "archive/extract.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/tar_reader.h"
#include "base/file.h"
#include "base/folder.h"
#include "base/text.h"

#define MAX_FOLDER_DEPTH 128

struct extraction {
	struct tar_reader reader;
	const char *folder;
	int root;
	size_t made; /* members, and the folders that they imply */
};

static bool stays_inside(const char *path)
{
	AUTO_FREE char *framed = xasprintf("/%s/", path);

	return path[0] != '/' && !strstr(framed, "/../");
}

static size_t depth_of(const char *name)
{
	size_t depth = 0;

	for (; *name; name++)
		depth += *name == '/';
	return depth;
}

/* It may go up only at its start, through real folders: after a link, ".." could be anywhere. */
static bool link_stays_inside(const char *name, const char *target)
{
	for (size_t depth = depth_of(name); depth && starts_with(target, "../"); depth--)
		target += strlen("../");
	return *target && stays_inside(target);
}

/* Opens the folder that holds `name`, making it if need be and following no link. -1 on failure. */
static int open_parent(struct extraction *extraction, const char *name)
{
	int folder = fcntl(extraction->root, F_DUPFD_CLOEXEC, 0);

	for (const char *slash; folder >= 0 && (slash = strchr(name, '/')); name = slash + 1) {
		AUTO_FREE char *part = xstrndup(name, (size_t)(slash - name));
		CLEANUP(close_variable) int outer = folder;

		extraction->made += !mkdirat(outer, part, 0700);
		folder = openat(outer, part, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	}
	return folder;
}

static struct error *failure(const struct extraction *extraction, const char *name)
{
	return error_system("%s: unpacking %s", extraction->reader.path, name);
}

static struct error *make_file(struct extraction *extraction, int parent, const char *name,
			       const struct tar_member *member)
{
	struct timespec times[] = { { .tv_nsec = UTIME_OMIT },
				    { .tv_sec = (time_t)member->modified } };
	AUTO_FREE char *where = xasprintf("%s: unpacking %s into %s (TMPDIR chooses the place)",
					  extraction->reader.path, name, extraction->folder);
	CLEANUP(close_variable)
	int fd =
		openat(parent, path_base_name(name), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return failure(extraction, name);
	TRY(tar_copy(&extraction->reader, fd, where));
	futimens(fd, times);
	return NULL;
}

/* Only to a file: a symlink would mean another thing in another folder. */
static struct error *make_hard_link(struct extraction *extraction, int parent, const char *name,
				    const char *target)
{
	AUTO_FREE char *confined = path_confined(target);
	CLEANUP(close_variable) int from = open_parent(extraction, confined);
	struct stat status;

	if (from < 0 || fstatat(from, path_base_name(confined), &status, AT_SYMLINK_NOFOLLOW))
		return failure(extraction, name);
	if (!S_ISREG(status.st_mode))
		return error_new("%s: %s is a hard link to what is not a file",
				 extraction->reader.path, name);
	if (linkat(from, path_base_name(confined), parent, path_base_name(name), 0))
		return failure(extraction, name);
	return NULL;
}

static struct error *check_member(const struct extraction *extraction, const char *name,
				  const struct tar_member *member)
{
	const char *path = extraction->reader.path;

	if (strlen(name) >= PATH_MAX || depth_of(name) > MAX_FOLDER_DEPTH ||
	    depth_of(member->target) > MAX_FOLDER_DEPTH)
		return error_new("%s: a member's path passes the limit of %d bytes or %d folders",
				 path, PATH_MAX, MAX_FOLDER_DEPTH);
	if (!stays_inside(member->name) ||
	    (member->type == TAR_SYMLINK && !link_stays_inside(name, member->target)) ||
	    (member->type == TAR_HARD_LINK && !stays_inside(member->target)))
		return error_new("%s: refused, because its member %s leads outside the archive",
				 path, member->name);
	if (member->type != TAR_FILE && member->type != TAR_SYMLINK &&
	    member->type != TAR_HARD_LINK && member->type != TAR_FOLDER)
		return error_new("%s: its member %s is not a plain file, a folder or a link", path,
				 member->name);
	return NULL;
}

static struct error *extract_member(struct extraction *extraction, const struct tar_member *member)
{
	AUTO_FREE char *name = path_confined(member->name);

	TRY(check_member(extraction, name, member));
	if (member->type == TAR_FOLDER)
		return NULL;

	CLEANUP(close_variable) int parent = open_parent(extraction, name);

	if (parent < 0)
		return failure(extraction, name);
	/* As in tar, the last member of a name counts. */
	unlinkat(parent, path_base_name(name), 0);
	if (member->type == TAR_FILE)
		return make_file(extraction, parent, name, member);
	if (member->type == TAR_HARD_LINK)
		return make_hard_link(extraction, parent, name, member->target);
	return symlinkat(member->target, parent, path_base_name(name)) ? failure(extraction, name)
								       : NULL;
}

static struct error *extract_all(struct extraction *extraction)
{
	while (extraction->made++ <= MAX_ARCHIVE_MEMBERS) {
		struct tar_member member;

		TRY(tar_next(&extraction->reader, &member));
		if (!member.name)
			return NULL;
		TRY(extract_member(extraction, &member));
	}
	return error_new("%s: has more than the limit of %d members", extraction->reader.path,
			 MAX_ARCHIVE_MEMBERS);
}

struct error *archive_extract(int fd, const char *name, const char *folder, u64 *left)
{
	CLEANUP(close_variable)
	int root = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	struct extraction extraction = { .folder = folder, .root = root };

	if (root < 0)
		return error_system("%s", folder);

	struct error *error =
		tar_reader_open(&extraction.reader, fd, name, *left) ?: extract_all(&extraction);

	if (extraction.reader.packed)
		*left -= extraction.reader.offset;
	tar_reader_close(&extraction.reader);
	return error;
}
