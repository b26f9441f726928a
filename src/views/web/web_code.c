#include "views/web/web_code.h"

#include "base/parallel.h"
#include "profile/off_cpu.h"
#include "views/annotate/annotation_lines.h"

#define MOST_FUNCTIONS 40 /* for each event */
#define MOST_CODE_BYTES (256 * KIB)
#define CONTEXT_LINES 3
#define LONGEST_LINE 400
#define NO_FILE (-1)

struct chosen {
	const struct hot_function *function;
	u32 id; /* among the set's functions */
	struct annotation annotation;
	struct error *error;
};

/* A source file, of which the page gets only the lines near some instruction's. */
struct excerpt {
	const char *path;
	const struct source_file *file; /* NULL if it was not sought */
	VEC(bool) is_wanted;            /* by line */
};

struct code_writer {
	struct json_writer *json;
	const struct stack_set *set;
	struct annotator *annotator;
	VEC(struct chosen) chosen;
	VEC(struct excerpt) excerpts;
	struct buffer text;
	struct interner inlined_names;
	id_list inlined_functions; /* by name: one of the set's functions that has it */
};

static bool is_chosen(const struct code_writer *writer, const struct hot_function *function)
{
	vec_for_each(chosen, &writer->chosen)
		if (chosen->function == function)
			return true;
	return false;
}

/* With source lines there are several; any will do. The count if there is none. */
static u32 id_of(const struct stack_set *set, const struct hot_function *hot)
{
	u32 id = 0;

	for (const struct named_function *function = set->functions.items;
	     id < set->functions.count; id++, function++)
		if (function->has_symbol && function->start == hot->symbol->start &&
		    !strcmp(function->dso, hot->dso->short_name))
			break;
	return id;
}

static void list_inlined(struct code_writer *writer)
{
	for (u32 id = 0; id < writer->set->functions.count; id++) {
		const struct named_function *function = &writer->set->functions.items[id];

		if (function->is_inlined)
			*vec_slot(&writer->inlined_functions,
				  interner_add(&writer->inlined_names, function->bare_name,
					       strlen(function->bare_name))) = id;
	}
}

static void choose(struct code_writer *writer, const struct hot_functions *functions)
{
	u64 room = MOST_CODE_BYTES;

	stack_set_for_each_event(event, writer->set) {
		hot_function_list ranked = hot_functions_ranked(functions, event, 1);

		for (size_t i = 0; i < MIN(ranked.count, MOST_FUNCTIONS); i++) {
			const struct hot_function *function = ranked.items[i];
			u32 id = id_of(writer->set, function);

			if (function->symbol->size > room || is_chosen(writer, function) ||
			    id == writer->set->functions.count || off_cpu_is_marker(function->dso))
				continue;
			room -= function->symbol->size;
			vec_push(&writer->chosen, (struct chosen){ function, id });
		}
		vec_free(&ranked);
	}
}

static void annotate_chosen(void *context, size_t index, unsigned worker UNUSED)
{
	struct code_writer *writer = context;
	struct chosen *chosen = &writer->chosen.items[index];

	chosen->error = annotate(writer->annotator, chosen->function, &chosen->annotation);
}

static s64 want_line(struct code_writer *writer, const struct annotated_instruction *instruction)
{
	const struct source_frame *frame = instruction->frames;
	size_t index = 0;

	if (!instruction->frame_count || !frame->file || !frame->line)
		return NO_FILE;
	while (index < writer->excerpts.count &&
	       (writer->excerpts.items[index].file != instruction->source ||
		strcmp(writer->excerpts.items[index].path, frame->file)))
		index++;
	if (index == writer->excerpts.count)
		vec_push(&writer->excerpts, (struct excerpt){ frame->file, instruction->source });

	struct excerpt *excerpt = &writer->excerpts.items[index];
	u64 last = MIN((u64)frame->line + CONTEXT_LINES,
		       excerpt->file ? excerpt->file->lines.count : 0);

	for (u64 line = MAX(frame->line, CONTEXT_LINES + 1) - CONTEXT_LINES; line <= last; line++)
		*vec_slot(&excerpt->is_wanted, line) = true;
	return (s64)index;
}

static void add_weights(struct code_writer *writer, const char *key, const struct weight *weights,
			enum weighting weighting)
{
	json_open(writer->json, key, '[');
	stack_set_for_each_event(event, writer->set)
		json_unsigned(writer->json, NULL, weight_by(weights[event], weighting));
	json_close(writer->json, ']');
}

static bool has_samples(const struct stack_set *set, const struct weight *weights)
{
	stack_set_for_each_event(event, set)
		if (weights && weights[event].samples)
			return true;
	return false;
}

/* Only those that are in some stack. The last frame is the function itself. */
static void add_inlined(struct code_writer *writer, const struct annotated_instruction *instruction)
{
	if (instruction->frame_count < 2)
		return;
	json_open(writer->json, "inlined", '[');
	for (size_t i = 0; i + 1 < instruction->frame_count; i++) {
		const char *name = instruction->frames[i].function ?: "";
		u32 known = interner_find(&writer->inlined_names, name, strlen(name));

		if (known != INTERNER_ABSENT)
			json_unsigned(writer->json, NULL, writer->inlined_functions.items[known]);
	}
	json_close(writer->json, ']');
}

