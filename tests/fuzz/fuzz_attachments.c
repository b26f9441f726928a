/* Feature section 200, and the symbol tables that are made of it. */
#include "perfdata/supplements.h"
#include "support/symbol_checks.h"
#include "symbols/attached_symbols.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

static void check_symbols(const struct attachments *attachments, const struct attachment *symbols)
{
	struct attached_symbols attached = { symbols->name, symbols->key, symbols->build_id };

	attached_symbols_load(attachments, &attached);
	vec_for_each(layer, &attached.known.layers)
		check_symbol_table(layer->table);
	late_symbols_free(&attached.known);
}

static void try_byte_order(struct bytes section, bool big_endian)
{
	CLEANUP(encoder_free) struct encoder again = { .big_endian = big_endian };
	struct cursor in = cursor_over(section, big_endian);
	struct attachments attachments = { 0 };

	attachments_parse(&in, &attachments);
	vec_for_each(attachment, &attachments.all) {
		check_symbols(&attachments, attachment);
		attachments_find_earlier_map(&attachments, (s32)attachment->key, 0,
					     &(struct bytes){ 0 });
		encode_attachment(&again, attachment);
	}
	/* Only a build id that is too long comes back shorter. */
	if (again.out.size > section.size || (again.out.size && again.out.size == section.size &&
					      memcmp(again.out.data, section.data, section.size)))
		abort();
	vec_free(&attachments.all);
}

/* Whatever was sent twice as a supplement joins into a sound section. */
static void try_joining(struct bytes section)
{
	CLEANUP(supplements_free) struct supplements supplements = { 0 };
	CLEANUP(encoder_free) struct encoder joined = { 0 };
	struct attachments attachments = { 0 };

	for (int i = 0; i < 2; i++) {
		struct cursor in = cursor_over(section, false);

		supplements_add(&supplements, &in);
	}
	supplements_encode(&supplements, &joined);
	if (!joined.out.size)
		return;

	struct cursor in = cursor_over(encoder_bytes(&joined), false);

	attachments_parse(&in, &attachments);
	if (in.failed || attachments.all.count != supplements.all.count)
		abort();
	vec_free(&attachments.all);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	try_joining((struct bytes){ data, size });
	try_byte_order((struct bytes){ data, size }, false);
	try_byte_order((struct bytes){ data, size }, true);
	return 0;
}
