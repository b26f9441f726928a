/* A diagnosis, and a machine's preflight checks, as JSON. */
#include "text/json.h"
#include "views/doctor/doctor.h"

static void add_percent(struct json_writer *json, const char *key, u64 part, u64 whole)
{
	if (whole)
		json_fixed(json, key, percent_of(part, whole), 2);
	else
		json_literal(json, key, "null");
}

static void add_file(const struct file_finding *file, struct json_writer *json)
{
	struct build_id_text id = build_id_format(&file->build_id);

	json_break(json, "\n  ");
	json_open(json, NULL, '{');
	json_text(json, "path", file->path);
	json_text(json, "build_id", file->build_id.size ? id.hex : NULL);
	json_bool(json, "unverified", file->is_unverified);
	json_unsigned(json, "samples", file->counts.self);
	json_unsigned(json, "unnamed_samples", file->counts.unnamed);
	json_unsigned(json, "stacks", file->counts.total);
	json_unsigned(json, "unnamed_stacks", file->counts.any_unnamed);
	json_text(json, "symbols", file->symbols);
	json_text(json, "lines", file->lines);
	json_text(json, "unwind_rules", file->unwind_rules);
	json_text(json, "problem", file_problem_key(file->problem));
	json_text(json, "cause", file->cause);
	json_text(json, "remedy", file->remedy);
	json_open(json, "tried", '[');
	vec_for_each(attempt, &file->attempts) {
		json_break(json, "\n    ");
		json_open(json, NULL, '{');
		json_text(json, "path", attempt->path);
		json_text(json, "refusal", attempt->refusal);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void add_cut(const struct cut_finding *cut, struct json_writer *json)
{
	json_break(json, "\n  ");
	json_open(json, NULL, '{');
	json_text(json, "reason", stack_verdict_key(cut->verdict));
	json_text(json, "file", cut->file->path);
	json_unsigned(json, "stacks", cut->samples);
	json_text(json, "remedy", cut->remedy);
	json_close(json, '}');
}

void diagnosis_print_json(const struct diagnosis *diagnosis, struct buffer *out)
{
	struct json_writer *json = &(struct json_writer){ out, ": " };
	u64 complete = diagnosis->verdicts[VERDICT_COMPLETE];

	json_open(json, NULL, '{');
	json_text(json, "recording", diagnosis->profile->recording->path);
	json_unsigned(json, "samples", diagnosis->samples);
	json_unsigned(json, "named", diagnosis->named);
	add_percent(json, "named_percent", diagnosis->named, diagnosis->samples);
	json_unsigned(json, "unverified", diagnosis_unverified(diagnosis));
	json_unsigned(json, "stacks", diagnosis->stacks);
	json_unsigned(json, "complete", complete);
	add_percent(json, "complete_percent", complete, diagnosis->stacks);
	json_open(json, "callers", '{');
	json_unsigned(json, "tables", diagnosis->callers[SOURCE_TABLES]);
	json_unsigned(json, "code", diagnosis->callers[SOURCE_CODE]);
	json_unsigned(json, "frame_pointers", diagnosis->callers[SOURCE_POINTERS]);
	json_close(json, '}');
	json_unsigned(json, "lost", diagnosis->lost);
	json_text(json, "lost_remedy", diagnosis->lost_remedy);
	json_unsigned(json, "throttles", diagnosis->throttles);
	json_text(json, "throttle_remedy", diagnosis->throttle_remedy);
	json_open(json, "files", '[');
	vec_for_each(file, &diagnosis->files)
		add_file(file, json);
	json_close(json, ']');
	json_open(json, "incomplete", '[');
	vec_for_each(cut, &diagnosis->cuts)
		add_cut(cut, json);
	json_close(json, ']');
	json_open(json, "runtimes", '[');
	vec_for_each(finding, &diagnosis->runtimes) {
		json_break(json, "\n  ");
		json_open(json, NULL, '{');
		json_text(json, "cause", finding->cause);
		json_text(json, "remedy", finding->remedy);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_open(json, "warnings", '[');
	vec_for_each(warning, &diagnosis->warnings) {
		json_break(json, "\n  ");
		json_text(json, NULL, *warning);
	}
	buffer_string(out, "]}\n");
}

void preflight_print_json(const struct preflight *preflight, struct buffer *out)
{
	struct json_writer *json = &(struct json_writer){ out, ": " };

	json_open(json, NULL, '{');
	json_bool(json, "can_record", preflight->can_record);
	json_open(json, "checks", '[');
	vec_for_each(check, &preflight->checks) {
		json_break(json, "\n  ");
		json_open(json, NULL, '{');
		json_text(json, "check", check->key);
		json_bool(json, "passes", check->passes);
		json_text(json, "finding", check->finding);
		json_text(json, "remedy", check->remedy);
		json_close(json, '}');
	}
	buffer_string(out, "]}\n");
}
