/* speedscope's file format, with a "sampled" profile for each thread and event. */
#include "text/json.h"
#include "views/export/exports.h"
#include "views/export/tracks.h"

struct speedscope_writer {
	struct json_writer json;
	struct atomic_file *output;
	const struct stack_set *set;
	enum weighting weighting;
};

static void add_frames(struct json_writer *json, const struct stack_set *set)
{
	json_open(json, "shared", '{');
	json_open(json, "frames", '[');
	vec_for_each(function, &set->functions) {
		json_open(json, NULL, '{');
		json_text(json, "name", function->name);
		if (function->file || *function->dso)
			json_text(json, "file", function->file ?: function->dso);
		if (function->file)
			json_unsigned(json, "line", function->line);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

/* Equal stacks in a row look the same as one that weighs as much, which saves their space. */
static size_t end_of_run(const struct track *track, size_t start)
{
	size_t end = start + 1;

	while (end < track->samples.count &&
	       track->samples.items[end].stack == track->samples.items[start].stack)
		end++;
	return end;
}

static void add_stacks(struct speedscope_writer *writer, const struct track *track)
{
	const struct stack_set *set = writer->set;
	struct json_writer *json = &writer->json;

	json_open(json, "samples", '[');
	for (size_t i = 0; i < track->samples.count && atomic_file_spill(writer->output);
	     i = end_of_run(track, i)) {
		const struct call_path *path =
			&set->tree.paths
				 .items[set->stacks.items[track->samples.items[i].stack].path];

		JSON_ARRAY(json, NULL, json_unsigned, depth, path->length, path->steps[depth]);
	}
	json_close(json, ']');
}

static void add_weights(struct speedscope_writer *writer, const struct track *track)
{
	json_open(&writer->json, "weights", '[');
	for (size_t i = 0; i < track->samples.count;) {
		struct weight sum = { 0 };

		for (size_t end = end_of_run(track, i); i < end; i++)
			weight_add(&sum, (struct weight){ track->samples.items[i].period,
							  track->samples.items[i].count });
		json_unsigned(&writer->json, NULL, weight_by(sum, writer->weighting));
	}
	json_close(&writer->json, ']');
}

static void add_profile(struct speedscope_writer *writer, const struct track *track)
{
	const struct event *event = stack_set_event(writer->set, track->event);
	bool is_time = writer->weighting == WEIGH_PERIOD && event_counts_time(event);
	AUTO_FREE char *name = xasprintf("%s %d/%d (%s)", track->thread->name, track->thread->pid,
					 track->thread->tid, event->name);
	struct json_writer *json = &writer->json;

	json_open(json, NULL, '{');
	json_text(json, "type", "sampled");
	json_text(json, "name", name);
	json_text(json, "unit", is_time ? "nanoseconds" : "none");
	json_unsigned(json, "startValue", 0);
	json_unsigned(json, "endValue", weight_by(track->total, writer->weighting));
	add_stacks(writer, track);
	add_weights(writer, track);
	json_close(json, '}');
}

static size_t heaviest_of_first_event(const track_list *tracks, enum weighting weighting)
{
	size_t heaviest = 0;

	for (size_t i = 1; i < tracks->count && tracks->items[i].event == tracks->items->event; i++)
		if (weight_by(tracks->items[i].total, weighting) >
		    weight_by(tracks->items[heaviest].total, weighting))
			heaviest = i;
	return heaviest;
}

void speedscope_write(const struct stack_set *set, enum weighting weighting, const char *title,
		      struct atomic_file *output)
{
	CLEANUP(tracks_free) track_list tracks = tracks_of(set);
	struct speedscope_writer writer = { { &output->text }, output, set, weighting };
	struct json_writer *json = &writer.json;

	json_open(json, NULL, '{');
	json_text(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
	json_text(json, "exporter", "afar@" AFAR_VERSION);
	json_text(json, "name", title);
	json_unsigned(json, "activeProfileIndex", heaviest_of_first_event(&tracks, weighting));
	add_frames(json, set);
	json_open(json, "profiles", '[');
	vec_for_each(track, &tracks)
		add_profile(&writer, track);
	json_close(json, ']');
	buffer_string(json->out, "}\n");
}
