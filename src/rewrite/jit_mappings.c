#include "rewrite/jit_mappings.h"

#include <sys/mman.h>

#include "base/folder.h"
#include "rewrite/jit_image.h"

static void set_announced(struct jit_mappings *jit, s32 pid, struct mapping_tree *tree)
{
	if (tree)
		map_put(&jit->announced, (u32)pid, tree);
	else
		map_remove(&jit->announced, (u32)pid);
}

/* What a reader then has at these addresses is no longer a function's file. */
static void forget(struct jit_mappings *jit, s32 pid, u64 start, u64 last)
{
	struct mapping_tree *tree = map_get(&jit->announced, (u32)pid);

	if (tree)
		set_announced(jit, pid, mapping_tree_remove(tree, start, last));
}

static void notice_record(struct jit_mappings *jit, const struct sample *sample)
{
	const struct record *record = &sample->record;
	struct mmap_fields mmap;
	struct task_fields fork;
	struct comm_fields comm;

	if ((record->type == RECORD_MMAP || record->type == RECORD_MMAP2) &&
	    mmap_decode(record, sample->event, &mmap) && mmap.size)
		forget(jit, mmap.pid, mmap.start,
		       mmap.start + MIN(mmap.size - 1, UINT64_MAX - mmap.start));
	else if (record->type == RECORD_FORK && task_decode(record, sample->event, &fork) &&
		 fork.pid != fork.parent_pid)
		forget(jit, fork.pid, 0, UINT64_MAX);
	else if (record->type == RECORD_COMM && comm_decode(record, sample->event, &comm) &&
		 comm.is_exec)
		forget(jit, comm.pid, 0, UINT64_MAX);
}

/* The caller frees the path. */
static struct error *find_file(struct jit_mappings *jit, const struct mapping *function,
			       char **path, struct build_id *id)
{
	const u64 key[] = { function->dso->id, function->offset };
	const size_t known = jit->functions.keys.count;
	const u32 number = interner_add(&jit->functions, key, sizeof(key));
	CLEANUP(encoder_free) struct encoder image = { 0 };

	*path = xasprintf("%s/jitted-%d-%" PRIu32 ".so", jit->folder, function->dso->pid, number);
	if (number < known) {
		*id = jit->ids.items[number];
		return NULL;
	}
	TRY(jit_image_write(jit->profile, function, &image, id));
	vec_push(&jit->ids, *id);
	if (!known)
		TRY(folder_make(jit->folder));
	return file_replace(*path, encoder_bytes(&image),
			    jit->profile->recording->is_public ? 0644 : 0600);
}

static void encode_mapping(const struct jit_mappings *jit, const struct sample *sample,
			   const struct mapping *mapping, u64 file_offset, const char *path,
			   const struct build_id *id, struct encoder *out)
{
	const struct recording *recording = jit->profile->recording;
	const size_t start = encode_record_start(out, RECORD_MMAP2, CPU_MODE_USER);
	struct sample_fields fields;

	sample_all_fields(sample, recording, &fields);
	encode_u32(out, (u32)sample->pid);
	encode_u32(out, (u32)sample->tid);
	encode_u64(out, mapping->start);
	encode_u64(out, mapping->last - mapping->start + 1);
	encode_u64(out, file_offset);
	buffer_repeat(&out->out, 0, 3 * sizeof(u64)); /* for the build id */
	encode_u32(out, PROT_READ | PROT_EXEC);
	encode_u32(out, MAP_PRIVATE);
	encode_text(out, path, sizeof(u64));
	/* Readers keep the stored order among records of one time. */
	encode_trailer(out, recording->events.items[sample->record.event],
		       &(struct record_trailer){ sample->pid, sample->tid, fields.time, fields.id,
						 fields.stream_id, fields.cpu });
	encode_record_end(out, start);
	mmap2_set_build_id((u8 *)out->out.data + start, id, out->big_endian);
}

static struct error *announce(struct jit_mappings *jit, const struct sample *sample,
			      const struct frame *frame, struct encoder *out)
{
	if (!frame->location->dso || !frame->location->dso->is_jitdump)
		return NULL;

	const struct mapping *mapping = address_space_find(sample->user_space, frame->address);
	struct mapping_tree *tree = map_get(&jit->announced, (u32)sample->pid);
	const struct mapping *known = mapping_tree_find(tree, frame->address);

	if (!mapping || !mapping->dso->is_jitdump ||
	    (known && known->dso == mapping->dso &&
	     known->offset - known->start == mapping->offset - mapping->start))
		return NULL;

	/* A newer function may cover the start of this one. */
	const struct symbol *symbol =
		symbolizer_symbol(profile_symbolizer(jit->profile, mapping->dso), mapping->offset);
	struct mapping whole = { .dso = mapping->dso,
				 .offset = symbol ? symbol->start : mapping->offset };
	AUTO_FREE char *path = NULL;
	struct build_id id;

	TRY(find_file(jit, &whole, &path, &id));
	encode_mapping(jit, sample, mapping, JIT_IMAGE_CODE_OFFSET + mapping->offset - whole.offset,
		       path, &id, out);
	set_announced(jit, sample->pid, mapping_tree_add(tree, mapping));
	return NULL;
}

struct error *jit_mappings_add(struct jit_mappings *jit, const struct sample *sample,
			       struct encoder *out)
{
	if (sample->record.type != RECORD_SAMPLE) {
		notice_record(jit, sample);
		return NULL;
	}
	for (u32 i = 0; i < sample->frame_count; i++)
		TRY(announce(jit, sample, &sample->frames[i], out));
	return announce(jit, sample, &sample->ip, out);
}

void jit_mappings_free(struct jit_mappings *jit)
{
	map_for_each(slot, &jit->announced)
		mapping_tree_release(slot->value);
	map_free(&jit->announced);
	interner_free(&jit->functions);
	vec_free(&jit->ids);
}
