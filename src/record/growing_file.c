#include "record/growing_file.h"

#include <unistd.h>

#include "base/file.h"
#include "base/hash.h"

#define COMPARED_SIZE 256
#define LARGEST_PART (8 * MIB)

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

static void attach_part(struct growing_file *file, int fd, size_t size,
			struct attachment attachment, struct encoder *attachments)
{
	AUTO_FREE u8 *part = xmalloc(size);
	ssize_t got = pread(fd, part, size, (off_t)file->attached.size);

	size = (size_t)MAX(got, 0);
	while (attachment.kind == ATTACHMENT_JIT_MAP && size && part[size - 1] != '\n')
		size--;
	if (!size || !starts_alike(fd, file->seen))
		return;
	attachment.content = (struct bytes){ part, size };
	encode_attachment(attachments, &attachment);
	file->attached = prefix_of(fd, file->attached.size + size);
}

void growing_file_attach(struct growing_file *file, int fd, struct attachment attachment, u64 *room,
			 struct encoder *attachments)
{
	u64 size = file_size_of(fd);

	if (file->has_stopped)
		return;
	if (!starts_alike(fd, file->attached))
		*file = (struct growing_file){ .must_restart = true };
	/* Later lines overrule earlier ones, so the start of a map is worse than none. */
	if (size > file->attached.size + *room)
		*file = (struct growing_file){ .must_restart =
						       file->must_restart || file->attached.size,
					       .has_stopped = true };
	if (file->must_restart)
		encode_attachment(attachments, &attachment);
	file->must_restart = false;

	u64 before = file->attached.size, due = MIN(size, file->seen.size);

	if (due > before)
		attach_part(file, fd, (size_t)MIN(due - before, LARGEST_PART), attachment,
			    attachments);
	*room -= file->attached.size - before;
	file->seen = size == file->attached.size ? file->attached : prefix_of(fd, size);
}
