#include "perfdata/outlet.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#define BLOCK (128 * KIB)
/* This also keeps a block's pieces below IOV_MAX. */
#define SMALLEST_LOAN KIB
#define FIRST_RESERVE_AT MIB
#define LARGEST_RESERVE (16 * MIB)

void outlet_init(struct outlet *outlet, const struct destination *destination)
{
	struct statfs system;

	*outlet = (struct outlet){ *destination, .copies = xmalloc(BLOCK) };
	/* Elsewhere it can do harm: tmpfs takes memory for it, and btrfs stops compressing. */
	outlet->reserves = !destination->is_stream && !fstatfs(destination->fd, &system) &&
			   system.f_type == EXT4_SUPER_MAGIC;
}

void outlet_free(struct outlet *outlet)
{
	vec_free(&outlet->pieces);
	free(outlet->copies);
	error_free(outlet->failure);
}

void outlet_fail(struct outlet *outlet, struct error *error)
{
	if (outlet->has_failed) {
		error_free(error);
	} else if (error) {
		outlet->has_failed = true;
		outlet->failure = error;
	}
}

/* ext4 accounts for each new block of a write, unless the file has it already. */
static void reserve_room(struct outlet *outlet)
{
	u64 more = MIN(outlet->size, LARGEST_RESERVE);

	if (!outlet->reserves || outlet->size < MAX(outlet->reserved, FIRST_RESERVE_AT))
		return;
	outlet->reserves = !fallocate(outlet->destination.fd, FALLOC_FL_KEEP_SIZE,
				      (off_t)outlet->size, (off_t)more);
	outlet->reserved = outlet->size + more;
}

static void write_pieces(struct outlet *outlet)
{
	if (!outlet->has_failed)
		outlet_fail(outlet, destination_write(&outlet->destination, outlet->pieces.items,
						      outlet->pieces.count));
	outlet->pieces.count = outlet->copied = 0;
	if (!outlet->has_failed)
		reserve_room(outlet);
}

static void add_piece(struct outlet *outlet, const u8 *data, size_t size)
{
	struct iovec *last = outlet->pieces.count ? &vec_last(&outlet->pieces) : NULL;

	if (last && (u8 *)last->iov_base + last->iov_len == data)
		last->iov_len += size;
	else
		vec_push(&outlet->pieces, ((struct iovec){ (void *)data, size }));
	outlet->size += size;
	if (outlet->size % BLOCK == 0)
		write_pieces(outlet);
}

static void add(struct outlet *outlet, struct bytes bytes, bool copies)
{
	for (size_t done = 0, size; done < bytes.size; done += size) {
		const u8 *data = bytes.data + done;

		size = MIN(bytes.size - done, BLOCK - (size_t)(outlet->size % BLOCK));
		if (copies) {
			data = memcpy(outlet->copies + outlet->copied, data, size);
			outlet->copied += size;
		}
		add_piece(outlet, data, size);
	}
}

void outlet_add(struct outlet *outlet, struct bytes bytes)
{
	add(outlet, bytes, true);
}

void outlet_lend(struct outlet *outlet, struct bytes bytes)
{
	add(outlet, bytes, bytes.size < SMALLEST_LOAN);
}

struct error *outlet_flush(struct outlet *outlet)
{
	write_pieces(outlet);

	struct error *failure = outlet->failure;

	outlet->failure = NULL;
	if (outlet->has_failed && !failure)
		return error_new("%s: an earlier write failed", outlet->destination.name);
	return failure;
}

struct error *outlet_cut(struct outlet *outlet, u64 size)
{
	if ((size < outlet->size || outlet->reserved) &&
	    ftruncate(outlet->destination.fd, (off_t)size))
		return error_system("%s", outlet->destination.name);
	return NULL;
}
