#include "unwind/root_search.h"

/* No code is mapped below this. */
#define LOWEST_CODE (4 * KIB)
/* glibc's start_thread() has the largest of these frames, with a jump buffer. */
#define LARGEST_FIRST_FRAME KIB
#define LARGEST_SEARCHED_FRAME (4 * KIB)
/* Some targets save other registers above the return address. */
#define WORDS_ABOVE_RETURN 16

static bool find_code(const struct cache_view *view, u64 address, struct code_range *range)
{
	return address >= LOWEST_CODE &&
	       view->request->find_code(view->request->context, address, range);
}

/* A loader first maps a file's whole span as code, and only data mappings show what replaces it. */
static bool lies_beside_code(const struct cache_view *view, u64 address)
{
	struct code_range range;

	if (!find_code(view, address, &range) || !range.tables || !range.tables->binary->image)
		return false;

	const struct elf_file *image = range.tables->binary->image;
	u64 offset = address - range.start + range.file_offset;

	for (size_t i = 0; i < image->segment_count; i++) {
		const struct elf_segment *segment = &image->segments[i];

		if (segment->type == PT_LOAD && segment->flags & PF_X &&
		    offset - segment->offset <= segment->file_size)
			return false;
	}
	return true;
}

/* Of the code that `word` would return to; NULL if nothing can return there. */
static const struct frame_rule *rule_if_return(const struct cache_view *view, u64 word)
{
	const struct frame_rule *rule =
		word < LOWEST_CODE ? NULL : rule_cache_find(view, word, true);

	return rule && (rule->calls || frame_rule_is_root(rule)) && !lies_beside_code(view, word)
		       ? rule
		       : NULL;
}

/*
 * A thread begins in the library that made it. The loader's entry code has called functions on the
 * first thread's stack too, so its return addresses may linger there.
 */
static bool can_have_called(const struct cache_view *view, const struct frame_rule *rule, u64 root,
			    u64 callee)
{
	struct code_range of_root, of_callee;

	if (!frame_rule_is_root(rule) || !rule->calls || !find_code(view, root, &of_root) ||
	    !find_code(view, callee, &of_callee) || !of_root.tables)
		return false;
	return rule->is_entry ? of_root.tables->is_program : of_root.tables == of_callee.tables;
}

/* backtrace() leaves copies of the root's address far below the real one. */
static bool recurs_above(const struct frame_state *frame, u64 slot)
{
	size_t offset = (size_t)(slot - frame->stack_address), next = offset + frame->word_size;

	return memmem(frame->stack.data + next, frame->stack.size - next,
		      frame->stack.data + offset, frame->word_size);
}

/* The frame's own return address lies above its stack pointer, so it is the first or a later one.
 */
bool search_root_as_caller(const struct cache_view *view, const struct frame_state *frame,
			   u64 *root)
{
	u64 callee = frame->registers[frame->abi->program_counter], bottom;

	if (frame_register(frame, frame->abi->stack_pointer, &bottom) != FETCH_DONE)
		return false;
	for (u64 slot = bottom;
	     slot - bottom < LARGEST_FIRST_FRAME && frame_word(frame, slot, root) == FETCH_DONE;
	     slot += frame->word_size) {
		const struct frame_rule *rule = rule_if_return(view, *root);

		/* A saved link register can still hold the frame's own address. */
		if (rule && *root != callee)
			return can_have_called(view, rule, *root, callee) &&
			       !recurs_above(frame, slot);
	}
	return false;
}

bool record_is_first_return(const struct cache_view *view, const struct frame_state *frame)
{
	u64 slot, record, word;

	if (frame_register(frame, frame->abi->stack_pointer, &slot) != FETCH_DONE ||
	    frame_register(frame, frame->abi->frame_pointer, &record) != FETCH_DONE)
		return false;
	record += (u64)frame->abi->frame_record->link_offset;
	if (record - slot > LARGEST_SEARCHED_FRAME)
		return false;
	for (; slot < record; slot += frame->word_size)
		if (frame_word(frame, slot, &word) != FETCH_DONE || rule_if_return(view, word))
			return false;
	return true;
}

size_t size_up_to_thread_root(const struct cache_view *view, const struct frame_state *frame)
{
	for (size_t end = frame->stack.size / frame->word_size * frame->word_size; end;
	     end -= frame->word_size) {
		struct code_range range;
		u64 word = 0;

		frame_word(frame, frame->stack_address + end - frame->word_size, &word);

		const struct frame_rule *rule =
			find_code(view, word, &range) ? rule_if_return(view, word) : NULL;

		if (!rule || !frame_rule_is_root(rule) || (rule->is_entry && !rule->calls))
			continue;
		if (rule->is_entry || !rule->calls)
			break;
		return MIN(end + (size_t)WORDS_ABOVE_RETURN * frame->word_size, frame->stack.size);
	}
	return frame->stack.size;
}
