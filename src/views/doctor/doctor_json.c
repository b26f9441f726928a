#include "text/json.h"
#include "views/doctor/doctor.h"

static void add_key(struct buffer *out, const char *key)
{
	buffer_printf(out, "%s\"%s\": ", out->data[out->size - 1] == '{' ? "" : ", ", key);
}

static void add_text(struct buffer *out, const char *key, const char *text)
{
	add_key(out, key);
	if (text)
		json_string(out, text);
	else
		buffer_string(out, "null");
}

static void add_count(struct buffer *out, const char *key, u64 count)
{
	add_key(out, key);
	buffer_unsigned(out, count, 0);
}

static void add_bool(struct buffer *out, const char *key, bool value)
{
	add_key(out, key);
	buffer_string(out, value ? "true" : "false");
}

static void add_percent(struct buffer *out, const char *key, u64 part, u64 whole)
{
	add_key(out, key);
	if (whole)
		buffer_printf(out, "%.2f", percent_of(part, whole));
	else
		buffer_string(out, "null");
}

static void start_list(struct buffer *out, const char *key)
{
	add_key(out, key);
	buffer_char(out, '[');
}

static void start_item(struct buffer *out, const char *start)
{
	buffer_printf(out, "%s\n  %s", out->data[out->size - 1] == '[' ? "" : ",", start);
}

static void add_file(const struct file_finding *file, struct buffer *out)
{
	struct build_id_text id = build_id_format(&file->build_id);

	start_item(out, "{");
	add_text(out, "path", file->path);
	add_text(out, "build_id", file->build_id.size ? id.hex : NULL);
	add_bool(out, "unverified", file->is_unverified);
	add_count(out, "samples", file->counts.self);
	add_count(out, "unnamed_samples", file->counts.unnamed);
	add_count(out, "stacks", file->counts.total);
	add_count(out, "unnamed_stacks", file->counts.any_unnamed);
	add_text(out, "symbols", file->symbols);
	add_text(out, "lines", file->lines);
	add_text(out, "unwind_rules", file->unwind_rules);
	add_text(out, "problem", file_problem_key(file->problem));
	add_text(out, "cause", file->cause);
	add_text(out, "remedy", file->remedy);
	start_list(out, "tried");
	vec_for_each(attempt, &file->attempts) {
		start_item(out, "  {");
		add_text(out, "path", attempt->path);
		add_text(out, "refusal", attempt->refusal);
		buffer_char(out, '}');
	}
	buffer_string(out, "]}");
}

static void add_cut(const struct cut_finding *cut, struct buffer *out)
{
	start_item(out, "{");
	add_text(out, "reason", stack_verdict_key(cut->verdict));
	add_text(out, "file", cut->file->path);
	add_count(out, "stacks", cut->samples);
	add_text(out, "remedy", cut->remedy);
	buffer_char(out, '}');
}

void diagnosis_print_json(const struct diagnosis *diagnosis, struct buffer *out)
{
	u64 complete = diagnosis->verdicts[VERDICT_COMPLETE];

	buffer_char(out, '{');
	add_text(out, "recording", diagnosis->profile->recording->path);
	add_count(out, "samples", diagnosis->samples);
	add_count(out, "named", diagnosis->named);
	add_percent(out, "named_percent", diagnosis->named, diagnosis->samples);
	add_count(out, "unverified", diagnosis_unverified(diagnosis));
	add_count(out, "stacks", diagnosis->stacks);
	add_count(out, "complete", complete);
	add_percent(out, "complete_percent", complete, diagnosis->stacks);
	add_count(out, "lost", diagnosis->lost);
	add_text(out, "lost_remedy", diagnosis->lost_remedy);
	add_count(out, "throttles", diagnosis->throttles);
	add_text(out, "throttle_remedy", diagnosis->throttle_remedy);
	start_list(out, "files");
	vec_for_each(file, &diagnosis->files)
		add_file(file, out);
	buffer_char(out, ']');
	start_list(out, "incomplete");
	vec_for_each(cut, &diagnosis->cuts)
		add_cut(cut, out);
	buffer_char(out, ']');
	start_list(out, "warnings");
	vec_for_each(warning, &diagnosis->warnings) {
		start_item(out, "");
		json_string(out, *warning);
	}
	buffer_string(out, "]}\n");
}

void preflight_print_json(const struct preflight *preflight, struct buffer *out)
{
	buffer_char(out, '{');
	add_bool(out, "can_record", preflight->can_record);
	start_list(out, "checks");
	vec_for_each(check, &preflight->checks) {
		start_item(out, "{");
		add_text(out, "check", check->key);
		add_bool(out, "passes", check->passes);
		add_text(out, "finding", check->finding);
		add_text(out, "remedy", check->remedy);
		buffer_char(out, '}');
	}
	buffer_string(out, "]}\n");
}