static void add_instruction(struct code_writer *writer, const struct annotation *annotation,
			    const struct annotated_instruction *instruction)
{
	struct json_writer *json = writer->json;
	s64 source = want_line(writer, instruction);

	writer->text.size = 0;
	print_instruction(annotation, instruction, true, &writer->text);
	json_open(json, NULL, '{');
	json_unsigned(json, "offset",
		      instruction->address - annotation->instructions.items->address);
	json_text(json, "text", buffer_text(&writer->text));
	if (source != NO_FILE) {
		json_signed(json, "source", source);
		json_unsigned(json, "line", instruction->frames->line);
	}
	add_inlined(writer, instruction);
	if (instruction->branch == BRANCH_KIND_JUMP &&
	    instruction->target.instruction != NO_INSTRUCTION)
		json_unsigned(json, "target", instruction->target.instruction);
	if (has_samples(writer->set, instruction->weights)) {
		add_weights(writer, "samples", instruction->weights, WEIGH_SAMPLES);
		add_weights(writer, "period", instruction->weights, WEIGH_PERIOD);
	}
	json_close(json, '}');
}

static void add_function(struct code_writer *writer, const struct chosen *chosen)
{
	const struct annotation *annotation = &chosen->annotation;
	struct json_writer *json = writer->json;

	json_open(json, NULL, '{');
	json_unsigned(json, "function", chosen->id);
	add_weights(writer, "samples", chosen->function->weights, WEIGH_SAMPLES);
	add_weights(writer, "period", chosen->function->weights, WEIGH_PERIOD);
	if (chosen->error)
		json_text(json, "failure", chosen->error->message);
	else
		json_address(json, "address", annotation->instructions.items->address);
	json_open(json, "instructions", '[');
	for (size_t i = 0; !chosen->error && i < annotation->instructions.count; i++)
		add_instruction(writer, annotation, &annotation->instructions.items[i]);
	json_close(json, ']');
	json_close(json, '}');
}

static void add_excerpt(struct code_writer *writer, const struct excerpt *excerpt)
{
	struct json_writer *json = writer->json;
	struct bytes line;

	json_open(json, NULL, '{');
	json_text(json, "path", excerpt->path);
	json_text(json, "complaint", excerpt->file ? excerpt->file->complaint : NULL);
	json_open(json, "lines", '[');
	for (size_t number = 1; number < excerpt->is_wanted.count; number++) {
		if (!excerpt->is_wanted.items[number] ||
		    !source_file_line(excerpt->file, number, &line))
			continue;
		writer->text.size = 0;
		buffer_add(&writer->text, line.data, MIN(line.size, LONGEST_LINE));
		buffer_string(&writer->text, line.size > LONGEST_LINE ? "…" : "");
		json_open(json, NULL, '[');
		json_unsigned(json, NULL, number);
		json_text(json, NULL, buffer_text(&writer->text));
		json_close(json, ']');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void warn_of_missing_sources(const struct code_writer *writer)
{
	size_t count = 0;

	vec_for_each(excerpt, &writer->excerpts)
		count += excerpt->file && excerpt->file->complaint;
	if (count)
		warnings_add(writer->set->profile->warnings,
			     "%zu of %zu source files are missing or have changed; the page says "
			     "which, and --source-dir tells where to look",
			     count, writer->excerpts.count);
}

static void writer_free(struct code_writer *writer)
{
	vec_for_each(chosen, &writer->chosen) {
		annotation_free(&chosen->annotation);
		error_free(chosen->error);
	}
	vec_free(&writer->chosen);
	vec_for_each(excerpt, &writer->excerpts)
		vec_free(&excerpt->is_wanted);
	vec_free(&writer->excerpts);
	buffer_free(&writer->text);
	interner_free(&writer->inlined_names);
	vec_free(&writer->inlined_functions);
	annotator_free(writer->annotator);
}

void web_code_add(struct json_writer *json, const struct stack_set *set,
		  const struct hot_functions *functions, const struct annotation_options *options)
{
	CLEANUP(warnings_free) struct warnings unsaid = { 0 };
	struct annotation_options quiet = *options;

	quiet.source_warnings = &unsaid;

	CLEANUP(writer_free)
	struct code_writer writer = { json, set, annotator_new(set->profile, &quiet) };

	choose(&writer, functions);
	list_inlined(&writer);
	parallel_for(set->profile->options.jobs, writer.chosen.count, annotate_chosen, &writer);
	json_open(json, "code", '[');
	vec_for_each(chosen, &writer.chosen)
		add_function(&writer, chosen);
	json_close(json, ']');
	json_open(json, "sources", '[');
	vec_for_each(excerpt, &writer.excerpts)
		add_excerpt(&writer, excerpt);
	json_close(json, ']');
	warn_of_missing_sources(&writer);
}
