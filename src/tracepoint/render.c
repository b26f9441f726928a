#include "tracepoint/render.h"

#include <arpa/inet.h>

#include "text/number_list.h"
#include "tracepoint/integer.h"

#define MAC_SIZE 6
#define IPV6_SIZE 16
#define UUID_SIZE 16
#define SOCKADDR_IN6_SIZE 28
#define FLOW_INFO_MASK 0x0fffffff

void render_string(struct buffer *out, struct bytes text)
{
	char *room = buffer_room(out, text.size);
	size_t plain = 0;

	/* One pass serves the usual case, which is short and all ASCII. */
	for (; plain < text.size && text.data[plain] >= ' ' && text.data[plain] <= '~'; plain++)
		room[plain] = (char)text.data[plain];
	out->size += plain;
	if (likely(plain == text.size || !text.data[plain]))
		return;

	const char *rest = (const char *)text.data + plain;
	size_t length = strnlen(rest, text.size - plain);

	buffer_untrusted(out, rest, length - (rest[length - 1] == '\n'));
}

void render_prefixed_hex(struct buffer *out, u64 value)
{
	buffer_string(out, "0x");
	buffer_hex(out, value, 0);
}

static void add_hex_byte(struct buffer *out, u8 byte, bool upper_case)
{
	const char *digits = upper_case ? "0123456789ABCDEF" : "0123456789abcdef";

	buffer_char(out, digits[byte >> 4]);
	buffer_char(out, digits[byte & 15]);
}

void render_hex_bytes(struct buffer *out, struct bytes bytes, char separator)
{
	for (size_t i = 0; i < bytes.size; i++) {
		if (i && separator)
			buffer_char(out, separator);
		add_hex_byte(out, bytes.data[i], false);
	}
}

void render_array(struct buffer *out, struct bytes bytes, u64 count, u64 element_size,
		  const struct traced_kernel *kernel)
{
	struct integer_type type = { is_integer_size(element_size) ? (u8)element_size : 1, false };

	buffer_char(out, '{');
	for (size_t i = 0; i < MIN(count, bytes.size / type.size); i++) {
		if (i)
			buffer_char(out, ',');
		render_prefixed_hex(out,
				    load_integer(bytes, i * type.size, type, kernel->big_endian));
	}
	buffer_char(out, '}');
}

static bool bit_is_set(struct bytes longs, size_t bit, const struct traced_kernel *kernel)
{
	size_t byte = bit / 8 ^ (kernel->big_endian ? kernel->long_size - 1U : 0);

	return byte < longs.size && longs.data[byte] >> bit % 8 & 1;
}

void render_bitmask(struct buffer *out, struct bytes longs, size_t bits,
		    const struct traced_kernel *kernel)
{
	for (size_t digit = (bits + 3) / 4; digit--;) {
		unsigned value = 0;

		for (size_t bit = MIN(4 * digit + 4, bits); bit-- > 4 * digit;)
			value = value << 1 | bit_is_set(longs, bit, kernel);
		buffer_hex(out, value, 0);
		if (digit && digit % 8 == 0)
			buffer_char(out, ',');
	}
}

void render_bit_list(struct buffer *out, struct bytes longs, size_t bits,
		     const struct traced_kernel *kernel)
{
	struct number_list list = { out };

	for (size_t bit = 0; bit < bits; bit++)
		if (bit_is_set(longs, bit, kernel))
			number_list_add(&list, (s64)bit);
	number_list_end(&list);
}

static void add_mac(struct buffer *out, const char *extension, const u8 *address)
{
	for (int i = 0; i < MAC_SIZE; i++) {
		if (i && extension[0] == 'M')
			buffer_char(out, extension[1] == 'F' ? '-' : ':');
		add_hex_byte(out, address[extension[1] == 'R' ? MAC_SIZE - 1 - i : i], false);
	}
}

static void add_ipv4(struct buffer *out, const char *extension, const u8 *address, bool big_endian)
{
	bool reversed = strchr(extension, 'l') || (strchr(extension, 'h') && !big_endian);

	for (int i = 0; i < 4; i++) {
		if (i)
			buffer_char(out, '.');
		buffer_zero_padded(out, address[reversed ? 3 - i : i], extension[0] == 'i' ? 3 : 1);
	}
}

static unsigned ipv6_group(const u8 *address, int index)
{
	return load_u16(address + 2 * index, true);
}

/* RFC 5952. Mapped and ISATAP addresses end in an IPv4 address. */
static void add_compressed_ipv6(struct buffer *out, const u8 *address)
{
	static const u8 mapped_prefix[12] = { [10] = 0xff, [11] = 0xff };
	bool ends_in_ipv4 =
		!memcmp(address, mapped_prefix, sizeof(mapped_prefix)) ||
		((ipv6_group(address, 4) | 0x200) == 0x200 && ipv6_group(address, 5) == 0x5efe);
	int groups = ends_in_ipv4 ? 6 : 8, gap = -1, gap_length = 1;
	const char *separator = "";

	for (int i = 0, zeros = 0; i < groups; i++) {
		zeros = ipv6_group(address, i) ? 0 : zeros + 1;
		if (zeros > gap_length) {
			gap = i + 1 - zeros;
			gap_length = zeros;
		}
	}
	for (int i = 0; i < groups; i += i == gap ? gap_length : 1) {
		buffer_string(out, i == gap ? "::" : separator);
		separator = i == gap ? "" : ":";
		if (i != gap)
			buffer_hex(out, ipv6_group(address, i), 0);
	}
	if (ends_in_ipv4) {
		buffer_string(out, separator);
		add_ipv4(out, "I4", address + 12, true);
	}
}

