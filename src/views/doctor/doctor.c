#include "views/doctor/doctor.h"

#define LONGEST_SOURCE_NAME 14

static void add_line(struct buffer *out, const char *label, const char *text)
{
	buffer_string(out, label);
	buffer_name(out, text, 0);
	buffer_char(out, '\n');
}

static void print_summary(const struct diagnosis *diagnosis, struct buffer *out)
{
	buffer_name(out, diagnosis->profile->recording->path, 0);
	buffer_printf(out, ": %" PRIu64 " samples", diagnosis->samples);
	if (diagnosis->samples)
		buffer_printf(out, ", %.1f%% named",
			      percent_of(diagnosis->named, diagnosis->samples));
	if (diagnosis_unverified(diagnosis))
		buffer_printf(out, " (%.1f%% unverified)",
			      percent_of(diagnosis_unverified(diagnosis), diagnosis->samples));
	if (diagnosis->stacks)
		buffer_printf(out, ", %.1f%% of the stacks complete",
			      percent_of(diagnosis->verdicts[VERDICT_COMPLETE], diagnosis->stacks));
	buffer_char(out, '\n');
}

static void print_file_table(const struct diagnosis *diagnosis, struct buffer *out)
{
	const int width = -LONGEST_SOURCE_NAME;

	buffer_printf(out, "\n%7s %7s %8s  %*s  %-5s  %*s  %s\n", "Self", "Stacks", "Unnamed",
		      width, "Symbols", "Lines", width, "Unwind rules", "File");
	vec_for_each(file, &diagnosis->files) {
		buffer_printf(out, "%6.1f%% %6.1f%% %7.1f%%  %*s  %-5s  %*s  ",
			      percent_of(file->counts.self, diagnosis->samples),
			      percent_of(file->counts.total, diagnosis->samples),
			      percent_of(file->counts.any_unnamed, diagnosis->samples), width,
			      file->symbols ?: "none", file->lines ? "yes" : "no", width,
			      file->unwind_rules
				      ?: file->needs_unwind_rules ? "none"
								  : "-");
		add_line(out, "", file->path);
	}
}

static void print_file(const struct file_finding *file, bool all_paths, struct buffer *out)
{
	bool shows_paths = all_paths || file->counts.harmed;

	if (!file->problem && !file->is_unverified && !all_paths)
		return;
	buffer_char(out, '\n');
	buffer_name(out, file->path, 0);
	if (file->build_id.size)
		buffer_printf(out, " (build id %s)", build_id_format(&file->build_id).hex);
	buffer_char(out, '\n');
	if (file->problem) {
		add_line(out, "  problem: ", file->cause);
		add_line(out, "  fix:     ", file->remedy);
	}
	if (file->is_unverified)
		buffer_string(out, "  unverified: nothing contradicts the file, but the recording "
				   "cannot prove that it ran;\n"
				   "              record with afar, or link with --build-id and "
				   "give perf --buildid-all\n");
	for (size_t i = 0; shows_paths && i < file->attempts.count; i++) {
		buffer_string(out, i ? "           " : "  tried:   ");
		buffer_name(out, file->attempts.items[i].path, 0);
		add_line(out, ": ", file->attempts.items[i].refusal ?: "used");
	}
}

static void print_stacks(const struct diagnosis *diagnosis, struct buffer *out)
{
	const struct cut_finding *first = diagnosis->cuts.items;

	if (!diagnosis->stacks) {
		buffer_string(out,
			      "\nThere are no stacks; record with --call-graph dwarf or -g.\n");
		return;
	}
	buffer_printf(out, "\nOf %" PRIu64 " stacks:\n%6.1f%% %s\n", diagnosis->stacks,
		      percent_of(diagnosis->verdicts[VERDICT_COMPLETE], diagnosis->stacks),
		      stack_verdict_text(VERDICT_COMPLETE));
	vec_for_each(cut, &diagnosis->cuts) {
		bool is_last = cut == &vec_last(&diagnosis->cuts) || cut[1].verdict != cut->verdict;

		if (cut == first || cut[-1].verdict != cut->verdict)
			buffer_printf(
				out, "%6.1f%% %s\n",
				percent_of(diagnosis->verdicts[cut->verdict], diagnosis->stacks),
				stack_verdict_text(cut->verdict));
		buffer_printf(out, "%13.1f%% in ", percent_of(cut->samples, diagnosis->stacks));
		add_line(out, "", cut->file->path);
		if (is_last || strcmp(cut[1].remedy, cut->remedy))
			add_line(out, "               fix: ", cut->remedy);
	}
}

static void print_sources(const struct diagnosis *diagnosis, struct buffer *out)
{
	const u64 *callers = diagnosis->callers;

	if (callers[SOURCE_TABLES] || callers[SOURCE_CODE] || callers[SOURCE_POINTERS])
		buffer_printf(out,
			      "\nCallers in user code: %" PRIu64 " from unwind tables, %" PRIu64
			      " from machine code, %" PRIu64 " from frame pointers.\n",
			      callers[SOURCE_TABLES], callers[SOURCE_CODE],
			      callers[SOURCE_POINTERS]);
}

static void print_losses(const struct diagnosis *diagnosis, struct buffer *out)
{
	buffer_char(out, '\n');
	if (!diagnosis->lost && !diagnosis->throttles)
		buffer_string(out, "Nothing was lost or throttled.\n");
	if (diagnosis->lost)
		buffer_printf(out, "%" PRIu64 " records were lost (%.1f%%)\n  fix: %s\n",
			      diagnosis->lost,
			      percent_of(diagnosis->lost, diagnosis->lost + diagnosis->samples),
			      diagnosis->lost_remedy);
	if (diagnosis->throttles)
		buffer_printf(out, "The kernel throttled sampling %" PRIu64 " times\n  fix: %s\n",
			      diagnosis->throttles, diagnosis->throttle_remedy);
}

void diagnosis_print(const struct diagnosis *diagnosis, bool all_paths, struct buffer *out)
{
	print_summary(diagnosis, out);
	if (diagnosis->samples) {
		print_file_table(diagnosis, out);
		vec_for_each(file, &diagnosis->files)
			print_file(file, all_paths, out);
		print_stacks(diagnosis, out);
		print_sources(diagnosis, out);
	}
	vec_for_each(finding, &diagnosis->runtimes) {
		add_line(out, "\n", finding->cause);
		add_line(out, "  fix: ", finding->remedy);
	}
	print_losses(diagnosis, out);
	vec_for_each(warning, &diagnosis->warnings)
		add_line(out, "Warning: ", *warning);
}

void preflight_print(const struct preflight *preflight, struct buffer *out)
{
	buffer_printf(out, "This machine %s record.\n\n", preflight->can_record ? "can" : "cannot");
	vec_for_each(check, &preflight->checks) {
		buffer_printf(out, "  %-3s  %s: %s\n", check->passes ? "ok" : "no", check->subject,
			      check->finding);
		if (check->remedy)
			add_line(out, "       fix: ", check->remedy);
	}
}
