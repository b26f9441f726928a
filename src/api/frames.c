/* A sample's frames in the library's public form. */
#include "api/views.h"

/* A name can lie in a mapped file, which may be overwritten while the caller holds the name. */
static const char *keep(struct frame_table *table, const char *name)
{
	return name ? interner_string(&table->names, name) : NULL;
}

static const struct afar_frame *make_views(struct frame_table *table, struct frame frame)
{
	const struct location *location = frame.location;
	u32 count = MAX(location->source_count, 1);
	/* Their padding is zero, as their bytes are compared. */
	AUTO_FREE struct afar_frame *views = xcalloc(count, sizeof(*views));

	for (u32 i = 0; i < count; i++) {
		struct source_frame source =
			location->source_count ? location->source[i] : (struct source_frame){ 0 };
		bool is_inlined = i + 1 < count;

		views[i].address = frame.address;
		views[i].symbol =
			keep(table, is_inlined || !location->symbol ? source.function
								    : location->symbol->name);
		views[i].dso = location->dso ? keep(table, location->dso->path) : NULL;
		views[i].file = keep(table, source.file);
		views[i].line = source.line;
		views[i].is_inlined = is_inlined;
	}

	u32 id = interner_add(&table->contents, views, count * sizeof(*views));

	return (const void *)table->contents.keys.items[id].data;
}

void frame_table_expand(struct frame_table *table, struct frame frame, frame_list *list)
{
	const u64 key[] = { frame.address, (uintptr_t)frame.location };
	const struct afar_frame **known =
		vec_slot(&table->views, interner_add(&table->frames, key, sizeof(key)));

	if (!*known)
		*known = make_views(table, frame);

	const struct afar_frame *view = *known;

	do
		vec_push(list, view);
	while (view++->is_inlined);
}

void frame_table_forget_locations(struct frame_table *table)
{
	interner_free(&table->frames);
	vec_free(&table->views);
}

void frame_table_free(struct frame_table *table)
{
	frame_table_forget_locations(table);
	interner_free(&table->contents);
	interner_free(&table->names);
}
