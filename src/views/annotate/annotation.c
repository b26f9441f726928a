#include "views/annotate/annotation.h"

#include "views/annotate/annotation_targets.h"

#define DEEPEST_INLINING 64

/* What is read once for each binary. */
struct binary_facts {
	struct once read;
	struct code_marks marks;
	relocation_index relocations;
};

struct annotator {
	struct profile *profile;
	struct annotation_options options;
	struct disassembler disassembler;
	struct source_finder *sources;

	pthread_mutex_t lock;
	struct map facts; /* by binary; generated code has empty ones */
};

struct annotator *annotator_new(struct profile *profile, const struct annotation_options *options)
{
	struct annotator *annotator = NEW(struct annotator);
	struct source_paths *paths = &annotator->options.sources;

	annotator->profile = profile;
	annotator->options = *options;
	annotator->disassembler = (struct disassembler){ options->disassembler, profile->warnings };
	paths->symfs = paths->symfs ?: profile->options.paths.symfs;
	paths->finder = profile->finder;
	annotator->sources =
		source_finder_new(paths, options->source_warnings ?: profile->warnings);
	return annotator;
}

void annotator_free(struct annotator *annotator)
{
	if (!annotator)
		return;
	map_for_each(slot, &annotator->facts) {
		struct binary_facts *facts = slot->value;

		code_marks_free(&facts->marks);
		vec_free(&facts->relocations);
		free(facts);
	}
	map_free(&annotator->facts);
	source_finder_free(annotator->sources);
	free(annotator);
}

static const struct binary_facts *facts_of(struct annotator *annotator, const struct binary *binary)
{
	pthread_mutex_lock(&annotator->lock);
	struct binary_facts *facts = map_get(&annotator->facts, (uintptr_t)binary);
	if (!facts) {
		facts = NEW(struct binary_facts);
		map_put(&annotator->facts, (uintptr_t)binary, facts);
	}
	pthread_mutex_unlock(&annotator->lock);

	if (binary && once_begin(&facts->read)) {
		code_marks_read(&facts->marks, binary);
		relocation_index_read(&facts->relocations, binary->image);
		once_end(&facts->read);
	}
	return facts;
}

static void add_instruction(struct annotation *annotation, const struct object_code *code,
			    const struct decoded *line)
{
	struct decoded_branch branch = branch_of(code->arch, line);
	struct annotated_instruction instruction = {
		.address = line->address,
		.bytes = { code->bytes.data + (line->address - code->address), line->size },
		.mnemonic = line->mnemonic,
		.operands = line->operands,
		.is_data = line->is_data,
		.branch = branch.kind,
		.is_direct = branch.target_operand,
		.target = { line->has_reference, line->reference },
	};

	if (branch.target_operand) {
		instruction.operands = arena_text(&annotation->arena, line->operands,
						  (size_t)(branch.target_operand - line->operands));
		instruction.target = (struct instruction_target){ true, branch.target };
	}
	vec_push(&annotation->instructions, instruction);
}

static struct error *read_instructions(struct annotator *annotator, const struct object_code *code,
				       const struct code_marks *marks,
				       struct annotation *annotation)
{
	struct disassembly disassembly = { .arena = &annotation->arena };
	AUTO_FREE region_list regions = { 0 };

	code_regions_find(code, marks, &regions);

	struct error *error = disassemble(&annotator->disassembler, code, &regions, &disassembly);

	vec_for_each(line, &disassembly.lines)
		add_instruction(annotation, code, line);
	vec_free(&disassembly.lines);
	return error;
}

static bool has_frames(const struct annotated_instruction *instruction,
		       const struct source_frame *frames, size_t count)
{
	if (instruction->frame_count != count)
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct source_frame *known = &instruction->frames[i];

		if (known->line != frames[i].line || compare_names(known->file, frames[i].file) ||
		    compare_names(known->function, frames[i].function))
			return false;
	}
	return true;
}

static const struct source_file *find_source(struct annotator *annotator,
					     const struct object_code *code,
					     const struct source_frame *frame)
{
	struct source_query query = { frame->file, frame->md5 };

	if (!frame->file || !frame->line || annotator->options.no_source_text)
		return NULL;
	if (code->binary)
		query.build_id = code->binary->image->build_id;
	return source_finder_find(annotator->sources, &query);
}

