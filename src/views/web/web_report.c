/* The data of the web report. web/report.d.ts describes it. */
#include "views/web/web_report.h"

#include "stacks/filter_note.h"
#include "views/doctor/doctor.h"
#include "views/dump/header.h"
#include "views/web/time_cells.h"
#include "views/web/web_code.h"
#include "views/web/web_page.h"
#include "views/web/web_threads.h"
#include "views/web/web_timeline.h"

/* A cell takes up to about 10 bytes of the page. */
#define MOST_CELLS 500000

/* What the page needs of the samples besides their stacks. */
struct observers {
	struct hot_functions *functions;
	struct diagnosis diagnosis;
};

static void begin_report(struct json_writer *json, const char *title, enum weighting weighting)
{
	json_open(json, NULL, '{');
	json_text(json, "title", title);
	json_text(json, "version", AFAR_VERSION);
	json_text(json, "weighting", weighting == WEIGH_SAMPLES ? "samples" : "period");
}

static void end_report(struct json_writer *json, const char *title, struct atomic_file *output)
{
	json_close(json, '}');
	web_page_assemble(title, json->out, &output->text);
}

/* From a path's first own node to that node's parent, which is -1 at the top. */
static u32 nodes_back_to_trunk(const struct path_tree *tree, const struct call_path *path)
{
	u32 node = path->first_node;

	return path->shared ? node - path_tree_node(tree, &path, path->shared - 1) : node + 1;
}

static void add_calls(struct json_writer *json, const struct named_function *functions,
		      size_t count, const struct path_tree *tree)
{
	bool has_lines = false;

	for (size_t i = 0; i < count; i++)
		has_lines |= !!functions[i].file;
	json_open(json, "functions", '{');
	JSON_ARRAY(json, "name", json_text, i, count,
		   functions[i].file ? functions[i].bare_name : functions[i].name);
	if (has_lines) {
		JSON_ARRAY(json, "file", json_text, i, count, functions[i].file);
		JSON_ARRAY(json, "line", json_unsigned, i, count, functions[i].line);
	}
	JSON_ARRAY(json, "module", json_text, i, count, functions[i].dso);
	JSON_ARRAY(json, "kind", json_unsigned, i, count, functions[i].kind);
	JSON_ARRAY(json, "inlined", json_unsigned, i, count, functions[i].is_inlined);
	json_close(json, '}');
	json_open(json, "paths", '{');
	json_open(json, "back", '[');
	vec_for_each(path, &tree->paths)
		for (u32 depth = path->shared; depth < path->length; depth++)
			json_unsigned(json, NULL,
				      depth > path->shared ? 1 : nodes_back_to_trunk(tree, path));
	json_close(json, ']');
	json_open(json, "step", '[');
	vec_for_each(path, &tree->paths)
		for (u32 depth = path->shared; depth < path->length; depth++)
			json_unsigned(json, NULL, path->steps[depth]);
	json_close(json, ']');
	json_close(json, '}');
}

static void begin_event(struct json_writer *json, const struct event *event, const char *filters)
{
	json_open(json, NULL, '{');
	json_text(json, "filters", filters);
	json_text(json, "name", event->name);
	json_bool(json, "isTime", event_counts_time(event));
}

static const struct weighted_stack *stack_of(const struct stack_set *set,
					     const struct time_cell *cell)
{
	return &set->stacks.items[cell->stack_and_step >> 32];
}

static u32 node_of(const struct stack_set *set, const struct time_cell *cell)
{
	return web_path_of(set, stack_of(set, cell));
}

/* Differences from the cell before are mostly zero or small, and so pack well. */
static void add_cells(struct json_writer *json, const struct stack_set *set, const u32 *thread_rows,
		      const struct time_cell *cells, size_t count)
{
	JSON_ARRAY(json, "threadChange", json_signed, i, count,
		   (s64)thread_rows[stack_of(set, &cells[i])->thread] -
			   (i ? thread_rows[stack_of(set, &cells[i - 1])->thread] : 0));
	JSON_ARRAY(json, "pathChange", json_signed, i, count,
		   (s64)node_of(set, &cells[i]) - (i ? node_of(set, &cells[i - 1]) : 0));
	JSON_ARRAY(json, "stepChange", json_signed, i, count,
		   (s64)(u32)cells[i].stack_and_step - (i ? (u32)cells[i - 1].stack_and_step : 0));
	JSON_ARRAY(json, "samples", json_unsigned, i, count, cells[i].weight.samples);
	JSON_ARRAY(json, "period", json_unsigned, i, count, cells[i].weight.period);
}

/* Their times count from the overview's `start`. */
static void add_triggers(struct json_writer *json, const struct recording *recording, u64 start)
{
	struct attachment_walk walk = { 0 };

	json_open(json, "triggers", '[');
	for (struct trigger_mark mark; trigger_marks_next(&recording->attachments, &walk, &mark);)
		web_trigger_add(json, &mark, start);
	json_close(json, ']');
}

/* Gives the time of the first step. */
static u64 add_events(struct json_writer *json, const struct stack_set *set)
{
	AUTO_FREE u32 *thread_rows = web_threads_add(json, set);
	struct time_cells time = { 0 };
	size_t end = 0;

	time_cells_build(&time, set, MOST_CELLS);
	json_open(json, "time", '{');
	json_unsigned(json, "steps", time.step_count);
	json_unsigned(json, "stepLength", time.step_length);
	add_triggers(json, set->profile->recording, time.start);
	json_close(json, '}');
	json_open(json, "events", '[');
	stack_set_for_each_event(event, set) {
		AUTO_FREE char *filters = filter_note(set, event);
		size_t first = end;

		while (end < time.cells.count &&
		       stack_of(set, &time.cells.items[end])->event == event)
			end++;
		begin_event(json, stack_set_event(set, event), filters);
		add_cells(json, set, thread_rows, time.cells.items + first, end - first);
		json_close(json, '}');
	}
	json_close(json, ']');
	vec_free(&time.cells);
	return time.start;
}

