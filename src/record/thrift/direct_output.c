#include "record/thrift/direct_output.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "sys/clock.h"

/* One huge page, which the kernel can pin and give to the disk as a whole. */
#define BLOCK_SIZE (2 * MIB)
/* Of a write's place in the file. It suits any disk that a file system with small pages is on. */
#define ALIGNMENT (4 * KIB)
#define RATE_WINDOW (200 * NS_PER_MILLISECOND)
/* At this rate a block is full within a window, so no byte waits for long. */
#define LOWEST_RATE (BLOCK_SIZE * (NS_PER_SECOND / RATE_WINDOW))
#define LARGEST_LAG (200 * NS_PER_MILLISECOND)

static bool set_flag(struct direct_output *output, bool is_direct)
{
	int fd = output->file.fd;

	if (output->has_flag != is_direct &&
	    !fcntl(fd, F_SETFL, (fcntl(fd, F_GETFL) & ~O_DIRECT) | (is_direct ? O_DIRECT : 0)))
		output->has_flag = is_direct;
	return output->has_flag == is_direct;
}

static struct error *write_to_cache(struct direct_output *output, const u8 *data, size_t size)
{
	set_flag(output, false);
	return destination_write(&output->file, &(struct iovec){ (void *)data, size }, size > 0);
}

/* Gives how many bytes were written. The page cache lets a slow disk fall far behind. */
static size_t write_to_disk(struct direct_output *output)
{
	u64 start = monotonic_now();
	ssize_t written =
		set_flag(output, true) ? write(output->file.fd, output->block, BLOCK_SIZE) : 0;
	u64 lag = output->lag + (monotonic_now() - start);

	/* The disk may have half of the time. */
	output->lag = lag - MIN(lag, start - output->last_write);
	if (written != BLOCK_SIZE || output->lag > LARGEST_LAG) {
		output->highest_rate = 0;
		output->is_on = false;
	}
	return (size_t)MAX(written, 0);
}

/* What the disk does not take goes to the page cache, which then tells of any failure. */
static struct error *write_block(struct direct_output *output)
{
	size_t size = output->filled;
	size_t written = size == BLOCK_SIZE ? write_to_disk(output) : 0;

	output->filled = 0;
	output->last_write = monotonic_now();
	return written < size ? write_to_cache(output, output->block + written, size - written)
			      : NULL;
}

static struct error *write_piece(struct direct_output *output, const u8 *data, size_t size)
{
	while (size) {
		size_t excess = output->filled ? 0 : (size_t)(output->size % ALIGNMENT);
		size_t part = !output->is_on ? size
					     : MIN(size, excess ? ALIGNMENT - excess
								: BLOCK_SIZE - output->filled);

		output->size += part;
		if (!output->is_on || excess) {
			TRY(write_to_cache(output, data, part));
		} else {
			memcpy(output->block + output->filled, data, part);
			output->filled += part;
		}
		if (output->filled == BLOCK_SIZE)
			TRY(write_block(output));
		data += part;
		size -= part;
	}
	return NULL;
}

static struct error *write_pieces(void *context, struct iovec *pieces, size_t count)
{
	struct direct_output *output = context;

	if (!output->is_on) {
		set_flag(output, false);
		array_for_each(piece, pieces, count)
			output->size += piece->iov_len;
		return destination_write(&output->file, pieces, count);
	}
	array_for_each(piece, pieces, count)
		TRY(write_piece(output, piece->iov_base, piece->iov_len));
	return NULL;
}

/* Elsewhere it can do harm: NFS waits for the server, and btrfs stops compressing. */
static bool suits(const struct destination *file)
{
	struct statfs system;

	return !file->is_stream && !fstatfs(file->fd, &system) &&
	       (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC);
}

struct destination direct_output_begin(struct direct_output *output, const struct destination *file,
				       u64 cushion)
{
	struct destination through = *file;

	/* The cushion is to last for a second. */
	*output = (struct direct_output){ *file, suits(file) ? cushion : 0,
					  .window_start = monotonic_now(), .block = output->block };
	through.write = write_pieces;
	through.context = output;
	return through;
}

void direct_output_free(struct direct_output *output)
{
	free(output->block);
}

static bool has_block(struct direct_output *output)
{
	if (!output->block) {
		output->block = aligned_alloc(BLOCK_SIZE, BLOCK_SIZE);
		if (output->block)
			madvise(output->block, BLOCK_SIZE, MADV_HUGEPAGE);
	}
	return output->block;
}

struct error *direct_output_end_round(struct direct_output *output, u64 now)
{
	if (now - output->window_start < RATE_WINDOW)
		return NULL;

	u64 milliseconds = (now - output->window_start) / NS_PER_MILLISECOND;
	u64 rate = (output->size - output->size_at_window_start) * 1000 / milliseconds;

	/* While this is off, bytes may be taken back. */
	if (!output->is_on && rate >= LOWEST_RATE && output->highest_rate)
		output->size = (u64)lseek(output->file.fd, 0, SEEK_CUR);
	output->window_start = now;
	output->size_at_window_start = output->size;
	output->is_on = rate >= LOWEST_RATE && rate <= output->highest_rate && has_block(output);
	return output->is_on ? NULL : write_block(output);
}

struct error *direct_output_end(struct direct_output *output)
{
	output->highest_rate = 0;
	output->is_on = false;

	struct error *error = write_block(output);

	set_flag(output, false);
	return error;
}
