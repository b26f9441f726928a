#include "text/time_text.h"

#define WIDEST_NUMBER 32

static inline void put_three_digits(char *at, unsigned value)
{
	at[0] = (char)('0' + value / 100);
	at[1] = (char)('0' + value / 10 % 10);
	at[2] = (char)('0' + value % 10);
}

/* Adds `whole`, padded, and gives the place of the `fraction_size` bytes that follow it. */
static inline char *add_whole(struct buffer *out, u64 whole, int width, int fraction_size)
{
	int room = width - fraction_size;

	if (whole >= 1000 || room < 3 || width > WIDEST_NUMBER) {
		buffer_unsigned(out, whole, MAX(room, 0));
		buffer_room(out, (size_t)fraction_size);
	} else {
		char *end =
			(char *)memset(buffer_room(out, WIDEST_NUMBER), ' ', WIDEST_NUMBER) + room;

		put_three_digits(end - 3, (unsigned)whole);
		end[-3] = whole >= 100 ? end[-3] : ' ';
		end[-2] = whole >= 10 ? end[-2] : ' ';
		out->size += (size_t)room;
	}
	out->size += (size_t)fraction_size;
	return out->data + out->size - fraction_size;
}

void buffer_seconds(struct buffer *out, u64 time, int width)
{
	unsigned fraction = (unsigned)(time % NS_PER_SECOND / NS_PER_MICROSECOND);
	char *at = add_whole(out, time / NS_PER_SECOND, width, 7);

	*at = '.';
	put_three_digits(at + 1, fraction / 1000);
	put_three_digits(at + 4, fraction % 1000);
}

void buffer_milliseconds(struct buffer *out, u64 nanoseconds, int width)
{
	u64 microseconds = nanoseconds / NS_PER_MICROSECOND;
	char *at = add_whole(out, microseconds / 1000, width, 4);

	*at = '.';
	put_three_digits(at + 1, (unsigned)(microseconds % 1000));
}

void buffer_duration(struct buffer *out, u64 nanoseconds, int decimals, int width)
{
	size_t start = out->size;
	double value = (double)nanoseconds;

	if (nanoseconds < NS_PER_MICROSECOND)
		buffer_printf(out, "%" PRIu64 " ns", nanoseconds);
	else if (nanoseconds < NS_PER_MILLISECOND)
		buffer_printf(out, "%.*f us", decimals, value / NS_PER_MICROSECOND);
	else if (nanoseconds < NS_PER_SECOND)
		buffer_printf(out, "%.*f ms", decimals, value / NS_PER_MILLISECOND);
	else
		buffer_printf(out, width ? "%.*f s " : "%.*f s", decimals, value / NS_PER_SECOND);
	buffer_pad(out, start, width);
}
