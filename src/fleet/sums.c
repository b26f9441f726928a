#include "fleet/sums.h"

#include "base/buffer.h"

u32 sums_add_text_bytes(struct fleet_sums *sums, struct bytes text)
{
	if (!sums->entries[ENTRY_TEXT].keys.count)
		sums_add(sums, ENTRY_TEXT, "", 0);
	return text.size ? sums_add(sums, ENTRY_TEXT, text.data, text.size) : 0;
}

u32 sums_add_text(struct fleet_sums *sums, const char *text)
{
	return sums_add_text_bytes(sums, bytes_of(text ?: ""));
}

u32 sums_add_series(struct fleet_sums *sums, const struct fleet_series *event,
		    const string_list *labels)
{
	CLEANUP(buffer_free) struct buffer entry = { 0 };
	AUTO_FREE string_list kept = { 0 };

	vec_for_each(label, labels) {
		bool is_first = true;

		vec_for_each(earlier, &kept)
			is_first &= !labels_share_name(*earlier, *label);
		if (is_first)
			vec_push(&kept, *label);
	}
	vec_sort(&kept, compare_strings);
	buffer_add(&entry, event, sizeof(*event));
	vec_for_each(label, &kept)
		buffer_add(&entry, &(u32){ sums_add_text(sums, *label) }, sizeof(u32));
	return sums_add(sums, ENTRY_SERIES, entry.data, entry.size);
}

void sums_add_row(struct fleet_sums *sums, struct fleet_row row, struct weight weight)
{
	weight_add(vec_slot(&sums->weights, interner_add(&sums->rows, &row, sizeof(row))), weight);
}

void sums_add_loss(struct fleet_sums *sums, const char *event, const struct given_labels *labels,
		   u32 time, u64 samples)
{
	if (!samples)
		return;

	const struct fleet_file file = { CODE_UNMAPPED };
	const struct fleet_frame frame = { sums_add(sums, ENTRY_FILE, &file, sizeof(file)) };
	u32 stack[sizeof(struct fleet_stack) / sizeof(u32) + 1] = { 0 };

	stack[ARRAY_SIZE(stack) - 1] = sums_add(sums, ENTRY_FRAME, &frame, sizeof(frame));
	sums_add_row(sums,
		     (struct fleet_row){
			     time,
			     sums_add_series(
				     sums, &(struct fleet_series){ sums_add_text(sums, event) },
				     &(string_list){ (const char **)labels->items, labels->count }),
			     sums_add(sums, ENTRY_STACK, stack, sizeof(stack)) },
		     (struct weight){ .samples = MIN(samples, UINT32_MAX) });
}

void sums_list_labels(const struct fleet_sums *sums, u32 series, string_list *labels)
{
	const struct fleet_series *entry = sums_entry(sums, ENTRY_SERIES, series);

	for (size_t i = 0; i < sums_list_length(sums, ENTRY_SERIES, series, sizeof(*entry)); i++)
		vec_push(labels, sums_text(sums, entry->labels[i]));
}

void sums_free(struct fleet_sums *sums)
{
	for (int kind = 0; kind < ENTRY_KINDS; kind++)
		interner_free(&sums->entries[kind]);
	interner_free(&sums->rows);
	vec_free(&sums->weights);
}
