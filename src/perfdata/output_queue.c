#include "perfdata/output_queue.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#define BLOCK (128 * KIB)
/* This also keeps a block's pieces below IOV_MAX. */
#define SMALLEST_LOAN KIB
#define FIRST_RESERVE_AT MIB
#define LARGEST_RESERVE (16 * MIB)

void output_queue_init(struct output_queue *queue, const struct destination *destination)
{
	struct statfs system;

	*queue = (struct output_queue){ *destination, .copies = xmalloc(BLOCK) };
	/* Elsewhere it can do harm: tmpfs takes memory for it, and btrfs stops compressing. */
	queue->reserves = !destination->is_stream && !fstatfs(destination->fd, &system) &&
			  system.f_type == EXT4_SUPER_MAGIC;
}

void output_queue_free(struct output_queue *queue)
{
	vec_free(&queue->pieces);
	free(queue->copies);
	error_free(queue->failure);
}

void output_queue_fail(struct output_queue *queue, struct error *error)
{
	if (queue->has_failed) {
		error_free(error);
	} else if (error) {
		queue->has_failed = true;
		queue->failure = error;
	}
}

/* ext4 accounts for each new block of a write, unless the file has it already. */
static void reserve_room(struct output_queue *queue)
{
	u64 more = MIN(queue->size, LARGEST_RESERVE);

	if (!queue->reserves || queue->size < MAX(queue->reserved, FIRST_RESERVE_AT))
		return;
	queue->reserves = !fallocate(queue->destination.fd, FALLOC_FL_KEEP_SIZE, (off_t)queue->size,
				     (off_t)more);
	queue->reserved = queue->size + more;
}

static void write_pieces(struct output_queue *queue)
{
	if (!queue->has_failed)
		output_queue_fail(queue, destination_write(&queue->destination, queue->pieces.items,
							   queue->pieces.count));
	queue->pieces.count = queue->copied = 0;
	if (!queue->has_failed)
		reserve_room(queue);
}

static void add_piece(struct output_queue *queue, const u8 *data, size_t size)
{
	struct iovec *last = queue->pieces.count ? &vec_last(&queue->pieces) : NULL;

	if (last && (u8 *)last->iov_base + last->iov_len == data)
		last->iov_len += size;
	else
		vec_push(&queue->pieces, ((struct iovec){ (void *)data, size }));
	queue->size += size;
	if (queue->size % BLOCK == 0)
		write_pieces(queue);
}

static void add(struct output_queue *queue, struct bytes bytes, bool copies)
{
	for (size_t done = 0, size; done < bytes.size; done += size) {
		const u8 *data = bytes.data + done;

		size = MIN(bytes.size - done, BLOCK - (size_t)(queue->size % BLOCK));
		if (copies) {
			data = memcpy(queue->copies + queue->copied, data, size);
			queue->copied += size;
		}
		add_piece(queue, data, size);
	}
}

void output_queue_add(struct output_queue *queue, struct bytes bytes)
{
	add(queue, bytes, true);
}

void output_queue_lend(struct output_queue *queue, struct bytes bytes)
{
	add(queue, bytes, bytes.size < SMALLEST_LOAN);
}

void output_queue_pass(struct output_queue *queue, const struct bytes *pieces, size_t count)
{
	array_for_each(piece, pieces, count) {
		if (queue->pieces.count == IOV_MAX)
			write_pieces(queue);
		vec_push(&queue->pieces, ((struct iovec){ (void *)piece->data, piece->size }));
		queue->size += piece->size;
	}
	write_pieces(queue);
}

struct error *output_queue_flush(struct output_queue *queue)
{
	write_pieces(queue);

	struct error *failure = queue->failure;

	queue->failure = NULL;
	if (queue->has_failed && !failure)
		return error_new("%s: an earlier write failed", queue->destination.name);
	return failure;
}

void output_queue_take_back(struct output_queue *queue, u64 size)
{
	output_queue_fail(queue, destination_take_back(&queue->destination, size));
	queue->size = size;
}

struct error *output_queue_cut(struct output_queue *queue, u64 size)
{
	return size < queue->size || queue->reserved ? destination_cut(&queue->destination, size)
						     : NULL;
}
