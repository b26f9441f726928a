/* The stacks that have frames of a runtime such as CPython. */
#include "profile/resolver.h"
#include "symbols/recorded_sites.h"

/* Says whether the chain has any site. */
static bool find_interpreter(struct resolver *resolver, const struct sample_fields *fields,
			     bool big_endian, const struct interpreter_code **interpreter)
{
	for (u64 i = fields->chain_length; i--;) {
		u64 address = load_u64(fields->chain + i * sizeof(u64), big_endian);

		if (!is_site_address(address))
			continue;
		/* The outermost site seldom changes, which spares the table's lock. */
		if (address != resolver->last_site_address) {
			resolver->last_site_address = address;
			resolver->last_site =
				recorded_sites_find(resolver->profile->sites, address);
		}
		*interpreter = resolver->last_site ? &resolver->last_site->interpreter : NULL;
		return true;
	}
	return false;
}

static bool lies_in(const struct interpreter_code *interpreter, const struct location *location)
{
	return interpreter && interpreter->path && location->dso &&
	       location->offset >= interpreter->start && location->offset < interpreter->end &&
	       !strcmp(location->dso->path, interpreter->path);
}

bool resolver_add_runtime_stack(struct resolver *resolver, const struct arch *arch,
				const struct sample_fields *fields, struct sample *sample)
{
	const struct interpreter_code *interpreter;
	const u32 max_stack = resolver->max_stack;

	if (!find_interpreter(resolver, fields, sample->event->big_endian, &interpreter) ||
	    fields->stack.size)
		return false;
	if (resolver->profile->options.shows_interpreter || resolver->needs & NEED_INTERPRETER)
		interpreter = NULL;
	/* The limit is on the frames that are shown. */
	resolver->max_stack = LARGEST_MAX_STACK;
	resolver_add_stack(resolver, arch, fields, sample);
	resolver->max_stack = max_stack;
	resolver->into->frames.count -= sample->frame_count;

	struct frame *frames = resolver->into->frames.items + resolver->into->frames.count;
	u32 kept = 0;

	for (u32 i = 0; i < sample->frame_count; i++)
		if (!lies_in(interpreter, frames[i].location))
			frames[kept++] = frames[i];
	if (kept && sample->mode == CPU_MODE_USER &&
	    (is_site_address(frames->address) || lies_in(interpreter, sample->ip.location)))
		sample->ip = *frames;
	if (kept > max_stack)
		sample->stack_end = STACK_DEPTH_LIMIT;
	sample->frame_count = resolver->needs & NEED_STACKS ? MIN(kept, max_stack) : 0;
	sample->chained_count = MIN(sample->chained_count, sample->frame_count);
	resolver->into->frames.count += sample->frame_count;
	return true;
}
