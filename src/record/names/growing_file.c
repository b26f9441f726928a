#include "record/names/growing_file.h"

#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

#define COMPARED_SIZE 256
#define LARGEST_PART (256 * KIB)

static struct file_prefix prefix_of(int fd, u64 end)
{
	u8 bytes[COMPARED_SIZE];
	size_t size = (size_t)MIN(end, sizeof(bytes));
	ssize_t got = pread(fd, bytes, size, (off_t)(end - size));

	return (struct file_prefix){ end, hash_bytes(bytes, (size_t)MAX(got, 0)) };
}

static bool starts_alike(int fd, struct file_prefix prefix)
{
	return !prefix.size || prefix_of(fd, prefix.size).end_hash == prefix.end_hash;
}

/* False if nothing could be sent. */
static bool send_part(struct growing_file *file, int fd, size_t size, struct attachment attachment,
		      struct writer *writer)
{
	AUTO_FREE u8 *part = xmalloc(size);
	ssize_t got = pread(fd, part, size, (off_t)file->attached.size);

	size = (size_t)MAX(got, 0);
	while (attachment.kind == ATTACHMENT_JIT_MAP && size && part[size - 1] != '\n')
		size--;
	if (!size || !starts_alike(fd, file->seen))
		return false;
	attachment.content = (struct bytes){ part, size };
	file->index.big_endian = HOST_BIG_ENDIAN;
	writer_add_attachment(writer, &attachment, &file->index);
	file->attached = prefix_of(fd, file->attached.size + size);
	return true;
}

void growing_file_send(struct growing_file *file, int fd, struct attachment attachment,
		       struct size_limit *limit, struct writer *writer)
{
	u64 size = file_size_of(fd);

	if (file->has_stopped)
		return;
	if (!starts_alike(fd, file->attached))
		growing_file_reset(file, true);
	/* Later lines overrule earlier ones, so the start of a map is worse than none. */
	if (size > file->attached.size + limit->room) {
		growing_file_reset(file, file->must_restart || file->attached.size);
		file->has_stopped = true;
	}
	if (file->must_restart)
		writer_add_attachment(writer, &attachment, NULL);
	file->must_restart = false;

	u64 before = file->attached.size, due = MIN(size, file->seen.size);

	while (due > file->attached.size &&
	       send_part(file, fd, (size_t)MIN(due - file->attached.size, LARGEST_PART), attachment,
			 writer))
		;
	size_limit_spend(limit, file->attached.size - before);
	file->seen = size == file->attached.size ? file->attached : prefix_of(fd, size);
}

u64 growing_file_sent_size(const struct growing_file *file, int fd)
{
	return starts_alike(fd, file->attached) ? file->attached.size : 0;
}

void growing_file_reset(struct growing_file *file, bool must_restart)
{
	encoder_free(&file->index);
	*file = (struct growing_file){ .must_restart = must_restart };
}