static void add_machine(struct json_writer *json, const struct stack_set *set)
{
	const struct recording *recording = set->profile->recording;
	struct cursor processor =
		cursor_over(recording->features[FEATURE_CPUDESC], recording->big_endian);
	struct cursor memory =
		cursor_over(recording->features[FEATURE_TOTAL_MEM], recording->big_endian);
	CLEANUP(buffer_free) struct buffer header = { 0 };

	json_open(json, "machine", '{');
	json_text(json, "host", recording->host_name);
	json_text(json, "release", recording->release);
	json_text(json, "arch", recording->arch);
	json_text(json, "processor", feature_string(&processor));
	json_unsigned(json, "cpus", recording->cpus_online);
	json_unsigned(json, "memoryKib", cursor_u64(&memory));
	json_text(json, "recorder", recording->version);
	JSON_ARRAY(json, "command", json_text, i, recording->command_line.count,
		   recording->command_line.items[i]);
	json_unsigned(json, "unixStart", stack_set_unix_start(set) / NS_PER_SECOND);
	header_print(set->profile, false, &header);
	json_text(json, "header", buffer_text(&header));
	json_close(json, '}');
}

static void observe(void *context, const struct batch *batch)
{
	struct observers *observers = context;

	hot_functions_add(observers->functions, batch);
	diagnosis_add(&observers->diagnosis, batch);
}

static void add_diagnosis(struct json_writer *json, struct diagnosis *diagnosis,
			  struct profile *profile)
{
	size_t said = profile->warnings->taken;

	diagnosis_finish(diagnosis, profile);
	profile->warnings->taken = said; /* whoever exports the page should hear the warnings too */
	json_key(json, "doctor");
	diagnosis_print_json(diagnosis, json->out);
}

static struct error *write_report(const struct stack_set *set, struct observers *observers,
				  const struct web_report_options *options,
				  struct atomic_file *output)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct json_writer json = { &text };

	begin_report(&json, options->title, options->weighting);
	add_calls(&json, set->functions.items, set->functions.count, &set->tree);

	u64 first_step = add_events(&json, set);

	add_machine(&json, set);
	add_diagnosis(&json, &observers->diagnosis, set->profile);
	hot_functions_gather(observers->functions);
	web_code_add(&json, set, observers->functions, &options->annotation);
	TRY(web_timeline_add(&json, set, first_step));
	end_report(&json, options->title, output);
	return NULL;
}

struct error *web_report_write(struct profile *profile, struct stack_set_options wanted,
			       const struct web_report_options *options, struct stack_set *set,
			       struct atomic_file *output)
{
	struct observers observers = { hot_functions_new(profile) };

	diagnosis_begin(&observers.diagnosis, profile, wanted.calls.max_stack);
	wanted.keeps_samples = wanted.splits_namesakes = true;
	wanted.observe = observe;
	wanted.context = &observers;

	struct error *error = stack_set_read(set, profile, &wanted);

	if (!error && set->stacks.count)
		error = write_report(set, &observers, options, output);
	hot_functions_free(observers.functions);
	diagnosis_free(&observers.diagnosis);
	return error;
}

static void add_side(struct json_writer *json, const struct flame_graph *graph,
		     enum flame_side side, bool is_sparse)
{
	for (int by = WEIGH_SAMPLES; by >= WEIGH_PERIOD; by--) {
		json_open(json, by == WEIGH_SAMPLES ? "samples" : "period", '[');
		for (size_t i = 0; i < graph->tree.paths.count; i++) {
			const struct call_path *path = &graph->tree.paths.items[i];

			for (u32 depth = path->shared; !is_sparse && depth + 1 < path->length;
			     depth++)
				json_unsigned(json, NULL, 0);
			json_unsigned(json, NULL,
				      weight_by(graph->weights.items[i].sides[side], by));
		}
		json_close(json, ']');
	}
}

void web_report_write_graph(const struct flame_graph *graph, const char *title,
			    struct atomic_file *output)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct json_writer json = { &text };
	const struct call_path *paths = graph->tree.paths.items;
	/* A large tree has cells only at the nodes where stacks end. */
	bool is_sparse = graph->tree.node_count > MOST_CELLS;

	begin_report(&json, title, graph->weighting);
	add_calls(&json, graph->functions.items, graph->functions.count, &graph->tree);
	json_open(&json, "events", '[');
	begin_event(&json, graph->event, graph->filter_notes[FLAME_SHOWN]);
	JSON_ARRAY(&json, "pathChange", json_unsigned, i,
		   is_sparse ? graph->tree.paths.count : graph->tree.node_count,
		   (is_sparse ? paths[i].length - paths[i].shared : 1) - !i);
	add_side(&json, graph, FLAME_SHOWN, is_sparse);
	if (graph->has_baseline) {
		json_open(&json, "baseline", '{');
		json_text(&json, "filters", graph->filter_notes[FLAME_BASELINE]);
		json_text(&json, "measure", flame_graph_measure(graph));
		json_bool(&json, "isRatio", graph->compares_ratio);
		json_key(&json, "scale");
		buffer_printf(&text, "%.17g", graph->baseline_scale);
		add_side(&json, graph, FLAME_BASELINE, is_sparse);
		json_close(&json, '}');
	}
	json_close(&json, '}');
	json_close(&json, ']');
	end_report(&json, title, output);
}