static void add_source(struct annotator *annotator, struct symbolizer *symbolizer,
		       const struct object_code *code, struct annotation *annotation)
{
	struct annotated_instruction before = { 0 };
	struct source_frame frames[DEEPEST_INLINING];

	vec_for_each(instruction, &annotation->instructions) {
		u64 offset = instruction->address - code->address + annotation->symbol->start;
		size_t count =
			symbolizer_source_frames(symbolizer, offset, frames, ARRAY_SIZE(frames));

		if (count && !has_frames(&before, frames, count)) {
			if (!before.frames || before.frames->file != frames->file || !before.source)
				before.source = find_source(annotator, code, frames);
			before.frames =
				arena_copy(&annotation->arena, frames, count * sizeof(*frames));
			before.frame_count = (u32)count;
		}
		if (count) {
			instruction->frames = before.frames;
			instruction->frame_count = before.frame_count;
			instruction->source = before.source;
		}
	}
}

/* The kernel patches its code, so a sample can lie within an instruction of the file. */
void annotation_set_hits(struct annotation *annotation, const struct hot_function *function,
			 size_t event_count)
{
	size_t count = annotation->instructions.count;
	u64 shift = annotation->instructions.items->address - annotation->symbol->start;

	free(annotation->weights);
	annotation->weights = xcalloc((count + 1) * event_count, sizeof(struct weight));
	for (size_t i = 0; i < count; i++)
		annotation->instructions.items[i].weights =
			annotation->weights + (i + 1) * event_count;
	array_for_each(hit, function->hits, function->hit_count) {
		size_t index = MIN(annotation_find(annotation, hit->offset + shift), count - 1);

		weight_add(&annotation->weights[hit->event], hit->weight);
		weight_add(&annotation->weights[(index + 1) * event_count + hit->event],
			   hit->weight);
	}
}

struct error *annotate(struct annotator *annotator, const struct hot_function *function,
		       struct annotation *annotation)
{
	const struct symbol *symbol = function->symbol;
	struct symbolizer *symbolizer = profile_symbolizer(annotator->profile, function->dso);
	struct object_code code;

	*annotation = (struct annotation){ function->dso, symbol };
	TRY(object_code_read(annotator->profile, function->dso, symbol->start, &code));
	code.bytes.size = (size_t)MIN(MIN(code.bytes.size, symbol->size), ~code.address);
	if (!code.bytes.size)
		return error_new("%s: %s has no size", function->dso->path, symbol->name);
	if (code.bytes.size > LARGEST_ANNOTATED_FUNCTION)
		return error_new("%s: %s is larger than the limit of %zu bytes",
				 function->dso->path, symbol->name, LARGEST_ANNOTATED_FUNCTION);

	const struct binary_facts *facts = facts_of(annotator, code.binary);

	annotation->arch = code.arch;
	TRY(read_instructions(annotator, &code, &facts->marks, annotation));
	annotation_name_targets(annotation, symbolizer, &code, &facts->relocations);
	if (!annotator->options.no_source_lines)
		add_source(annotator, symbolizer, &code, annotation);
	annotation_set_hits(annotation, function, annotator->profile->recording->events.count);
	return profile_poll_unchanged(annotator->profile);
}

void annotation_free(struct annotation *annotation)
{
	vec_free(&annotation->instructions);
	free(annotation->weights);
	annotation->weights = NULL;
	arena_free(&annotation->arena);
}

static int compare_source_lines(const void *left_line, const void *right_line)
{
	const struct line_weight *left = left_line, *right = right_line;

	return compare_names(left->file, right->file) ?: COMPARE(left->line, right->line);
}

static int compare_line_weights(const void *left_line, const void *right_line, void *event)
{
	const struct line_weight *left = left_line, *right = right_line;

	return COMPARE(right->weights[*(u32 *)event].period, left->weights[*(u32 *)event].period)
		       ?: compare_source_lines(left, right);
}

line_weight_list annotation_line_weights(const struct annotation *annotation, size_t event_count,
					 u32 event, struct arena *arena)
{
	line_weight_list lines = { 0 };
	size_t kept = 0;

	vec_for_each(instruction, &annotation->instructions) {
		const struct source_frame *frame = instruction->frames;
		struct line_weight line = { frame ? frame->file : NULL };

		if (!samples_in(instruction->weights, event_count))
			continue;
		line.line = line.file ? frame->line : 0;
		line.weights = arena_copy(arena, instruction->weights,
					  event_count * sizeof(struct weight));
		vec_push(&lines, line);
	}
	vec_sort(&lines, compare_source_lines);
	vec_for_each(line, &lines) {
		if (!kept || compare_source_lines(&lines.items[kept - 1], line))
			lines.items[kept++] = *line;
		else
			for (size_t i = 0; i < event_count; i++)
				weight_add(&lines.items[kept - 1].weights[i], line->weights[i]);
	}
	lines.count = kept;
	vec_sort_with(&lines, compare_line_weights, &event);
	return lines;
}
