#include "fleet/labels.h"

#include <ctype.h>

struct error *label_check_name(const char *name, size_t length)
{
	if (length > LONGEST_LABEL_NAME)
		return error_new("a label's name is longer than the limit of %d bytes",
				 LONGEST_LABEL_NAME);

	bool is_name = length && isalpha((u8)name[0]);

	for (size_t i = 1; i < length; i++)
		is_name &= isalnum((u8)name[i]) || strchr("_.-", name[i]);
	return is_name ? NULL
		       : error_new("'%.*s' is no name for a label: it starts with a letter, and "
				   "goes on with letters, digits, _ . and -",
				   (int)length, name);
}

struct error *parse_label_option(void *field, const char *value)
{
	struct given_labels *labels = field;
	size_t length = label_name_length(value);

	if (!value[length] || !value[length + 1])
		return error_new("'%s' is not NAME=VALUE", value);
	TRY(label_check_name(value, length));
	if (strlen(value + length + 1) > LONGEST_LABEL_VALUE)
		return error_new("a label's value is longer than the limit of %d bytes",
				 LONGEST_LABEL_VALUE);
	for (size_t i = 0; i < labels->count; i++)
		if (labels_share_name(labels->items[i], value))
			return error_new("'%.*s' is given twice", (int)length, value);
	if (labels->count == MOST_LABELS)
		return error_new("more than the limit of %d labels", MOST_LABELS);
	labels->items[labels->count++] = value;
	return NULL;
}
