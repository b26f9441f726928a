#include "text/quantity.h"

#include "base/text.h"

struct quantity_unit {
	char name[3];
	u64 factor;
};

/* `units` ends with a zeroed one. */
static bool text_to_quantity(const char *text, const struct quantity_unit *units, u64 *amount)
{
	size_t digits = strspn(text, "0123456789");
	AUTO_FREE char *number = xstrndup(text, digits);
	const char *name = text + digits + strspn(text + digits, " ");
	u64 count;

	while (units->factor && strcmp(name, units->name))
		units++;
	if (!units->factor || !text_to_u64(number, &count) || !count ||
	    count > UINT64_MAX / units->factor)
		return false;
	*amount = count * units->factor;
	return true;
}

bool text_to_size(const char *text, u64 *bytes)
{
	static const struct quantity_unit units[] = {
		{ "B", 1 }, { "K", KIB }, { "M", MIB }, { "G", KIB * MIB }, { "" }
	};

	return text_to_quantity(text, units, bytes);
}

bool text_to_duration(const char *text, u64 *nanoseconds)
{
	static const struct quantity_unit units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_MICROSECOND },
		{ "ms", NS_PER_MILLISECOND },
		{ "s", NS_PER_SECOND },
		{ "m", 60 * NS_PER_SECOND },
		{ "h", 3600 * NS_PER_SECOND },
		{ "d", 86400 * NS_PER_SECOND },
		{ "" },
	};

	return text_to_quantity(text, units, nanoseconds);
}

void buffer_byte_size(struct buffer *out, u64 bytes, u64 limit)
{
	const char *unit = "BKMG";

	for (; bytes >= limit && unit[1]; unit++)
		bytes /= KIB;
	buffer_unsigned(out, bytes, 0);
	buffer_char(out, *unit);
}
