#include "views/script/shared_text.h"

#include "base/file.h"

/* Linux takes no more in one call. */
#define MOST_PIECES 1024
/* What a pipe holds. */
#define COPY_SIZE (64 * KIB)

void spliced_seal(struct spliced_text *out)
{
	buffer_add(out->buffer, out->splices.items, out->splices.count * sizeof(struct splice));
	buffer_add(out->buffer, &out->splices.count, sizeof(out->splices.count));
	out->splices.count = 0;
}

/* Takes a sealed buffer apart, into its own text and the spliced ones by turns. */
struct piece_reader {
	char *text;
	size_t position, text_size;
	const char *splices;
	size_t splices_left;
};

static struct piece_reader unseal(struct buffer *sealed)
{
	const char *count_at = sealed->data + sealed->size - sizeof(size_t);
	struct piece_reader reader = { .text = sealed->data };

	memcpy(&reader.splices_left, count_at, sizeof(size_t));
	reader.splices = count_at - reader.splices_left * sizeof(struct splice);
	reader.text_size = (size_t)(reader.splices - reader.text);
	sealed->size = 0;
	return reader;
}

/* False at the end. */
static inline bool next_piece(struct piece_reader *reader, struct iovec *piece)
{
	struct splice splice = { .position = reader->text_size };

	if (reader->splices_left)
		memcpy(&splice, reader->splices, sizeof(splice));
	if (reader->position < splice.position) {
		*piece = (struct iovec){ reader->text + reader->position,
					 splice.position - reader->position };
		reader->position = splice.position;
		return true;
	}
	if (!reader->splices_left)
		return false;
	*piece = (struct iovec){ (void *)splice.text, splice.size };
	reader->splices += sizeof(splice);
	reader->splices_left--;
	return true;
}

struct error *spliced_copy(struct buffer *sealed, struct buffer *scratch, text_writer *write)
{
	struct piece_reader reader = unseal(sealed);

	if (!reader.splices_left) {
		sealed->size = reader.text_size;
		return write(sealed);
	}
	for (struct iovec piece; next_piece(&reader, &piece);) {
		if (scratch->size + piece.iov_len > COPY_SIZE)
			TRY(write(scratch));
		buffer_add(scratch, piece.iov_base, piece.iov_len);
	}
	return write(scratch);
}

struct error *spliced_write(struct buffer *sealed, int fd, const char *name)
{
	struct piece_reader reader = unseal(sealed);
	struct iovec pieces[MOST_PIECES];
	size_t count;

	do {
		for (count = 0; count < MOST_PIECES && next_piece(&reader, &pieces[count]);)
			count++;
		if (!write_all_pieces(fd, pieces, count))
			return error_system("cannot write to %s", name);
	} while (count == MOST_PIECES);
	return NULL;
}
