#include "profile/hits.h"

struct error *hits_find(struct profile *profile, const struct hits_options *options,
			struct hits *hits)
{
	return hits_search(profile, options,
			   options->sample_limit ? profile_run_quietly : profile_run, hits);
}

struct error *profile_list_build_ids(struct profile *profile, bool only_hits, build_id_list *list)
{
	CLEANUP(hits_free) struct hits hits = { 0 };

	if (!only_hits && !profile->recording->is_pipe && !profile->recording->is_incomplete &&
	    profile->recording->build_ids.count) {
		vec_for_each(entry, &profile->recording->build_ids)
			vec_push(list, *entry);
		return NULL;
	}
	TRY(hits_find(profile, &(struct hits_options){ 0 }, &hits));
	vec_for_each(each, &hits.dsos) {
		const struct dso *dso = *each;
		struct build_id_entry entry = { dso->path, dsos_build_id(&profile->dsos, dso), -1,
						dso_is_in_kernel(dso) ? CPU_MODE_KERNEL
								      : CPU_MODE_USER };
		bool is_repeated = list->count && !strcmp(vec_last(list).path, entry.path) &&
				   !memcmp(&vec_last(list).id, &entry.id, sizeof(entry.id));

		if (!is_repeated && dso->kind != DSO_ANONYMOUS && dso->kind != DSO_JIT &&
		    dso->kind != DSO_KERNEL_SYMBOL)
			vec_push(list, entry);
	}
	return NULL;
}

const struct binary *profile_binary(struct profile *profile, const struct dso *dso)
{
	struct symbolizer *symbolizer = profile_symbolizer(profile, dso);

	return symbolizer ? symbolizer_binary(symbolizer) : NULL;
}
