#include "text/number_list.h"

void number_list_add(struct number_list *list, s64 number)
{
	if (list->has_run && list->last >= 0 && number == list->last + 1) {
		list->last = number;
		return;
	}
	if (list->has_run) {
		number_list_end(list);
		buffer_char(list->out, ',');
	}
	*list = (struct number_list){ list->out, true, number, number };
}

void number_list_add_mask(struct number_list *list, struct cursor *in, u64 count,
			  unsigned word_size)
{
	for (u64 i = 0; i < count && !in->failed; i++)
		for (u64 word = cursor_uint(in, word_size); word; word &= word - 1)
			number_list_add(list, (s64)(i * word_size * 8) + __builtin_ctzll(word));
}

void number_list_end(struct number_list *list)
{
	if (!list->has_run)
		return;
	buffer_signed(list->out, list->first, 0);
	if (list->last != list->first) {
		buffer_char(list->out, '-');
		buffer_signed(list->out, list->last, 0);
	}
	list->has_run = false;
}