static void add_ipv6(struct buffer *out, const char *extension, const u8 *address)
{
	if (extension[0] == 'I' && strchr(extension, 'c')) {
		add_compressed_ipv6(out, address);
		return;
	}
	for (int i = 0; i < IPV6_SIZE; i++) {
		if (i && i % 2 == 0 && extension[0] == 'I')
			buffer_char(out, ':');
		add_hex_byte(out, address[i], false);
	}
}

/* A struct sockaddr_in or sockaddr_in6. The letters p, s and f add port, scope and flow. */
static void add_socket_address(struct buffer *out, const char *extension, const u8 *socket,
			       bool big_endian)
{
	unsigned family = load_u16(socket, big_endian);
	bool in_brackets = strpbrk(extension, "psf");

	if (family == AF_INET) {
		add_ipv4(out, extension, socket + 4, big_endian);
	} else if (family == AF_INET6) {
		buffer_string(out, in_brackets ? "[" : "");
		add_ipv6(out, extension, socket + 8);
		buffer_string(out, in_brackets ? "]" : "");
	} else {
		buffer_string(out, "(einval)");
		return;
	}
	if (strchr(extension, 'p'))
		buffer_printf(out, ":%u", load_u16(socket + 2, true));
	if (family == AF_INET6 && strchr(extension, 'f'))
		buffer_printf(out, "/%u", load_u32(socket + 4, true) & FLOW_INFO_MASK);
	if (family == AF_INET6 && strchr(extension, 's'))
		buffer_printf(out, "%%%u", load_u32(socket + 24, big_endian));
}

static void add_uuid(struct buffer *out, char style, const u8 *uuid)
{
	static const u8 little_endian_order[8] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	bool little_endian = style == 'l' || style == 'L';

	for (int i = 0; i < UUID_SIZE; i++) {
		if (i == 4 || i == 6 || i == 8 || i == 10)
			buffer_char(out, '-');
		add_hex_byte(out, uuid[little_endian && i < 8 ? little_endian_order[i] : i],
			     style == 'B' || style == 'L');
	}
}

static void add_fixed_size(struct buffer *out, const char *extension, struct bytes bytes,
			   bool big_endian)
{
	u8 padded[SOCKADDR_IN6_SIZE] = { 0 };

	memcpy(padded, bytes.data, MIN(bytes.size, sizeof(padded)));
	if (extension[0] == 'U')
		add_uuid(out, extension[1], padded);
	else if (extension[0] == 'M' || extension[0] == 'm')
		add_mac(out, extension, padded);
	else if (extension[1] == '4')
		add_ipv4(out, extension, padded, big_endian);
	else if (extension[1] == '6')
		add_ipv6(out, extension, padded);
	else
		add_socket_address(out, extension, padded, big_endian);
}

bool extension_reads_memory(const char *extension)
{
	if (extension[0] == 'I' || extension[0] == 'i')
		return extension[1] && strchr("46S", extension[1]);
	return extension[0] && strchr("MmUhb", extension[0]);
}

void render_pointee(struct buffer *out, const char *extension, int width, struct bytes bytes,
		    const struct traced_kernel *kernel)
{
	size_t start = out->size, length = (size_t)abs(width);
	char style = extension[1];

	if (extension[0] == 'h') {
		bytes.size = MIN(bytes.size, length);
		render_hex_bytes(out, bytes,
				 style == 'C'   ? ':'
				 : style == 'D' ? '-'
				 : style == 'N' ? '\0'
						: ' ');
	} else if (extension[0] == 'b') {
		(style == 'l' ? render_bit_list
			      : render_bitmask)(out, bytes, MIN(length, 8 * bytes.size), kernel);
	} else {
		add_fixed_size(out, extension, bytes, kernel->big_endian);
		buffer_pad(out, start, width);
	}
}

void render_pointer(struct buffer *out, const char *extension, u64 address,
		    const struct kernel_address_symbolizer *symbolizer)
{
	const char *name = NULL, *module = NULL;
	bool wants_symbol = extension[0] && strchr("sSfFB", extension[0]);
	u64 start = address;

	if (symbolizer && wants_symbol)
		name = symbolizer->name(symbolizer->context, address, &start, &module);
	if (name) {
		buffer_name(out, name, 0);
		if (extension[0] != 's' && extension[0] != 'f') {
			buffer_char(out, '+');
			render_prefixed_hex(out, address - start);
		}
	} else if (address || wants_symbol) {
		render_prefixed_hex(out, address);
	} else {
		buffer_string(out, "(nil)");
	}
}
