/* Limits and errors of the ELF reader, and of the decompression under it. */
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "base/alloc.h"
#include "base/cursor.h"
#include "compression/decompress.h"
#include "elf/elf.h"
#include "support/unit.h"

#define PLAIN_SIZE MIB
#define PACKED_ROOM (8 * KIB)

/* PLAIN_SIZE zeros, which need more room than the first guess. */
static struct bytes pack_zeros(enum compression kind, u8 *room)
{
	AUTO_FREE u8 *zeros = xcalloc(PLAIN_SIZE, 1);
	struct libdeflate_compressor *deflate = libdeflate_alloc_compressor(6);
	size_t size = 0;

	if (kind == COMPRESSION_ZSTD)
		size = ZSTD_compress(room, PACKED_ROOM, zeros, PLAIN_SIZE, 1);
	else if (kind == COMPRESSION_XZ)
		assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, zeros,
							 PLAIN_SIZE, room, &size, PACKED_ROOM),
				 LZMA_OK);
	else
		size = (kind == COMPRESSION_GZIP ? libdeflate_gzip_compress
						 : libdeflate_zlib_compress)(
			deflate, zeros, PLAIN_SIZE, room, PACKED_ROOM);
	libdeflate_free_compressor(deflate);
	return (struct bytes){ room, size };
}

TEST(decompression_keeps_to_its_limit)
{
	for (enum compression kind = COMPRESSION_ZLIB; kind <= COMPRESSION_ZSTD; kind++) {
		u8 room[PACKED_ROOM];
		struct bytes packed = pack_zeros(kind, room), plain;

		assert_int_equal(compression_of(packed),
				 kind == COMPRESSION_ZLIB ? COMPRESSION_NONE : kind);
		assert_no_error(decompress_all(kind, packed, PLAIN_SIZE, &plain));
		assert_int_equal(plain.size, PLAIN_SIZE);
		assert_no_error(decompress_exactly(kind, packed, (u8 *)plain.data, PLAIN_SIZE));
		assert_error_mentions(
			decompress_exactly(kind, packed, (u8 *)plain.data, PLAIN_SIZE - 1),
			"stated");
		free((void *)plain.data);
		assert_error_mentions(decompress_all(kind, packed, PLAIN_SIZE - 1, &plain),
				      "limit");
		packed.size -= 2;
		assert_error_mentions(decompress_all(kind, packed, 2 * PLAIN_SIZE, &plain),
				      "damaged");
	}
}

struct small_file {
	Elf64_Ehdr header;
	Elf64_Shdr sections[2];
	Elf64_Chdr compression;
	u8 packed[PACKED_ROOM];
};

/* One compressed section, in the host's byte order. */
static struct small_file small_file(void)
{
	struct small_file file = {
		.header = { { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64,
			      HOST_BIG_ENDIAN ? ELFDATA2MSB : ELFDATA2LSB },
			    .e_shoff = offsetof(struct small_file, sections),
			    .e_shentsize = sizeof(Elf64_Shdr),
			    .e_shnum = 2 },
		.sections[1] = { .sh_type = SHT_PROGBITS,
				 .sh_flags = SHF_COMPRESSED,
				 .sh_offset = offsetof(struct small_file, compression) },
		.compression = { ELFCOMPRESS_ZLIB, .ch_size = PLAIN_SIZE },
	};

	file.sections[1].sh_size =
		sizeof(Elf64_Chdr) + pack_zeros(COMPRESSION_ZLIB, file.packed).size;
	return file;
}

static struct error *read_section(const struct small_file *file)
{
	struct elf_file *elf;
	struct bytes bytes;

	TRY(elf_open_bytes("small", (struct bytes){ (const u8 *)file, sizeof(*file) }, &elf));

	struct error *error = elf_section_bytes(elf, &elf->sections[1], &bytes);

	assert_int_equal(bytes.size, error ? 0 : PLAIN_SIZE);
	elf_close(elf);
	return error;
}

#define ASSERT_CHANGE_REFUSED(field, value, words)                    \
	do {                                                          \
		struct small_file changed = small_file();             \
		changed.field = (value);                              \
		assert_error_mentions(read_section(&changed), words); \
	} while (0)

TEST(errors_name_their_cause)
{
	ASSERT_CHANGE_REFUSED(header.e_ident[EI_CLASS], 3, "small: offset 0x4: unknown ELF class");
	ASSERT_CHANGE_REFUSED(header.e_shnum, 60000, "60000 section headers run past the end");
	ASSERT_CHANGE_REFUSED(header.e_shentsize, 0, "too small");
	ASSERT_CHANGE_REFUSED(sections[1].sh_size, UINT64_MAX, "runs past the end");
	ASSERT_CHANGE_REFUSED(sections[1].sh_size, 8, "cut short");
	ASSERT_CHANGE_REFUSED(compression.ch_type, 9, "unknown compression type 9");
	ASSERT_CHANGE_REFUSED(compression.ch_size, 1024 * MIB, "past the limit");
	ASSERT_CHANGE_REFUSED(compression.ch_size, PLAIN_SIZE + 1, "stated");
}

TEST(the_number_of_sections_may_be_in_the_first)
{
	struct small_file file = small_file();

	file.header.e_shnum = 0;
	file.sections[0].sh_size = 2;
	assert_no_error(read_section(&file));
	file.sections[0].sh_size = BIT(60);
	assert_error_mentions(read_section(&file), "run past the end");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(decompression_keeps_to_its_limit),
		cmocka_unit_test(errors_name_their_cause),
		cmocka_unit_test(the_number_of_sections_may_be_in_the_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
